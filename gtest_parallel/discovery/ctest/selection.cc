#include "gtest_parallel/discovery/ctest/selection.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/discovery/ctest/regex.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

bool EachFindsALabel(const std::vector<CmakeRegex>& patterns,
                     const Entry& entry) {
  return std::all_of(
      patterns.begin(), patterns.end(), [&](const CmakeRegex& pattern) {
        return std::any_of(
            entry.labels.begin(), entry.labels.end(),
            [&](const std::string& label) { return pattern.IsFoundIn(label); });
      });
}

// Takes away the entries that wait for none, until only circles are left.
absl::Status CheckForCircles(const Entries& entries, const Relations& relations,
                             const std::vector<Choice>& choices) {
  std::vector<size_t> awaited(entries.size());
  std::vector<std::vector<size_t>> followers(entries.size());
  std::vector<size_t> free;
  for (size_t index = 0; index < entries.size(); ++index) {
    if (!IsChosen(choices[index])) continue;
    for (const size_t before :
         relations.DependenciesOf(*entries[index]->properties)) {
      if (!IsChosen(choices[before])) continue;
      followers[before].push_back(index);
      ++awaited[index];
    }
    if (awaited[index] == 0) free.push_back(index);
  }
  for (size_t next = 0; next < free.size(); ++next) {
    for (const size_t follower : followers[free[next]]) {
      if (--awaited[follower] == 0) free.push_back(follower);
    }
  }
  for (size_t index = 0; index < entries.size(); ++index) {
    if (awaited[index] > 0)
      return absl::InvalidArgumentError(absl::StrCat(
          "the entry ", PrintableLine(entries[index]->name),
          " can never start: its DEPENDS or fixtures lead in a circle"));
  }
  return absl::OkStatus();
}

}  // namespace

Relations::Relations(const Entries& entries) {
  for (size_t index = 0; index < entries.size(); ++index) {
    const Entry& entry = *entries[index];
    by_name_.emplace(entry.name, index);
    for (const std::string& fixture : entry.properties->fixtures_setup)
      set_ups_.emplace(fixture, index);
    for (const std::string& fixture : entry.properties->fixtures_cleanup)
      clean_ups_.emplace(fixture, index);
  }
}

std::vector<size_t> Relations::Find(const Index& index,
                                    const std::vector<std::string>& names) {
  std::vector<size_t> found;
  for (const std::string& name : names) {
    for (auto [next, end] = index.equal_range(name); next != end; ++next)
      found.push_back(next->second);
  }
  return found;
}

void ChooseFixtures(const Entries& entries, const Relations& relations,
                    std::vector<Choice>& choices) {
  std::vector<size_t> chosen;
  for (size_t index = 0; index < entries.size(); ++index) {
    if (choices[index] == Choice::kByFlags) chosen.push_back(index);
  }
  for (size_t next = 0; next < chosen.size(); ++next) {
    const Entry& entry = *entries[chosen[next]];
    if (entry.disabled) continue;
    for (const std::vector<size_t>& fixtures :
         {relations.SetUpsOf(*entry.properties),
          relations.CleanUpsOf(*entry.properties)}) {
      for (const size_t index : fixtures) {
        if (choices[index] != Choice::kNo) continue;
        choices[index] = Choice::kAsFixture;
        chosen.push_back(index);
      }
    }
  }
}

absl::StatusOr<std::vector<Choice>> ChooseEntries(const Entries& entries,
                                                  const Relations& relations,
                                                  const CtestOptions& options) {
  const CmakeRegex names(options.names);
  const CmakeRegex excluded_names(options.excluded_names);
  const std::vector<CmakeRegex> labels(options.labels.begin(),
                                       options.labels.end());
  const std::vector<CmakeRegex> excluded_labels(options.excluded_labels.begin(),
                                                options.excluded_labels.end());
  std::vector<Choice> choices(entries.size());
  for (size_t index = 0; index < entries.size(); ++index) {
    const Entry& entry = *entries[index];
    const bool is_excluded =
        !options.excluded_names.empty() && excluded_names.IsFoundIn(entry.name);
    if (is_excluded && options.names.empty()) choices[index] = Choice::kDropped;
    if (is_excluded || !names.IsFoundIn(entry.name) ||
        !EachFindsALabel(labels, entry) ||
        (!excluded_labels.empty() && EachFindsALabel(excluded_labels, entry)))
      continue;
    choices[index] = Choice::kByFlags;
  }
  ChooseFixtures(entries, relations, choices);
  if (absl::Status status = CheckForCircles(entries, relations, choices);
      !status.ok())
    return status;
  return choices;
}

std::vector<size_t> SerialOrder(const Entries& entries,
                                const Relations& relations,
                                const std::vector<Choice>& choices,
                                const std::vector<double>& costs) {
  // A stack, on which an entry lies a second time below its dependencies.
  std::vector<std::pair<size_t, bool>> pending;
  for (size_t index = entries.size(); index-- > 0;)
    pending.emplace_back(index, false);
  std::stable_sort(pending.begin(), pending.end(),
                   [&](const auto& a, const auto& b) {
                     return costs[a.first] < costs[b.first];
                   });
  std::vector<size_t> order;
  std::vector<bool> is_seen(entries.size());
  while (!pending.empty()) {
    const auto [index, is_due] = pending.back();
    pending.pop_back();
    if (is_due) order.push_back(index);
    if (is_seen[index] || !IsChosen(choices[index])) continue;
    is_seen[index] = true;
    pending.emplace_back(index, true);
    std::vector<size_t> earlier =
        relations.DependenciesOf(*entries[index]->properties);
    std::sort(earlier.rbegin(), earlier.rend());
    for (const size_t before : earlier) pending.emplace_back(before, false);
  }
  return order;
}

}  // namespace gtest_parallel::internal
