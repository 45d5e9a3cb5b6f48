#ifndef GTEST_PARALLEL_PROGRAMS_TREE_LISTING_H_
#define GTEST_PARALLEL_PROGRAMS_TREE_LISTING_H_

#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/coordinator/listing.h"
#include "gtest_parallel/discovery/ctest/build_tree.h"
#include "gtest_parallel/discovery/ctest/selection.h"

namespace gtest_parallel::internal {

// A build tree, and what is wanted of it.
struct TreeRequest {
  BuildTree tree;
  CtestOptions options;
  VariableChanges preset;
  Entries entries;
  std::vector<Choice> choices;
  std::vector<std::string> gtest_flags = {};  // For each binary that we list.
};

// Fills in the job's targets and catalog. The entries of a group become one
// binary where their tests can be listed; any other is a command.
absl::Status ListTree(const TreeRequest& request, Listing& listing, Job& job);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROGRAMS_TREE_LISTING_H_
