#ifndef GTEST_PARALLEL_PROGRAMS_ARGUMENTS_H_
#define GTEST_PARALLEL_PROGRAMS_ARGUMENTS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/discovery/ctest/options.h"

namespace gtest_parallel::internal {

// gtest_parallel_run's command line, sorted by whom each argument is for.
struct WrapperArguments {
  std::vector<std::string> flags;  // Ours and GoogleTest's.
  std::vector<CtestFlag> ctest_flags;
  std::vector<std::string> binaries;  // Or one build tree.
  std::vector<std::string> for_binaries;
  // The first binary and what follows it, less our own flags: the command that
  // would have run without us.
  std::vector<std::string> unwrapped;
  bool wants_help = false;
  bool wants_version = false;
  bool is_as_ctest = false;  // We have been started as gtest_parallel_ctest.
};

// Under Bazel only the first word that is no flag
// names a binary.
absl::StatusOr<WrapperArguments> SortArguments(int argc,
                                               const char* const* argv,
                                               bool under_bazel);

// For gtest_parallel_ctest. It fails if the command is one for CTest itself.
absl::StatusOr<WrapperArguments> SortCtestArguments(int argc,
                                                    const char* const* argv);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROGRAMS_ARGUMENTS_H_
