#ifndef GTEST_PARALLEL_COORDINATOR_REPLAY_H_
#define GTEST_PARALLEL_COORDINATOR_REPLAY_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/settings.h"

namespace gtest_parallel::internal {

// The path and the name in REPORT:TEST.
std::pair<std::string, std::string> SplitReplay(const std::string& replay);

// For --parallel_replay=REPORT:TEST. Returns what that test's process ran up to
// and including it, in order, and selects just those in the record, with the
// report's seed.
absl::StatusOr<std::vector<TestId>> SelectReplay(const Settings& settings,
                                                 RunRecord& record);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_REPLAY_H_
