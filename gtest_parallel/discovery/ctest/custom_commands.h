#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_CUSTOM_COMMANDS_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_CUSTOM_COMMANDS_H_

#include "absl/status/status.h"
#include "gtest_parallel/discovery/ctest/build_tree.h"

namespace gtest_parallel::internal {

// These run the commands of CTEST_CUSTOM_PRE_TEST and CTEST_CUSTOM_POST_TEST as
// CTest does: in the tree's folder, with no shell, up to the first that fails.
// CTest reads the tree's entries only after the first kind.
absl::Status RunPreTestCommands(const BuildTree& tree);
absl::Status RunPostTestCommands(const BuildTree& tree);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_CUSTOM_COMMANDS_H_
