// What gtest_parallel_ctest leaves to CTest itself.

#ifndef GTEST_PARALLEL_PROGRAMS_HAND_OVER_H_
#define GTEST_PARALLEL_PROGRAMS_HAND_OVER_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/programs/arguments.h"
#include "gtest_parallel/programs/tree_request.h"

namespace gtest_parallel::internal {

// An error unless the request is for a run of tests that we can make. It is
// Unimplemented if there is nothing to explain to the user.
absl::Status CheckIsOurs(const WrapperArguments& sorted,
                         const TreeRequest& request);

// Becomes the real ctest, with the command line and the variables that we were
// started with. Returns only on failure.
absl::Status HandOver(const absl::Status& why,
                      std::vector<std::string> arguments,
                      const os::Variables& variables);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROGRAMS_HAND_OVER_H_
