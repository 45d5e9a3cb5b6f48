// --parallel_debug. The one selected test or entry is run as in any run, after
// its fixtures' set-ups and with its resources. But its process is the
// debugger's, has our terminal, and earns no verdict.

#ifndef GTEST_PARALLEL_COORDINATOR_DEBUGGING_H_
#define GTEST_PARALLEL_COORDINATOR_DEBUGGING_H_

#include "gtest_parallel/coordinator/event_loop.h"
#include "gtest_parallel/coordinator/job.h"

namespace gtest_parallel::internal {

// All the job's targets must have been listed. Returns the exit status, which
// is the debugger's unless a fixture has failed.
int Debug(Job& job, EventLoop& loop);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_DEBUGGING_H_
