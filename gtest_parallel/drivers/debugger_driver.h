#ifndef GTEST_PARALLEL_DRIVERS_DEBUGGER_DRIVER_H_
#define GTEST_PARALLEL_DRIVERS_DEBUGGER_DRIVER_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/drivers/driver.h"
#include "gtest_parallel/os/process.h"

namespace gtest_parallel::internal {

// One start of a binary under a debugger.
struct Debugging {
  BinaryId binary = 0;
  std::vector<std::string> debugger;  // From its program's whole path.
  const Entry* entry = nullptr;       // If its command is what starts.
  std::vector<std::string> flags;     // A filter among them beats the entry's.
  // Is told the command, before that starts.
  std::function<void(const os::Command&)> announce;
  // How the debugger has ended, or why it has not started.
  absl::StatusOr<os::WaitStatus> end = absl::CancelledError();
};

// It starts that binary in the foreground, and tells the core that its lease of
// one test has passed. It leaves any other binary to `others`.
std::shared_ptr<Driver> MakeDebuggerDriver(Debugging& debugging,
                                           std::shared_ptr<Driver> others);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_DEBUGGER_DRIVER_H_
