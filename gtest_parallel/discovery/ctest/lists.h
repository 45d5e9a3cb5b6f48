// Files that list entries: a user's, and those that CTest leaves after a run.

#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_LISTS_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_LISTS_H_

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/discovery/ctest/entries.h"

namespace gtest_parallel::internal {

// The entries' names in a file for --tests-from-file or --exclude-from-file.
// `unknown` gets each line that names none, with its place.
absl::StatusOr<std::set<std::string>> ReadEntryNames(
    const std::string& path, const Entries& entries,
    std::vector<std::string>& unknown);

// The folder of CTest's logs in a tree, with a slash at its end.
std::string LogFolderOf(const std::string& tree);

// The places of the entries in the tree's newest LastTestsFailed log, or of all
// if there is no such log. An entry that has been renamed is found by its place
// in `numbers`.
std::set<size_t> ReadFailedEntries(const std::string& tree,
                                   const Entries& entries,
                                   const std::vector<size_t>& numbers);

// While a run lasts, this file has the numbers of the entries that are done.
std::string CheckpointOf(const std::string& tree);
std::set<size_t> ReadCheckpoint(const std::string& tree);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_LISTS_H_
