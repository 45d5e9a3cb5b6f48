// From the findings of a listing to the catalog of a run.

#ifndef GTEST_PARALLEL_COORDINATOR_COLLECTION_H_
#define GTEST_PARALLEL_COORDINATOR_COLLECTION_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/coordinator/listing.h"

namespace gtest_parallel::internal {

// Fills in the job's catalog and errors, with the filter and the shard applied
// to each binary as GoogleTest would. Where there are more targets than
// workers, it may leave the later ones to be collected during the run. An error
// is one of bad input.
absl::Status CollectTargets(Listing& listing, Job& job);

// The catalog of one target that has been listed. It adds to the job's errors,
// and gives the target its annotations. After bad input it has no tests.
struct Collection {
  Catalog catalog;
  absl::Status status;
};
Collection CollectTarget(Listing& listing, BinaryId id, Job& job);

// Among one binary's tests, as GoogleTest would.
void SelectTests(Catalog& catalog, const std::string& gtest_filter,
                 bool runs_disabled, Shard shard);

// The finding's error, as the run records it.
RunError ErrorOf(const Finding& finding, const Target& target);

// Once all are in `catalog`: adds the errors that flags make of an empty run.
void FailIfNothingRuns(const Catalog& catalog, Job& job);

// All the job's binaries with only their names and paths.
std::vector<Binary> OutlineOf(const Job& job);

// Completes the finding's binary, and gives the target its annotations.
absl::Status CompleteBinary(Finding& finding, const std::string& name,
                            Target& target, const Job& job);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_COLLECTION_H_
