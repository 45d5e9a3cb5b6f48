#ifndef GTEST_PARALLEL_PROGRAMS_USAGE_H_
#define GTEST_PARALLEL_PROGRAMS_USAGE_H_

#include <string>

namespace gtest_parallel::internal {

// The --help of gtest_parallel_run.
std::string HelpOfRunner();

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROGRAMS_USAGE_H_
