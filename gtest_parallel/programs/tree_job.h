#ifndef GTEST_PARALLEL_PROGRAMS_TREE_JOB_H_
#define GTEST_PARALLEL_PROGRAMS_TREE_JOB_H_

#include "absl/status/status.h"
#include "gtest_parallel/coordinator/listing.h"
#include "gtest_parallel/coordinator/planning.h"
#include "gtest_parallel/programs/tree_request.h"

namespace gtest_parallel::internal {

// Gives the job the targets and the catalog that the request's entries come to.
// The request must outlive the job.
absl::Status CollectTree(TreeRequest& request, Listing& listing, Job& job,
                         Notes& notes);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROGRAMS_TREE_JOB_H_
