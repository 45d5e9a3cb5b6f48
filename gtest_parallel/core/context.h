#ifndef GTEST_PARALLEL_CORE_CONTEXT_H_
#define GTEST_PARALLEL_CORE_CONTEXT_H_

#include "gtest_parallel/core/estimates.h"
#include "gtest_parallel/core/ledger.h"
#include "gtest_parallel/core/plan.h"
#include "gtest_parallel/core/pool.h"
#include "gtest_parallel/core/scheduler.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/reporter.h"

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
  Instant now;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CORE_CONTEXT_H_
