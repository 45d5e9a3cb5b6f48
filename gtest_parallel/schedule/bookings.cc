#include "gtest_parallel/schedule/bookings.h"

#include <algorithm>
#include <functional>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/result.h"

namespace gtest_parallel::internal {
namespace {

// Packing is hard in general, though not at the sizes that machines have.
constexpr int kMostStepsBack = 10000;

// Tries each requirement on each resource in turn, the largest first.
class SlotSearch {
 public:
  SlotSearch(const std::vector<Resource>& resources, std::vector<int> free,
             const ResourceGroups& uses)
      : resources_(resources), free_(std::move(free)) {
    for (const std::vector<Requirement>& group : uses) {
      for (const Requirement& one : group)
        wanted_.emplace_back(&one, wanted_.size());
    }
    std::stable_sort(
        wanted_.begin(), wanted_.end(),
        [](const auto& a, const auto& b) { return *b.first < *a.first; });
    booking_.resize(wanted_.size());
  }

  std::optional<Booking> Run() && {
    return Place(0) ? std::optional(std::move(booking_)) : std::nullopt;
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion)
  bool Place(size_t next) {
    if (next == wanted_.size()) return true;
    const auto& [wanted, place] = wanted_[next];
    // Of those with as many free slots, one is as good as another.
    std::map<int, size_t, std::greater<>> choices;
    for (size_t index = 0; index < resources_.size(); ++index) {
      if (resources_[index].type == wanted->type &&
          free_[index] >= wanted->slots)
        choices.emplace(free_[index], index);
    }
    for (const auto& [free, index] : choices) {
      booking_[place] = index;
      free_[index] = free - wanted->slots;
      if (Place(next + 1)) return true;
      free_[index] = free;
      if (++steps_back_ > kMostStepsBack) break;
    }
    return false;
  }

  const std::vector<Resource>& resources_;
  std::vector<int> free_;
  std::vector<std::pair<const Requirement*, size_t>> wanted_;
  Booking booking_;
  int steps_back_ = 0;
};

}  // namespace

Bookings::Bookings(std::vector<Resource> resources)
    : resources_(std::move(resources)) {
  for (const Resource& resource : resources_) free_.push_back(resource.slots);
}

std::optional<Booking> Bookings::Find(const ResourceGroups& uses) const {
  size_t requirements = 0;
  for (const std::vector<Requirement>& group : uses)
    requirements += group.size();
  if (requirements > kMaxResources) return std::nullopt;
  return SlotSearch(resources_, free_, uses).Run();
}

void Bookings::Change(const ResourceGroups& uses, const Booking& booking,
                      int sign) {
  auto resource = booking.begin();
  for (const std::vector<Requirement>& group : uses) {
    for (const Requirement& one : group) free_[*resource++] += sign * one.slots;
  }
}

std::map<std::string, std::string> Bookings::VariablesOf(
    const ResourceGroups& uses, const Booking& booking) const {
  constexpr const char* kStem = "CTEST_RESOURCE_GROUP_";
  std::map<std::string, std::string> variables = {
      {absl::StrCat(kStem, "COUNT"), absl::StrCat(uses.size())}};
  auto resource = booking.begin();
  for (size_t group = 0; group < uses.size(); ++group) {
    std::set<std::string> types;
    for (const Requirement& one : uses[group]) {
      types.insert(one.type);
      std::string& value = variables[absl::StrCat(
          kStem, group, "_", absl::AsciiStrToUpper(one.type))];
      absl::StrAppend(&value, value.empty() ? "" : ";",
                      "id:", resources_[*resource++].id, ",slots:", one.slots);
    }
    variables[absl::StrCat(kStem, group)] = absl::StrJoin(types, ",");
  }
  return variables;
}

std::string Bookings::Shortage(const ResourceGroups& uses) const {
  if (Bookings(resources_).Find(uses)) return "";
  std::map<std::string, std::vector<int>> have;
  for (const std::vector<Requirement>& group : uses) {
    for (const Requirement& one : group) have[one.type];
  }
  for (const Resource& resource : resources_) {
    if (const auto own = have.find(resource.type); own != have.end())
      own->second.push_back(resource.slots);
  }
  const std::string there =
      absl::StrJoin(have, " and ", [](std::string* out, const auto& entry) {
        absl::StrAppend(out, entry.second.empty() ? "no " : "", entry.first);
        if (!entry.second.empty())
          absl::StrAppend(out, " with ", absl::StrJoin(entry.second, ", "),
                          " slots");
      });
  return absl::StrCat(kNotRunOpening, "it uses ", FormatUses(uses),
                      kOfResources, there);
}

}  // namespace gtest_parallel::internal
