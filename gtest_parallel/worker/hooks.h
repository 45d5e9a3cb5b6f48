// The hooks that the binary has registered.

#ifndef GTEST_PARALLEL_WORKER_HOOKS_H_
#define GTEST_PARALLEL_WORKER_HOOKS_H_

#include <functional>
#include <vector>

#include "gtest_parallel/bridge/host.h"
#include "gtest_parallel/model/events.h"

namespace gtest_parallel::internal {

struct Hooks {
  std::vector<std::function<void(WorkerInputs&)>>
      provision;  // They add inputs.
  std::vector<std::function<void(const WorkerInputs&)>> down;
  std::vector<std::function<void()>> warm_up;
};

// Safe to use from a static initialiser.
Hooks& RegisteredHooks();

// What provision hooks returned for this process.
WorkerInputs OwnInputs();

// These tell `host` of each failure, and that the hooks returned if there is
// none.
void RunProvisionHooks(Host& host);
void RunDownHooks(Host& host);  // The last registered first.

// Only the first call does anything, in this process or one that is forked from
// it.
void WarmUp();

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_WORKER_HOOKS_H_
