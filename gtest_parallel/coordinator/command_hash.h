#ifndef GTEST_PARALLEL_COORDINATOR_COMMAND_HASH_H_
#define GTEST_PARALLEL_COORDINATOR_COMMAND_HASH_H_

#include <string>

#include "gtest_parallel/coordinator/job.h"

namespace gtest_parallel::internal {

// Of all that can bear on the verdicts of a target, or of its `entry`, but for
// the filter, files and variables.
std::string HashOfCommand(const Job& job, const Target& target,
                          const Entry* entry);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_COMMAND_HASH_H_
