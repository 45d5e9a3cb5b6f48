#include "gtest_parallel/report/causes.h"

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/report/first_failure.h"
#include "gtest_parallel/report/group_by.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

using Cause = std::set<std::string>;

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
    if (const auto printed = PrintedFailure(catalog, result.test, attempt)) {
      cause.insert(Location(*printed));
      has_place = true;
    }
    for (const std::string& line : CauseLines(attempt)) cause.insert(line);
    has_place |= !Whereabouts(attempt.stacks).empty() ||
                 !attempt.sanitizer_reports.empty() ||
                 absl::StartsWith(attempt.cause, kNotRunOpening);
  }
  if (has_place) return cause;
  const std::string family = FamilyOf(catalog, result.test);
  cause.insert(family);
  // Nothing shows that another test's cause could be the same.
  if (family.empty())
    cause.insert(absl::StrCat(result.test, " in ", result.iteration));
  return cause;
}

}  // namespace

std::string FamilyOf(const Catalog& catalog, TestId id) {
  const Test& test = catalog.tests[id];
  const Suite& suite = catalog.SuiteOf(id);
  if (!test.value_param && !suite.type_param) return "";
  const auto stem = [](const std::string& name, bool varies) {
    return varies ? name.substr(0, name.rfind('/')) + "/*" : name;
  };
  return absl::StrCat(stem(suite.name, suite.type_param.has_value()), ".",
                      stem(test.name, test.value_param.has_value()),
                      BinaryMark(catalog, test.suite));
}

std::vector<std::vector<const TestResult*>> GroupByCause(
    const Catalog& catalog, const std::vector<const TestResult*>& results) {
  return GroupBy(results, [&](const TestResult* result) {
    return CauseOfResult(catalog, *result);
  });
}

}  // namespace gtest_parallel::internal
