// Turns a list of tests into units: rules decide which must stay together, and
// the history which should start first.

#ifndef GTEST_PARALLEL_SCHEDULE_GROUPING_H_
#define GTEST_PARALLEL_SCHEDULE_GROUPING_H_

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/together.h"
#include "gtest_parallel/schedule/estimates.h"
#include "gtest_parallel/schedule/plan.h"
#include "gtest_parallel/schedule/unit.h"

namespace gtest_parallel::internal {

// No lease is longer, unless a rule keeps its tests together.
inline constexpr size_t kMostTestsPerUnit = 4096;

class Grouping {
 public:
  Grouping(const Catalog& catalog, const Plan& plan,
           const Estimates& estimates);

  // For a binary that has been listed during the run.
  void Admit(BinaryId binary) {
    groups_.Add(catalog_, plan_.policies, binary);
    finished_.resize(catalog_.tests.size());
  }

  // Whether the test ran to its end last time. Only such a one leads in.
  void NoteRun(TestId test, bool finished) { finished_[test] = finished; }

  // From now on the suite's tests make one whole unit.
  void KeepWhole(SuiteId suite, std::optional<int> host) {
    whole_suites_[suite] = host;
  }
  bool IsKeptWhole(SuiteId suite) const {
    return whole_suites_.count(suite) > 0;
  }
  // The worker can no longer host anything. False if it hosted nothing.
  bool ForgetHost(int worker);

  // Units in the order of their first tests.
  std::vector<Unit> Group(const Request& request) const;
  // Gives notable tests units of their own, and orders all: death tests, then
  // recent failures, then the longest.
  void Prioritise(std::vector<Unit>& units) const;

 private:
  // Tests with equal keys make one whole unit.
  using Key = std::pair<int, uint32_t>;

  std::optional<Key> KeyOf(TestId test) const;
  void Constrain(Unit& unit, TestId test) const;
  void StartFromTheTop(Unit& unit) const;
  bool FailedRecently(TestId test) const;

  const Catalog& catalog_;
  const Plan& plan_;
  const Estimates& estimates_;
  std::map<SuiteId, std::optional<int>> whole_suites_;
  TogetherGroups groups_;
  std::vector<bool> finished_;  // By TestId.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SCHEDULE_GROUPING_H_
