#ifndef GTEST_PARALLEL_DISCOVERY_INPUTS_H_
#define GTEST_PARALLEL_DISCOVERY_INPUTS_H_

#include <string>
#include <vector>

#include "gtest_parallel/discovery/target.h"

namespace gtest_parallel::internal {

// For a watch: the targets' programs, any that their arguments name, and the
// shared libraries that these load, from the root.
std::vector<std::string> ProgramsOf(const std::vector<Target>& targets);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_INPUTS_H_
