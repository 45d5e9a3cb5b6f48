// The settings that hold for a test once flags and rules are combined.

#ifndef GTEST_PARALLEL_MODEL_POLICY_H_
#define GTEST_PARALLEL_MODEL_POLICY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/rule.h"
#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

struct Policy {
  Duration timeout = kNever;  // With --parallel_timeout_scale applied.
  // Completes "timed out after …": "10s, from db_test.cc:12;
  // --parallel_timeout=60s is overridden".
  std::string timeout_explained;
  int reruns = 0;
  bool serial = false;
  std::vector<std::string> locks;  // Sorted, each once.
  int cpus = 1;
  // Tests of one binary with the same value share a process, in order.
  std::optional<uint32_t> together;
  Isolation isolation = Isolation::kWorker;
  bool xfail = false;
  std::string xfail_source;
};

// Tests that match the same rules share one Policy.
struct Policies {
  std::vector<Policy> distinct = {Policy()};
  std::vector<uint32_t> by_test;  // Empty if distinct[0] holds for all.

  const Policy& For(TestId test) const {
    return distinct[by_test.empty() ? 0 : by_test[test]];
  }
};

// What earlier runs say about this one's tests. It changes the order and the
// size of leases, never a verdict. Each vector is empty where nothing is known.
struct Hints {
  std::vector<std::optional<Duration>> durations;        // By TestId.
  std::vector<bool> failed;                              // By TestId.
  std::vector<std::optional<Duration>> suite_overheads;  // By SuiteId.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_POLICY_H_
