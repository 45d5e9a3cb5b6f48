#include "gtest_parallel/model/matching.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"

namespace gtest_parallel::internal {
namespace {

std::string ParameterOf(const Catalog& catalog, TestId test) {
  return WithoutPointers(catalog.tests[test].value_param.value_or(""));
}

bool HasShifted(const Suite& suite, const Catalog& coordinator,
                const Catalog& worker, const Matching& matching) {
  std::vector<std::string> there;
  std::vector<std::string> here;
  for (TestId test = suite.first; test < suite.first + suite.size; ++test) {
    there.push_back(ParameterOf(coordinator, test));
    here.push_back(ParameterOf(worker, matching.tests[test]));
  }
  if (there == here) return false;
  // Values that merely print differently, as raw bytes do, have not moved.
  std::sort(there.begin(), there.end());
  std::sort(here.begin(), here.end());
  return there == here;
}

}  // namespace

absl::StatusOr<Matching> Match(const Catalog& coordinator,
                               const Catalog& worker) {
  // Two tests may have one name; they then pair up in order.
  std::multimap<std::string, TestId> unmatched;
  for (TestId test = 0; test < worker.tests.size(); ++test)
    unmatched.emplace(worker.FullName(test), test);

  Matching matching;
  matching.suites.resize(coordinator.suites.size());
  std::string differences;
  for (TestId test = 0; test < coordinator.tests.size(); ++test) {
    const std::string name = coordinator.FullName(test);
    const auto found = unmatched.lower_bound(name);
    if (found != unmatched.end() && found->first == name) {
      matching.tests.push_back(found->second);
      matching.suites[coordinator.tests[test].suite] =
          worker.tests[found->second].suite;
      unmatched.erase(found);
    } else if (differences.empty()) {
      differences = absl::StrCat("it lacks ", name);
    }
  }
  if (!unmatched.empty()) {
    const auto first = std::min_element(
        unmatched.begin(), unmatched.end(),
        [](const auto& a, const auto& b) { return a.second < b.second; });
    absl::StrAppend(&differences, differences.empty() ? "it has " : " and has ",
                    first->first);
  }
  if (!differences.empty()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the worker's tests differ from the coordinator's: ", differences,
        ". A test must have the same name in every process"));
  }
  for (SuiteId suite = 0; suite < coordinator.suites.size(); ++suite) {
    if (HasShifted(coordinator.suites[suite], coordinator, worker, matching))
      matching.shifted_suites.push_back(suite);
  }
  return matching;
}

std::string WithoutPointers(absl::string_view printed) {
  // Shorter numbers are values, as in "'a' (97, 0x61)".
  constexpr size_t kShortestPointer = sizeof "0x400000" - 1;
  std::string kept;
  for (size_t start = 0;
       (start = printed.find("0x")) != absl::string_view::npos;) {
    const size_t end =
        std::min(printed.find_first_not_of("0123456789abcdef", start + 2),
                 printed.size());
    kept.append(printed.data(), end - start < kShortestPointer ? end : start);
    printed.remove_prefix(end);
  }
  return kept.append(printed.data(), printed.size());
}

}  // namespace gtest_parallel::internal
