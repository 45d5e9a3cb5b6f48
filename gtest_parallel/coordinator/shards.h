#ifndef GTEST_PARALLEL_COORDINATOR_SHARDS_H_
#define GTEST_PARALLEL_COORDINATOR_SHARDS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/schedule/plan.h"

namespace gtest_parallel::internal {

// Reads the file of --parallel_balance into the job, if it is there.
absl::Status LoadBalance(Job& job);

// For a job with times to balance by, whose catalog has every shard's tests:
// leaves this shard's selected.
void TakeShard(const Job& job, Plan& plan, RunRecord& record,
               std::vector<std::string>& notes);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_SHARDS_H_
