#ifndef GTEST_PARALLEL_REPORT_BROADCAST_H_
#define GTEST_PARALLEL_REPORT_BROADCAST_H_

#include <memory>
#include <vector>

#include "gtest_parallel/model/reporter.h"

namespace gtest_parallel::internal {

// Passes each event to `first`, and then to the `others`.
std::unique_ptr<Reporter> Broadcast(
    std::unique_ptr<Reporter> first,
    std::vector<std::shared_ptr<Reporter>> others);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_BROADCAST_H_
