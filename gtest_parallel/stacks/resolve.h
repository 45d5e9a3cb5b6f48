#ifndef GTEST_PARALLEL_STACKS_RESOLVE_H_
#define GTEST_PARALLEL_STACKS_RESOLVE_H_

#include <string>
#include <vector>

#include "gtest_parallel/model/stack.h"
#include "gtest_parallel/stacks/symboliser.h"

namespace gtest_parallel::internal {

// Rewrites each stack that os/stack_writer.h has put in `output` for a reader,
// and returns them. A module's relative path is from `folder`.
std::vector<Stack> ResolveStacks(std::string& output, const std::string& folder,
                                 Symboliser& symboliser);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_STACKS_RESOLVE_H_
