// Compares what two processes of one binary have collected. A test's identity
// is its name: neither its place nor its printed parameter, which may hold a
// pointer.

#ifndef GTEST_PARALLEL_MODEL_MATCHING_H_
#define GTEST_PARALLEL_MODEL_MATCHING_H_

#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/model/catalog.h"

namespace gtest_parallel::internal {

struct Matching {
  // For each of the coordinator's suites and tests, the worker's.
  std::vector<SuiteId> suites;
  std::vector<TestId> tests;
  // The coordinator's suites whose parameters the worker may give to other
  // names.
  std::vector<SuiteId> shifted_suites;
};

// Each catalog has one binary. The error shows the first names that differ.
absl::StatusOr<Matching> Match(const Catalog& coordinator,
                               const Catalog& worker);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_MATCHING_H_
