// Decides whether the reports of shards are one whole run.

#ifndef GTEST_PARALLEL_REPORT_SHARD_CHECKS_H_
#define GTEST_PARALLEL_REPORT_SHARD_CHECKS_H_

#include <string>
#include <vector>

#include "gtest_parallel/report/merge.h"

namespace gtest_parallel::internal {

// Leaves in `shards` those that can be joined, by index, with counts that
// reconcile: what a report counts but does not list becomes lost. Returns a
// message for each thing that is wrong.
std::vector<std::string> CheckShards(std::vector<ShardReport>& shards);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_SHARD_CHECKS_H_
