// A process that a coordinator has started.

#ifndef GTEST_PARALLEL_WORKER_WORKER_H_
#define GTEST_PARALLEL_WORKER_WORKER_H_

#include <string>

#include "gtest_parallel/bridge/interface.h"
#include "gtest_parallel/protocol/messages.h"

namespace gtest_parallel::internal {

// As early as can be: from here on a crash keeps its output, and shows its
// stack. It gives the role's descriptors new numbers.
void PrepareToServe(WorkerRole& role, const std::string& program);

// Plays the role. Only a worker returns, to the rest of its main.
void Serve(WorkerRole role, const Bridge& bridge, Hooks& hooks);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_WORKER_WORKER_H_
