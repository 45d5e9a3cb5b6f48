// Shares work out among shards.

#ifndef GTEST_PARALLEL_SCHEDULE_PACKING_H_
#define GTEST_PARALLEL_SCHEDULE_PACKING_H_

#include <cstdint>
#include <vector>

namespace gtest_parallel::internal {

// In microseconds. A shard pays once for each suite and binary of its pieces.
struct Workload {
  struct Suite {
    uint32_t binary = 0;
    int64_t overhead = 0;
  };
  struct Piece {
    uint32_t suite = 0;
    int64_t weight = 0;
  };

  std::vector<int64_t> start_ups;  // By binary.
  std::vector<Suite> suites;
  std::vector<Piece> pieces;
};

// Each piece's shard, such that the slowest shard is quick. It uses whole
// numbers alone, and so is the same on every machine.
std::vector<int> Pack(const Workload& workload, int shards);

// How long the slowest shard takes.
int64_t LongestShard(const Workload& workload,
                     const std::vector<int>& shard_of);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SCHEDULE_PACKING_H_
