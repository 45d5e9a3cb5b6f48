// Runs the hooks that the binary has registered.

#ifndef GTEST_PARALLEL_WORKER_HOOKS_H_
#define GTEST_PARALLEL_WORKER_HOOKS_H_

#include "gtest_parallel/worker/host.h"

namespace gtest_parallel::internal {

// What provision hooks returned for this process.
WorkerInputs OwnInputs();

// Runs a provision or down stage. It tells `host` of each failure, and that the
// hooks returned if there is none. Down hooks run last registered first.
void RunHooks(const Hooks& hooks, bool provisions, Listener& listener,
              Host& host);

// Only the first call does anything, in this process or one that is forked from
// it.
void WarmUp(Hooks& hooks);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_WORKER_HOOKS_H_
