#include "gtest_parallel/config/unmatched.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/config/rules.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

constexpr size_t kRulesWithSuggestions = 10;
constexpr size_t kSuggestions = 3;
constexpr size_t kCandidatesPerSuite = 10000;

// Looks for the suite first, so that most tests are never compared.
std::vector<std::string> NearestPatterns(const Catalog& catalog,
                                         const std::string& typed,
                                         std::optional<BinaryId> binary) {
  const auto in_scope = [&](const Suite& suite) {
    return binary.value_or(suite.binary) == suite.binary;
  };
  // A pattern for an entry, written as for a suite.
  for (TestId test = 0; test < catalog.tests.size(); ++test) {
    if (catalog.IsWholeEntry(test) &&
        GlobMatches(typed.substr(0, typed.rfind('.')), catalog.FullName(test)))
      return {catalog.FullName(test)};
  }
  // The commonest slip is a test's name, or a part of it, without its suite.
  std::vector<std::string> containing;
  for (TestId test = 0;
       test < catalog.tests.size() && containing.size() < kSuggestions;
       ++test) {
    if (in_scope(catalog.SuiteOf(test)) &&
        absl::StrContains(catalog.CaseName(test), typed))
      containing.push_back(catalog.FullName(test));
  }
  if (!containing.empty()) return containing;

  std::set<std::string> suites;
  for (const Suite& suite : catalog.suites) {
    if (in_scope(suite)) suites.insert(suite.name);
  }
  const std::vector<std::string> near_suites =
      Nearest(typed.substr(0, typed.find('.')), {suites.begin(), suites.end()},
              kSuggestions);

  const bool whole_suite =
      absl::EndsWith(typed, ".*") || !absl::StrContains(typed, '.');
  std::set<std::string> candidates;
  for (const Suite& suite : catalog.suites) {
    if (!in_scope(suite) ||
        std::count(near_suites.begin(), near_suites.end(), suite.name) == 0) {
      continue;
    }
    const bool is_entry = suite.size > 0 && catalog.IsWholeEntry(suite.first);
    candidates.insert(absl::StrCat(suite.name, is_entry ? "" : ".*"));
    for (TestId i = 0;
         !whole_suite && i < suite.size && i < kCandidatesPerSuite; ++i) {
      candidates.insert(catalog.FullName(suite.first + i));
    }
  }
  return Nearest(typed, {candidates.begin(), candidates.end()}, kSuggestions);
}

}  // namespace

std::string Suggestion(const std::string& typed, const Catalog& catalog,
                       std::optional<BinaryId> binary) {
  const std::string nearest =
      absl::StrJoin(NearestPatterns(catalog, typed, binary), " or ");
  return nearest.empty()
             ? ""
             : absl::StrCat("; did you mean ", PrintableLine(nearest), "?");
}

void WarnOfUnmatched(const Catalog& catalog,
                     const std::vector<const Rule*>& rules,
                     std::vector<std::string>& warnings) {
  for (size_t i = 0; i < rules.size(); ++i) {
    const Rule& rule = *rules[i];
    std::string warning = absl::StrCat(rule.source, ": the rule for \"",
                                       Echo(rule.tests), "\" matches no test");
    if (i < kRulesWithSuggestions)
      warning += Suggestion(RegexOf(rule.tests).value_or(rule.tests), catalog,
                            rule.binary);
    warnings.push_back(std::move(warning));
  }
}

}  // namespace gtest_parallel::internal
