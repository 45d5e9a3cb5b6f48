#include "gtest_parallel/report/causes.h"

#include <map>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

using Cause = std::set<std::string>;

// Empty if nothing shows that another test's cause could be the same.
Cause CauseOfResult(const Catalog& catalog, const TestResult& result) {
  Cause cause = {std::string(Name(result.verdict)), result.reason,
                 result.diagnosis ? result.diagnosis->explanation : ""};
  bool has_place = result.attempts.empty();
  for (const Attempt& attempt : result.attempts) {
    for (const Part& part : attempt.parts) {
      if (part.is_skip) continue;
      // An exception has no location.
      cause.insert(part.file.empty() ? part.message : Location(part));
      has_place = true;
    }
    cause.insert({attempt.cause, Whereabouts(attempt.stacks)});
    cause.insert(attempt.sanitizer_reports.begin(),
                 attempt.sanitizer_reports.end());
    has_place |= !Whereabouts(attempt.stacks).empty() ||
                 !attempt.sanitizer_reports.empty() ||
                 absl::StartsWith(attempt.cause, kNotRunOpening);
  }
  if (has_place) return cause;
  const std::string family = FamilyOf(catalog, result.test);
  cause.insert(family);
  return family.empty() ? Cause() : cause;
}

}  // namespace

std::string FamilyOf(const Catalog& catalog, TestId id) {
  const Test& test = catalog.tests[id];
  const Suite& suite = catalog.SuiteOf(id);
  if (!test.value_param && !suite.type_param) return "";
  const auto stem = [](const std::string& name, bool varies) {
    return varies ? name.substr(0, name.rfind('/')) + "/*" : name;
  };
  std::string family =
      absl::StrCat(stem(suite.name, suite.type_param.has_value()), ".",
                   stem(test.name, test.value_param.has_value()));
  if (catalog.binaries.size() > 1) {
    absl::StrAppend(&family, " [", catalog.BinaryOf(id).name, "]");
  }
  return family;
}

std::vector<std::vector<const TestResult*>> GroupByCause(
    const Catalog& catalog, const std::vector<const TestResult*>& results) {
  std::vector<std::vector<const TestResult*>> groups;
  std::map<Cause, size_t> places;
  for (const TestResult* result : results) {
    Cause cause = CauseOfResult(catalog, *result);
    const size_t place =
        cause.empty()
            ? groups.size()
            : places.try_emplace(std::move(cause), groups.size()).first->second;
    if (place == groups.size()) groups.emplace_back();
    groups[place].push_back(result);
  }
  return groups;
}

}  // namespace gtest_parallel::internal
