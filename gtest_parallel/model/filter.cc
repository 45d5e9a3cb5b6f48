#include "gtest_parallel/model/filter.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace gtest_parallel::internal {
namespace {

constexpr size_t kNone = absl::string_view::npos;

size_t CommonStart(absl::string_view a, absl::string_view b) {
  return static_cast<size_t>(
      std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin());
}

// Where the longest of `names` ends that is a whole pattern at `start`.
size_t EndOfName(absl::string_view filter, size_t start,
                 const std::set<std::string>& names) {
  size_t longest = kNone;
  for (size_t end = start; end < filter.size();) {
    end = std::min(filter.find_first_of(":-", end + 1), filter.size());
    const std::string text(filter.substr(start, end - start));
    const auto next = names.lower_bound(text);
    if (next == names.end() || !absl::StartsWith(*next, text)) break;
    if (*next == text) longest = end;
  }
  return longest;
}

// Each is a start of suites' names, and a star. `is_covered` is by SuiteId, and
// may stay empty.
std::vector<std::string> PatternsOfWholeSuites(const Catalog& catalog,
                                               const std::vector<TestId>& tests,
                                               std::vector<bool>& is_covered) {
  std::vector<std::string> patterns;
  if (tests.size() < kFewestTestsPerPattern ||
      !catalog.BinaryOf(tests.front()).is_listed_whole)
    return patterns;
  std::vector<uint32_t> wanted(catalog.suites.size());
  for (const TestId test : tests) ++wanted[catalog.tests[test].suite];
  const auto is_whole = [&](const auto& named) {
    return wanted[named.second] == catalog.suites[named.second].size;
  };
  const auto [first, end] =
      catalog.TestsOf(catalog.SuiteOf(tests.front()).binary);
  std::vector<std::pair<std::string, SuiteId>> names;
  for (SuiteId suite = catalog.tests[first].suite;
       suite <= catalog.tests[end - 1].suite; ++suite) {
    // With a dot in it, a name could start another suite's tests' names.
    if (absl::StrContains(catalog.suites[suite].name, '.')) return patterns;
    names.emplace_back(catalog.suites[suite].name + ".", suite);
  }
  std::sort(names.begin(), names.end());
  is_covered.resize(catalog.suites.size());
  absl::string_view before;  // The last suite that is not whole.
  for (auto next = names.begin(), after = next; next != names.end();) {
    if (!is_whole(*next)) {
      before = next++->first;
      continue;
    }
    if (after <= next) after = std::find_if_not(next, names.end(), is_whole);
    // The shortest start that only whole suites have.
    const size_t shared = std::max(
        CommonStart(next->first, before),
        after == names.end() ? 0 : CommonStart(next->first, after->first));
    const std::string start = next->first.substr(0, shared + 1);
    const auto from = next;
    size_t covered = 0;
    for (; next != after && absl::StartsWith(next->first, start); ++next)
      covered += wanted[next->second];
    if (covered < kFewestTestsPerPattern || shared == from->first.size() ||
        absl::StrContains(PatternOf(start), '?'))
      continue;
    patterns.push_back(start + "*");
    std::for_each(from, next,
                  [&](const auto& named) { is_covered[named.second] = true; });
  }
  return patterns;
}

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

Filter::Filter(absl::string_view gtest_filter,
               const std::set<std::string>* entry_names) {
  bool is_negative = false;
  for (size_t start = 0; start <= gtest_filter.size();) {
    size_t end = entry_names == nullptr
                     ? kNone
                     : EndOfName(gtest_filter, start, *entry_names);
    const bool is_entry = end != kNone;
    if (!is_entry) {
      end =
          std::min(gtest_filter.find_first_of(is_negative ? ":" : ":-", start),
                   gtest_filter.size());
    }
    const bool is_at_dash = gtest_filter.substr(end, 1) == "-";
    (is_negative ? negative_ : positive_)
        .Add(end == 0 && is_at_dash ? "*"
                                    : gtest_filter.substr(start, end - start),
             is_entry);
    is_negative |= is_at_dash;
    start = end + 1;
  }
}

bool Filter::Matches(const std::string& full_name) const {
  return positive_.Match(full_name) && !negative_.Match(full_name);
}

bool Filter::Matches(const std::string& full_name,
                     const std::string& entry) const {
  return (positive_.names.count(entry) > 0 || positive_.Match(full_name)) &&
         negative_.names.count(entry) == 0 && !negative_.Match(full_name);
}

bool Filter::Matches(const Catalog& catalog, TestId test) const {
  const Entry* const entry = catalog.tests[test].entry.get();
  return entry == nullptr ? Matches(catalog.FullName(test))
                          : Matches(catalog.FullName(test), entry->name);
}

void Filter::Patterns::Add(absl::string_view pattern, bool is_entry) {
  const bool is_glob = pattern.find_first_of("*?") != kNone;
  if (is_glob) globs.emplace_back(pattern);
  if (!is_glob || is_entry) names.emplace(pattern);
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
  std::vector<bool> is_covered;
  const std::vector<std::string> patterns =
      PatternsOfWholeSuites(catalog, tests, is_covered);
  std::vector<std::string> wanted;
  for (const TestId test : tests) {
    if (is_covered.empty() || !is_covered[catalog.tests[test].suite])
      wanted.push_back(catalog.FullName(test));
  }
  std::string filter =
      absl::StrJoin(wanted, ":", [](std::string* out, const std::string& name) {
        out->append(PatternOf(name));
      });
  for (const std::string& pattern : patterns)
    absl::StrAppend(&filter, filter.empty() ? "" : ":", pattern);
  if (!absl::StrContains(filter, '?')) return filter;
  wanted.clear();
  for (const TestId test : tests) wanted.push_back(catalog.FullName(test));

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
