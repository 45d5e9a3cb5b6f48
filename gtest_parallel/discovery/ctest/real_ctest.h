#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_REAL_CTEST_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_REAL_CTEST_H_

#include <string>

#include "absl/status/statusor.h"

namespace gtest_parallel::internal {

// Whether we are to behave as CTest does, when started under this name.
bool IsNameOfCtest(const std::string& path);

// The path, from the root, of the first ctest on PATH that is not ours. If
// there is none, it is the one that the tree in or above `folder` was made
// with.
absl::StatusOr<std::string> FindRealCtest(const std::string& folder);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_REAL_CTEST_H_
