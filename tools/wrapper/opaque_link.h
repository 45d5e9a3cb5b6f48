#ifndef GTEST_PARALLEL_TOOLS_WRAPPER_OPAQUE_LINK_H_
#define GTEST_PARALLEL_TOOLS_WRAPPER_OPAQUE_LINK_H_

#include <memory>

#include "gtest_parallel/coordinator/link.h"

namespace gtest_parallel::internal {

// For a program that is not a GoogleTest binary. All of it is one test, which
// passes if it exits with status 0.
std::unique_ptr<Link> OpenOpaqueLink(LinkSetup setup);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_TOOLS_WRAPPER_OPAQUE_LINK_H_
