#ifndef GTEST_PARALLEL_COORDINATOR_TRIALS_H_
#define GTEST_PARALLEL_COORDINATOR_TRIALS_H_

#include "gtest_parallel/coordinator/process_pool.h"

namespace gtest_parallel::internal {

// For --parallel_diagnose: adds a diagnosis to each failure of a run that has
// ended, and to each error at a worker's exit. It changes no verdict.
void Diagnose(RunRecord& record, const Plan& plan, ProcessPool& pool,
              const RunClock& clock, Reporter& reporter);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_TRIALS_H_
