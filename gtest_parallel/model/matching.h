// Compares what two processes of one binary have collected. A test's identity
// is its name: neither its place nor its printed parameter, which may hold a
// pointer.

#ifndef GTEST_PARALLEL_MODEL_MATCHING_H_
#define GTEST_PARALLEL_MODEL_MATCHING_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/catalog.h"

namespace gtest_parallel::internal {

struct Matching {
  // For each of the coordinator's suites and tests, the worker's.
  std::vector<SuiteId> suites;
  std::vector<TestId> tests;
  // The coordinator's suites whose parameters the worker gives to other names.
  std::vector<SuiteId> shifted_suites;
};

// Each catalog has one binary. The error shows the first names that differ.
absl::StatusOr<Matching> Match(const Catalog& coordinator,
                               const Catalog& worker);

// A printed parameter, less the addresses in it.
std::string WithoutPointers(absl::string_view printed);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_MATCHING_H_
