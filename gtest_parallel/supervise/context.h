#ifndef GTEST_PARALLEL_SUPERVISE_CONTEXT_H_
#define GTEST_PARALLEL_SUPERVISE_CONTEXT_H_

#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/reporter.h"
#include "gtest_parallel/schedule/estimates.h"
#include "gtest_parallel/schedule/plan.h"
#include "gtest_parallel/schedule/pool.h"
#include "gtest_parallel/schedule/scheduler.h"
#include "gtest_parallel/supervise/entry_runs.h"
#include "gtest_parallel/supervise/exit_checks.h"
#include "gtest_parallel/supervise/ledger.h"

namespace gtest_parallel::internal {

// The parts of the state machine, as each sees the others. Run owns them.
struct Context {
  const RunRecord& record;
  const Catalog& catalog;
  const Plan& plan;
  Pool& pool;
  Reporter& reporter;
  Ledger& ledger;
  Estimates& estimates;
  Scheduler& scheduler;
  ExitChecks& exit_checks;
  EntryRuns& entries;
  Instant now;
  bool fail_fast = false;  // As planned, or as the program has set it since.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_CONTEXT_H_
