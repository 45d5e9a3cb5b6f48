#ifndef GTEST_PARALLEL_ENTRY_IN_PROCESS_H_
#define GTEST_PARALLEL_ENTRY_IN_PROCESS_H_

#include "gtest_parallel/bridge/interface.h"
#include "gtest_parallel/coordinator/session.h"

namespace gtest_parallel::internal {

// Runs the session's tests and hooks in this very process, as gw0, and finishes
// it. The core is the same; only the pool differs.
int RunInProcess(Session& session, const Bridge& bridge, Hooks& hooks);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_ENTRY_IN_PROCESS_H_
