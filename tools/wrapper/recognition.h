#ifndef GTEST_PARALLEL_TOOLS_WRAPPER_RECOGNITION_H_
#define GTEST_PARALLEL_TOOLS_WRAPPER_RECOGNITION_H_

#include <string>

#include "absl/status/statusor.h"

namespace gtest_parallel::internal {

// Whether the program is a GoogleTest binary. It goes by the file's bytes,
// since any probe would run a program that is not one.
absl::StatusOr<bool> IsGoogleTestBinary(const std::string& path);

// Whether it is built with a sanitizer that can end it, likewise.
bool HasSanitizer(const std::string& path);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_TOOLS_WRAPPER_RECOGNITION_H_
