#include "gtest_parallel/model/filter.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace gtest_parallel::internal {
namespace {

constexpr size_t kNone = absl::string_view::npos;

}  // namespace

// On a mismatch only the latest star takes one more byte: whatever an earlier
// star could take instead, the latest can take too.
bool GlobMatches(absl::string_view glob, absl::string_view name) {
  size_t in_glob = 0;
  size_t in_name = 0;
  size_t after_star = kNone;
  size_t star_reach = 0;
  while (in_name < name.size()) {
    const bool more = in_glob < glob.size();
    if (more && glob[in_glob] == '*') {
      after_star = ++in_glob;
      if (after_star == glob.size()) return true;
      star_reach = in_name;
    } else if (more &&
               (glob[in_glob] == '?' || glob[in_glob] == name[in_name])) {
      ++in_glob;
      ++in_name;
    } else if (after_star != kNone) {
      in_glob = after_star;
      in_name = ++star_reach;
    } else {
      return false;
    }
  }
  return glob.find_first_not_of('*', in_glob) == kNone;
}

Filter::Filter(absl::string_view gtest_filter) {
  const size_t dash = gtest_filter.find('-');
  positive_.Add(dash == 0 ? "*" : gtest_filter.substr(0, dash));
  if (dash != kNone) negative_.Add(gtest_filter.substr(dash + 1));
}

bool Filter::Matches(const std::string& full_name) const {
  return positive_.Match(full_name) && !negative_.Match(full_name);
}

void Filter::Patterns::Add(absl::string_view patterns) {
  for (const absl::string_view pattern : absl::StrSplit(patterns, ':')) {
    if (pattern.find_first_of("*?") == kNone) {
      names.emplace(pattern);
    } else {
      globs.emplace_back(pattern);
    }
  }
}

bool Filter::Patterns::Match(const std::string& name) const {
  if (!names.empty() && names.count(name) > 0) return true;
  return std::any_of(globs.begin(), globs.end(), [&](const std::string& glob) {
    return GlobMatches(glob, name);
  });
}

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

std::string ExactFilter(const Catalog& catalog,
                        const std::vector<TestId>& tests) {
  std::vector<std::string> wanted;
  wanted.reserve(tests.size());
  for (const TestId test : tests) wanted.push_back(catalog.FullName(test));
  std::string filter =
      absl::StrJoin(wanted, ":", [](std::string* out, const std::string& name) {
        out->append(PatternOf(name));
      });
  if (!absl::StrContains(filter, '?')) return filter;

  const Filter positive(filter);
  const std::unordered_set<std::string> is_wanted(wanted.begin(), wanted.end());
  std::vector<std::string> negatives;
  for (auto [test, last] =
           catalog.TestsOf(catalog.SuiteOf(tests.front()).binary);
       test < last; ++test) {
    const std::string name = catalog.FullName(test);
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
