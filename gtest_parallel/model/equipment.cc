#include "gtest_parallel/model/equipment.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace gtest_parallel::internal {

void Equipment::Cover(const Equipment& other) {
  has_private_network |= other.has_private_network;
  uses.resize(std::max(uses.size(), other.uses.size()));
  for (size_t group = 0; group < other.uses.size(); ++group) {
    std::vector<Requirement> spare =
        std::exchange(uses[group], other.uses[group]);
    for (Requirement& wanted : uses[group]) {
      const auto same = std::find_if(
          spare.begin(), spare.end(),
          [&](const Requirement& own) { return own.type == wanted.type; });
      if (same == spare.end()) continue;
      wanted.slots = std::max(wanted.slots, same->slots);
      spare.erase(same);
    }
    uses[group].insert(uses[group].end(), spare.begin(), spare.end());
  }
}

std::string FormatUses(const ResourceGroups& uses) {
  return absl::StrJoin(uses, " ", [](std::string* text, const auto& group) {
    *text +=
        absl::StrJoin(group, ",", [](std::string* out, const Requirement& one) {
          absl::StrAppend(out, one.type, ":", one.slots);
        });
  });
}

}  // namespace gtest_parallel::internal
