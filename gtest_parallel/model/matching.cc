#include "gtest_parallel/model/matching.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/families.h"

namespace gtest_parallel::internal {
namespace {

bool HasShifted(SuiteId id, const Catalog& coordinator, const Catalog& worker,
                const Matching& matching) {
  const Suite& suite = coordinator.suites[id];
  std::vector<std::string> there;
  std::vector<std::string> here;
  for (TestId test = suite.first; test < suite.first + suite.size; ++test) {
    there.push_back(ParameterOf(coordinator, test));
    here.push_back(ParameterOf(worker, matching.tests[test]));
  }
  if (there == here) return false;
  // Values that print differently in each process, as padding may, could have
  // moved unseen. Those that hide their order are in one process already.
  for (const TestFamily& family : NumberedFamilies(coordinator, id)) {
    if (!std::equal(there.begin() + (family.first - suite.first),
                    there.begin() + (family.end - suite.first),
                    here.begin() + (family.first - suite.first)) &&
        !HidesItsOrder(coordinator, family))
      return true;
  }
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
    if (HasShifted(suite, coordinator, worker, matching))
      matching.shifted_suites.push_back(suite);
  }
  return matching;
}

}  // namespace gtest_parallel::internal
