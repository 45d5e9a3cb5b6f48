#include "gtest_parallel/model/exact_filter.h"

#include <algorithm>
#include <unordered_set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/model/filter.h"

namespace gtest_parallel::internal {

std::string PatternOf(absl::string_view full_name) {
  std::string pattern(full_name);
  std::replace_if(
      pattern.begin(), pattern.end(),
      [](char c) {
        return c == '-' || c == ':' || c == '*' || c == '\n' || c == '\r';
      },
      '?');
  return pattern;
}

std::string ExactFilter(
    const std::vector<std::string>& wanted,
    const std::function<std::vector<std::string>()>& all_names) {
  std::string filter =
      absl::StrJoin(wanted, ":", [](std::string* out, const std::string& name) {
        out->append(PatternOf(name));
      });
  if (!absl::StrContains(filter, '?')) return filter;

  const Filter positive(filter);
  const std::unordered_set<std::string> is_wanted(wanted.begin(), wanted.end());
  std::vector<std::string> negatives;
  for (const std::string& name : all_names()) {
    if (is_wanted.count(name) > 0 || !positive.Matches(name)) continue;
    const Filter negative(PatternOf(name));
    if (std::none_of(
            wanted.begin(), wanted.end(),
            [&](const std::string& kept) { return negative.Matches(kept); }))
      negatives.push_back(PatternOf(name));
  }
  if (!negatives.empty())
    absl::StrAppend(&filter, "-", absl::StrJoin(negatives, ":"));
  return filter;
}

}  // namespace gtest_parallel::internal
