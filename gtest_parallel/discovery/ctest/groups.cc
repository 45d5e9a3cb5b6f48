#include "gtest_parallel/discovery/ctest/groups.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {
namespace {

constexpr size_t kMostSmallGroups = 16;

bool IsFilterFlag(const std::string& word) {
  return absl::StartsWith(word, "--gtest_filter=");
}

// By the command's shape alone.
const std::string& LikelyBinary(const std::vector<std::string>& command) {
  const auto filter =
      std::find_if(command.begin() + 1, command.end(), IsFilterFlag);
  return filter != command.end() && absl::StartsWith(filter[-1], "/")
             ? filter[-1]
             : command.front();
}

// Makes each name that is taken already "name #2", and so on.
class UniqueNames {
 public:
  std::string Take(const std::string& name) {
    const int uses = ++uses_[name];
    return uses == 1 ? name : Take(absl::StrCat(name, " #", uses));
  }

 private:
  std::unordered_map<std::string, int> uses_;
};

}  // namespace

std::vector<EntryGroup> GroupEntries(const Entries& entries,
                                     std::vector<std::string>& names) {
  UniqueNames unique;
  std::vector<EntryGroup> groups;
  std::map<std::pair<const EntryProperties*, std::vector<std::string>>, size_t>
      places;
  for (size_t index = 0; index < entries.size(); ++index) {
    const Entry& entry = *entries[index];
    names.push_back(unique.Take(entry.name));
    size_t place = groups.size();
    if (FilterOf(entry) && entry.refusal.empty()) {
      std::vector<std::string> shape = entry.command;
      std::replace_if(shape.begin(), shape.end(), IsFilterFlag, std::string());
      place =
          places.try_emplace({entry.properties.get(), std::move(shape)}, place)
              .first->second;
    }
    if (place == groups.size()) groups.push_back({names.back(), {}});
    groups[place].members.push_back(index);
  }

  std::map<std::string, std::vector<EntryGroup*>> small_groups;
  for (EntryGroup& group : groups) {
    const Entry& first = *entries[group.members.front()];
    if (!FilterOf(first)) continue;
    const std::string& binary = LikelyBinary(first.command);
    if (group.members.size() > 1)
      group.name = unique.Take(os::BaseName(binary));
    if (group.members.size() < kMostSmallGroups)
      small_groups[binary].push_back(&group);
  }
  for (const auto& [binary, small] : small_groups) {
    for (EntryGroup* group : small)
      group->is_worth_sharing = small.size() <= kMostSmallGroups;
  }
  return groups;
}

std::shared_ptr<const std::set<std::string>> NamesOfEntries(
    const Entries& entries) {
  UniqueNames unique;
  auto names = std::make_shared<std::set<std::string>>();
  for (const auto& entry : entries) names->insert(unique.Take(entry->name));
  return names;
}

std::optional<std::string> OnlyTestOf(const Entry& entry) {
  std::optional<std::string> filter = FilterOf(entry);
  if (filter && (filter->find_first_of("*?:-") != std::string::npos ||
                 !absl::StrContains(*filter, '.') || filter->back() == '.'))
    filter.reset();
  return filter;
}

}  // namespace gtest_parallel::internal
