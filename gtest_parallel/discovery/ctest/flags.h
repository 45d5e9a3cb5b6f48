// How CTest's flags are spelt, and which of them we take.

#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_FLAGS_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_FLAGS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/os/environment.h"

namespace gtest_parallel::internal {

// One of CTest's flags, under its shortest name, and what gave it.
struct CtestFlag {
  std::string name;
  std::string value;
  std::string place;  // "--parallel", "CTEST_PARALLEL_LEVEL", "the preset dev".
};

// Reads the flag that starts at words[at], and leaves `at` at its last word.
// Nothing if it is none of CTest's. The error is Unimplemented if the flag asks
// for more than running tests, which only CTest itself does.
absl::StatusOr<std::optional<CtestFlag>> TakeCtestFlag(const char* const* words,
                                                       int count, int& at);

std::vector<CtestFlag> CtestFlagsOf(const os::Variables& variables);

// That error, for what the user has typed.
absl::Status LeftToCtest(const std::string& words);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_FLAGS_H_
