#ifndef GTEST_PARALLEL_DRIVERS_CHILD_H_
#define GTEST_PARALLEL_DRIVERS_CHILD_H_

#include <sys/types.h>

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "gtest_parallel/model/events.h"
#include "gtest_parallel/os/guardian.h"
#include "gtest_parallel/os/process.h"

namespace gtest_parallel::internal {

// A process that the run has asked for. When this object goes, so does its
// whole process group.
class Child {
 public:
  virtual ~Child() = default;

  // Whom to signal.
  virtual os::Family family() const = 0;

  // Exited or NotStarted, once it is over. Its group is killed by then.
  virtual std::optional<Event> End() = 0;
  // Once it is over: what it has started lives on, until the run ends.
  virtual void Spare() {}
};

// `guardian` may be null.
absl::StatusOr<std::unique_ptr<Child>> SpawnChild(const os::Command& command,
                                                  os::Guardian* guardian);

std::unique_ptr<Child> ChildFor(os::Process process, os::Guardian* guardian);

ExitStatus ExitStatusOf(const os::WaitStatus& status);
NotStarted NotStartedFor(const absl::Status& status);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_CHILD_H_
