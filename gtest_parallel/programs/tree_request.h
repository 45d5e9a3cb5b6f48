// What gtest_parallel_run makes of a build tree, before it runs anything.

#ifndef GTEST_PARALLEL_PROGRAMS_TREE_REQUEST_H_
#define GTEST_PARALLEL_PROGRAMS_TREE_REQUEST_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/coordinator/listing.h"
#include "gtest_parallel/coordinator/planning.h"
#include "gtest_parallel/discovery/ctest/build_tree.h"
#include "gtest_parallel/discovery/ctest/options.h"
#include "gtest_parallel/discovery/ctest/selection.h"
#include "gtest_parallel/programs/arguments.h"

namespace gtest_parallel::internal {

// A build tree, and what is wanted of it.
struct TreeRequest {
  BuildTree tree;
  CtestOptions options;
  VariableChanges preset;
  Entries entries;
  std::vector<Choice> choices;
  std::vector<std::string> gtest_flags = {};  // For each GoogleTest binary.
  bool is_as_ctest = false;
  std::vector<std::string> warnings = {};
};

// The tree that the command line names. A preset's variables become this
// process's.
absl::StatusOr<TreeRequest> RequestTree(const WrapperArguments& sorted);

// What reports and rerun commands must know of the tree, once it has its
// entries.
void AddTreeSettings(const TreeRequest& request,
                     const std::vector<std::string>& arguments,
                     Settings& settings);

// Gives it its entries, each with the `typed` arguments too, and chooses among
// them.
absl::Status ReadEntries(const std::vector<std::string>& typed,
                         TreeRequest& request);

// Leaves out the entries that have not failed by our history. Returns a line
// for the user if that is none or all of them.
std::string KeepOnlyFailedEntries(const Settings& settings,
                                  TreeRequest& request);

// For --parallel_watch: the files whose change calls for another run.
std::vector<std::string> FilesToWatch(const TreeRequest& request);

// The source tree's gtest_parallel.flags, and then what CTest's flags come to.
absl::StatusOr<std::vector<PlacedFlag>> DefaultFlags(
    const TreeRequest& request);

// For -N and --print-labels.
absl::StatusOr<std::string> ShowEntries(const TreeRequest& request);
// For --gtest_list_tests: GoogleTest's form, with each test's entry.
std::string ShowTests(const Catalog& catalog);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROGRAMS_TREE_REQUEST_H_
