// What a run's processes are given, however they are started.

#ifndef GTEST_PARALLEL_COORDINATOR_WORKER_VARIABLES_H_
#define GTEST_PARALLEL_COORDINATOR_WORKER_VARIABLES_H_

#include <string>

#include "gtest_parallel/model/events.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/schedule/pool.h"

namespace gtest_parallel::internal {

// The variables that say which run a process belongs to.
os::Variables RunVariables(const std::string& run_id, int workers);

// The variables that say which process of which worker it is.
os::Variables WorkerVariables(const StartRequest& request,
                              const std::string& temp_folder,
                              const WorkerInputs& inputs);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_WORKER_VARIABLES_H_
