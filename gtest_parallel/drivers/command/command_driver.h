#ifndef GTEST_PARALLEL_DRIVERS_COMMAND_COMMAND_DRIVER_H_
#define GTEST_PARALLEL_DRIVERS_COMMAND_COMMAND_DRIVER_H_

#include <functional>
#include <memory>
#include <string>

#include "gtest_parallel/drivers/driver.h"

namespace gtest_parallel::internal {

// For one who wants entries' own processes as CTest would see them.
struct EntryListener {
  struct Ended {
    ProcessId process = 0;
    ExitStatus exit;
    Duration elapsed{};
    std::string output;  // All that it printed.
  };
  // If set, it is told of each. One that no attempt comes to name has only
  // checked a fork.
  std::function<void(const Entry&, Ended)> ended;
  bool echoes_all = false;  // GoogleTest's own lines too.
};

// For a program that is not a GoogleTest binary. All of it is one test, which
// passes if it exits with status 0.
std::shared_ptr<Driver> MakeCommandDriver(EntryListener listener = {});

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_COMMAND_COMMAND_DRIVER_H_
