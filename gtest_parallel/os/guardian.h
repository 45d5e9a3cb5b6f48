// SIGKILL runs no handler, and a worker in the middle of a test reads no
// socket. So a shell waits on a socket whose other end only this process holds.
// If that closes before the shell is dismissed, the shell kills the process
// groups listed in a file, on Linux also every process that has a marked
// variable, and removes the run's folder.

#ifndef GTEST_PARALLEL_OS_GUARDIAN_H_
#define GTEST_PARALLEL_OS_GUARDIAN_H_

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/temp_folder.h"

namespace gtest_parallel::internal::os {

class Guardian {
 public:
  // `folder` is the run's own temporary folder.
  static absl::StatusOr<Guardian> Open(const std::string& folder);

  // Starts the shell, unless that has been tried. Without it, only SIGKILL
  // leaves anything behind. `signal` is what it will send.
  void Start(const char* signal = "KILL");
  // Has the shell end. That is waited for only when this object goes.
  void Dismiss() const {
    if (shell_) Signal(shell_->family(), GroupSignal::kKill);
  }

  void Watch(const Family& family);
  void Forget(const Family& family);
  // This finds what is not listed: a process that has only just started, or has
  // left its group. `token` is random letters, digits and dashes in the value.
  void Mark(const std::string& variable, const std::string& token);

 private:
  Guardian(std::string folder, Descriptor list)
      : folder_(std::move(folder)), list_(std::move(list)) {}

  void Replace(pid_t old_process, const Family& family);

  std::string folder_;  // Until Start.
  Descriptor lifeline_;
  Descriptor list_;
  std::string unsent_marks_;
  std::vector<pid_t> processes_;  // As the file's lines; 0 is a blank one.
  std::optional<Process> shell_;  // Last, so that it goes before the lifeline.
};

// One command outside a run, such as a build, with a scratch folder. However we
// die, the folder goes, and the command ends with what it has started.
class GuardedCommand {
 public:
  static absl::StatusOr<GuardedCommand> Open();

  const std::string& folder() const { return folder_.path(); }
  // Once. The process lasts as long as this object.
  absl::StatusOr<const Process*> Start(Command command);

 private:
  GuardedCommand(Guardian guardian, TempFolder folder)
      : guardian_(std::move(guardian)), folder_(std::move(folder)) {}

  Guardian guardian_;
  TempFolder folder_;  // It goes while it is still guarded.
  std::optional<Process> process_;
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_GUARDIAN_H_
