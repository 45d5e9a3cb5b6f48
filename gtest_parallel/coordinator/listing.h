#ifndef GTEST_PARALLEL_COORDINATOR_LISTING_H_
#define GTEST_PARALLEL_COORDINATOR_LISTING_H_

#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "gtest_parallel/coordinator/event_loop.h"
#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/drivers/driver.h"

namespace gtest_parallel::internal {

// Lists the job's targets, some at a time, and gives each the first of
// `drivers` that claims it. It fills in the catalog and the errors, with the
// filter and the shard applied to each binary as GoogleTest would. A signal to
// end leaves the remaining targets without tests. An error is one of bad input.
absl::Status ListTargets(const std::vector<std::shared_ptr<Driver>>& drivers,
                         EventLoop& loop, Job& job);

// The two halves of that, for a caller that selects otherwise. A target that no
// lister claims is left without a driver.
absl::StatusOr<std::vector<Finding>> AskTargets(
    const std::vector<std::shared_ptr<Driver>>& drivers, EventLoop& loop,
    Job& job);
// Completes the finding's binary, and gives the target its annotations.
absl::Status CompleteBinary(Finding& finding, const std::string& name,
                            Target& target, const Job& job);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_LISTING_H_
