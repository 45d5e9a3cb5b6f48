#ifndef GTEST_PARALLEL_COORDINATOR_REPORTERS_H_
#define GTEST_PARALLEL_COORDINATOR_REPORTERS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/model/reporter.h"
#include "gtest_parallel/model/settings.h"

namespace gtest_parallel::internal {

// The console, and the result stream if there is one, as one reporter.
absl::StatusOr<std::unique_ptr<Reporter>> OpenReporters(
    const Settings& settings, const GoogleTestFlags& flags, bool in_process);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_REPORTERS_H_
