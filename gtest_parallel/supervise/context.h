#ifndef GTEST_PARALLEL_SUPERVISE_CONTEXT_H_
#define GTEST_PARALLEL_SUPERVISE_CONTEXT_H_

#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/reporter.h"
#include "gtest_parallel/schedule/plan.h"
#include "gtest_parallel/schedule/pool.h"
#include "gtest_parallel/schedule/scheduler.h"
#include "gtest_parallel/supervise/ledger.h"

namespace gtest_parallel::internal {

// What it takes to follow any process, a worker or a hook. Run owns it.
struct Context {
  const RunRecord& record;
  const Catalog& catalog;
  const Plan& plan;
  Pool& pool;
  Reporter& reporter;
  Ledger& ledger;
  Scheduler& scheduler;
  Instant now;
  bool fail_fast = false;  // As planned, or as the program has set it since.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_CONTEXT_H_
