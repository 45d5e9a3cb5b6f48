// Much is checked only as a process exits: tear-downs, leaks, unmet mocks, and
// what main returns. A test that crashes or hangs there prevents that, and one
// that fails can explain the status. If that test is excused, the tests that
// passed before it are not. So before a run may pass they run again, without a
// verdict, until each has been in a process whose exit was seen to be clean.

#ifndef GTEST_PARALLEL_SUPERVISE_EXIT_CHECKS_H_
#define GTEST_PARALLEL_SUPERVISE_EXIT_CHECKS_H_

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/schedule/plan.h"
#include "gtest_parallel/schedule/scheduler.h"
#include "gtest_parallel/supervise/ledger.h"

namespace gtest_parallel::internal {

class ExitChecks {
 public:
  // Tests that passed or skipped in one process, each with its attempt.
  using Tests = std::vector<std::pair<TestId, uint32_t>>;

  ExitChecks(const Catalog& catalog, const Plan& plan, Ledger& ledger)
      : catalog_(catalog), plan_(plan), ledger_(ledger) {}

  void NoteMade(const Tests& tests);
  void NoteHidden(const Tests& tests);
  // A run of the test that earns no verdict has gone wrong. It has as many
  // chances as the test has reruns. `error` says where it was.
  void NoteRelapse(TestId test, const Attempt& attempt, RunError error);

  // When all else is done: queues the tests that are owed their checks, in
  // `order`. False if there is no need, or no hope.
  bool BeginRound(const std::vector<TestId>& order, Scheduler& scheduler);
  size_t owed() const { return owed_.size(); }
  // From the first round on, no test that runs earns a verdict.
  bool have_begun() const { return rounds_ > 0; }
  // Breaks a run that would pass though checks are owed.
  void Close();

 private:
  const Catalog& catalog_;
  const Plan& plan_;
  Ledger& ledger_;
  std::map<TestId, uint32_t> owed_;
  std::map<TestId, int> relapses_;
  int all_relapses_ = 0;
  int rounds_ = 0;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_EXIT_CHECKS_H_
