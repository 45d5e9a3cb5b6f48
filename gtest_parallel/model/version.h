#ifndef GTEST_PARALLEL_MODEL_VERSION_H_
#define GTEST_PARALLEL_MODEL_VERSION_H_

#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

// CMake reads it from here. MODULE.bazel must repeat it.
inline constexpr absl::string_view kVersion = "0.2.0";

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_VERSION_H_
