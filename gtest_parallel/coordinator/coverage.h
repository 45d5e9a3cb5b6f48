// A program that Clang has built for coverage empties its profile as it starts,
// and adds to it as it exits. So its processes would undo each other's counts.
// We have them merge those in the run's folder instead, and in the end put them
// where one process would have.

#ifndef GTEST_PARALLEL_COORDINATOR_COVERAGE_H_
#define GTEST_PARALLEL_COORDINATOR_COVERAGE_H_

#include <optional>
#include <string>

#include "gtest_parallel/os/environment.h"

namespace gtest_parallel::internal {

class Coverage {
 public:
  // Make it before any program is started, and let it go after all have ended.
  // With `is_own`, the program is this one, which has started already.
  explicit Coverage(const os::Variables& variables, bool is_own = false);
  Coverage(const Coverage&) = delete;
  Coverage& operator=(const Coverage&) = delete;
  ~Coverage();

  // What the processes of a program that has been listed are to be given. That
  // is nothing unless a listing, or our own start, has written the profile.
  os::Variables Variables(const std::string& run_folder);

 private:
  std::string profile_;
  std::optional<std::string> first_identity_;
  std::string folder_;  // Of the merged counts; empty if there are none.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_COVERAGE_H_
