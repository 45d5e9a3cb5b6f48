#ifndef GTEST_PARALLEL_COORDINATOR_NATIVE_LINK_H_
#define GTEST_PARALLEL_COORDINATOR_NATIVE_LINK_H_

#include <memory>

#include "absl/status/statusor.h"
#include "gtest_parallel/coordinator/fork_server.h"
#include "gtest_parallel/coordinator/link.h"
#include "gtest_parallel/model/events.h"
#include "gtest_parallel/os/shared_words.h"

namespace gtest_parallel::internal {

// Starts a worker or a hook in a binary with our main. A worker comes from
// `forks`, unless that is null. `inputs` gets what a provision hook returns.
absl::StatusOr<std::unique_ptr<Link>> OpenNativeLink(
    LinkSetup setup, const os::SharedWords& claims, ForkServer* forks,
    WorkerInputs& inputs);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_NATIVE_LINK_H_
