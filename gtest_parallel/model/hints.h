#ifndef GTEST_PARALLEL_MODEL_HINTS_H_
#define GTEST_PARALLEL_MODEL_HINTS_H_

#include <optional>
#include <vector>

#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

// What earlier runs say about this one's tests. It changes the order and the
// size of leases, never a verdict. Each vector is empty where nothing is known.
struct Hints {
  std::vector<std::optional<Duration>> durations;        // By TestId.
  std::vector<bool> failed;                              // By TestId.
  std::vector<std::optional<Duration>> suite_overheads;  // By SuiteId.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_HINTS_H_
