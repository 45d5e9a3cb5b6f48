// SIGKILL runs no handler, and a worker in the middle of a test reads no
// socket. So a shell waits on a socket whose other end only this process holds.
// If that closes before the shell is dismissed, the shell kills the process
// groups listed in a file, and removes the run's folder.

#ifndef GTEST_PARALLEL_OS_GUARDIAN_H_
#define GTEST_PARALLEL_OS_GUARDIAN_H_

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/process.h"

namespace gtest_parallel::internal::os {

class Guardian {
 public:
  // `folder` is the run's own temporary folder.
  static absl::StatusOr<Guardian> Open(const std::string& folder);

  // Starts the shell, unless that has been tried. Without it, only SIGKILL
  // leaves anything behind.
  void Start();
  // Has the shell end. That is waited for only when this object goes.
  void Dismiss() const {
    if (shell_) Signal(shell_->family(), GroupSignal::kKill);
  }

  void Watch(const Family& family);
  void Forget(const Family& family);

 private:
  Guardian(std::string folder, Descriptor list)
      : folder_(std::move(folder)), list_(std::move(list)) {}

  void Replace(pid_t old_group, const Family& family);

  std::string folder_;  // Until Start.
  Descriptor lifeline_;
  Descriptor list_;
  std::vector<pid_t> groups_;     // As the file's lines; 0 is a blank one.
  std::optional<Process> shell_;  // Last, so that it goes before the lifeline.
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_GUARDIAN_H_
