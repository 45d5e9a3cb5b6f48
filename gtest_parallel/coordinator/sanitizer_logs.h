// Under log_path=STEM a sanitizer writes its reports to STEM.PID, where the
// process's output does not show them.

#ifndef GTEST_PARALLEL_COORDINATOR_SANITIZER_LOGS_H_
#define GTEST_PARALLEL_COORDINATOR_SANITIZER_LOGS_H_

#include <sys/types.h>

#include <string>
#include <vector>

#include "gtest_parallel/os/environment.h"

namespace gtest_parallel::internal {

// The stems that the variables name, for a process that starts in `folder`.
std::vector<std::string> SanitizerLogStems(const os::Variables& variables,
                                           const std::string& folder);

// What the process has written there.
std::string SanitizerLogOf(const std::string& stem, pid_t process);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_SANITIZER_LOGS_H_
