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

  ExitChecks(const Catalog& catalog, const Plan& plan, Ledger& ledger,
             Scheduler& scheduler, Reporter& reporter)
      : catalog_(catalog),
        plan_(plan),
        ledger_(ledger),
        scheduler_(scheduler),
        reporter_(reporter) {}

  void NoteMade(const Tests& tests);
  void NoteHidden(const Tests& tests);
  // A run of the test that earns no verdict has gone wrong. It has as many
  // chances as the test has reruns. `error` says where it was.
  void NoteWentWrong(TestId test, const Attempt& attempt, Purpose purpose,
                     RunError error);

  // For tests of one binary that have all run: queues those that are owed their
  // checks, and counts the round. False if there is no need, or no hope.
  bool BeginRound(const std::vector<TestId>& tests, int& rounds);

  // Breaks a run that would pass though checks are owed.
  void Close();

 private:
  const Catalog& catalog_;
  const Plan& plan_;
  Ledger& ledger_;
  Scheduler& scheduler_;
  Reporter& reporter_;
  std::map<TestId, uint32_t> owed_;
  std::map<TestId, int> failures_;  // In runs that earn no verdict.
  int all_failures_ = 0;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_EXIT_CHECKS_H_
