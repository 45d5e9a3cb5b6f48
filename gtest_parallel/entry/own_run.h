// The linked main as the coordinator, or as the wrapper's informant.

#ifndef GTEST_PARALLEL_ENTRY_OWN_RUN_H_
#define GTEST_PARALLEL_ENTRY_OWN_RUN_H_

#include <string>
#include <vector>

#include "gtest_parallel/entry/command_line.h"

namespace gtest_parallel::internal {

// Collects this binary's tests, and runs them. Returns the exit status.
int CoordinateOwnTests(const CommandLine& command_line, const Bridge& bridge,
                       Hooks& hooks,
                       const std::vector<Annotation>& annotations);

// Writes a Description of this binary for the wrapper. Returns the exit status.
int DescribeOwnTests(const std::string& path, const Bridge& bridge,
                     const Hooks& hooks,
                     const std::vector<Annotation>& annotations);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_ENTRY_OWN_RUN_H_
