// From the findings of a listing to the catalog of a run.

#ifndef GTEST_PARALLEL_COORDINATOR_COLLECTION_H_
#define GTEST_PARALLEL_COORDINATOR_COLLECTION_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/coordinator/listing.h"

namespace gtest_parallel::internal {

// Gives the job's catalog a binary for each target, and the tests of those that
// need no listing or are awaited. The rest are collected during the run. An
// error is one of bad input.
absl::Status CollectTargets(Listing& listing, Job& job,
                            const std::function<bool(BinaryId)>& is_awaited);
// The same for named binaries. The filter and the shard apply to each as under
// GoogleTest. It awaits all, unless there are more than workers.
absl::Status CollectNamedTargets(Listing& listing, Job& job);

// Puts a target that has been listed in the catalog. It adds to the job's
// errors, and gives the target its annotations. After bad input it has no
// tests.
absl::Status CollectTarget(Listing& listing, BinaryId id, Job& job,
                           Catalog& catalog);

// Among one binary's tests, as GoogleTest would.
void SelectTests(Catalog& catalog, const std::string& gtest_filter,
                 bool runs_disabled, Shard shard);

// The finding's error, as the run records it.
RunError ErrorOf(const Finding& finding, const Target& target);

// Once all are in `catalog`: adds the errors that flags make of an empty run.
void FailIfNothingRuns(const Catalog& catalog, Job& job);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_COLLECTION_H_
