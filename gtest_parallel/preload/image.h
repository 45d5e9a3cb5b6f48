#ifndef GTEST_PARALLEL_PRELOAD_IMAGE_H_
#define GTEST_PARALLEL_PRELOAD_IMAGE_H_

#include <string>

namespace gtest_parallel::internal::preload {

// The bytes of the library that preload.cc makes. The build defines this.
std::string Image();

}  // namespace gtest_parallel::internal::preload

#endif  // GTEST_PARALLEL_PRELOAD_IMAGE_H_
