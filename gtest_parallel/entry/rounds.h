// --parallel_build and --parallel_watch. Each run is a new process, which reads
// the flags, the rules and the build tree afresh.

#ifndef GTEST_PARALLEL_ENTRY_ROUNDS_H_
#define GTEST_PARALLEL_ENTRY_ROUNDS_H_

#include <functional>
#include <string>
#include <vector>

#include "gtest_parallel/discovery/target.h"
#include "gtest_parallel/model/settings.h"
#include "gtest_parallel/os/process.h"

namespace gtest_parallel::internal {

struct Project {
  os::Command self;  // As this process was started.
  // A build tree or a binary. CMake's cache is sought from there upwards.
  std::string place;
  std::string configuration;
  // The binaries and what they load, as they are now.
  std::function<std::vector<std::string>()> programs;
};

// The command that has started this process.
os::Command OwnCommand(std::vector<std::string> arguments,
                       const std::string& folder);

inline bool WantsRounds(const Settings& settings) {
  return settings.build || settings.watch;
}

// Returns the exit status, or dies by the signal that ended the watch.
int RunRounds(const Settings& settings, const Project& project);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_ENTRY_ROUNDS_H_
