// Whose a frame is.

#ifndef GTEST_PARALLEL_STACKS_OWNERS_H_
#define GTEST_PARALLEL_STACKS_OWNERS_H_

#include <string>

#include "gtest_parallel/model/stack.h"

namespace gtest_parallel::internal {

// Whether the file is the C or C++ library, or the one that we preload.
bool IsSystemModule(const std::string& module);

// Whether it is none of theirs, nor GoogleTest's or ours.
bool IsUsers(const Frame& frame);

// Whether it, and all that called it, only leads up to a test.
bool IsBelowTests(const Frame& frame);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_STACKS_OWNERS_H_
