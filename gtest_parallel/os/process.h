#ifndef GTEST_PARALLEL_OS_PROCESS_H_
#define GTEST_PARALLEL_OS_PROCESS_H_

#include <sys/types.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::os {

struct Command {
  std::string program;                 // Looked up in PATH if it has no slash.
  std::vector<std::string> arguments;  // From argv[0].
  Variables variables;
  std::string folder;          // Empty: ours.
  int input = -1;              // For stdin; -1 is /dev/null.
  int output = -1;             // For stdout and stderr; -1 is /dev/null.
  std::vector<int> inherited;  // Open in the child, under the same numbers.
};

struct WaitStatus {
  int signal = 0;  // The signal that killed it, or 0.
  int code = -1;   // Its exit status, or -1.
};

// A child of ours that leads a process group of its own. It is reaped only when
// this object goes, so until then its id cannot come to name another process.
class Process {
 public:
  // Starts it with no signal blocked, caught or ignored.
  static absl::StatusOr<Process> Spawn(const Command& command);
  // Forks. The child gets no Process. Linux only.
  static absl::StatusOr<std::optional<Process>> Fork();

  Process(Process&& other) noexcept : id_(std::exchange(other.id_, 0)) {}
  Process& operator=(Process&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  // Kills all that is left of the group.
  ~Process();

  pid_t id() const { return id_; }
  // How it ended, if it has.
  std::optional<WaitStatus> Ended() const;
  // Waits until it has ended.
  WaitStatus Await() const;
  // In a forked child: forgets the parent's process without touching it.
  void Disown() { id_ = 0; }

 private:
  explicit Process(pid_t id) : id_(id) {}

  std::optional<WaitStatus> Wait(int options) const;

  pid_t id_;
};

enum class GroupSignal { kTerminate, kKill, kStop, kContinue };
void SignalGroup(pid_t leader, GroupSignal signal);

pid_t OwnProcessId();

// Ends this process at once: no destructors, no exit handlers.
[[noreturn]] void ExitNow(int status);

// Has exit() call `handler`, with its status where the system tells it. Once.
void CallAtExit(void (*handler)(std::optional<int> status));

// Becomes `arguments[0]`, with nothing else changed. Returns only on failure.
absl::Status Exec(const std::vector<std::string>& arguments);

// The path of the program that `name` would run, or why it cannot run.
absl::StatusOr<std::string> FindProgram(const std::string& name);

// The program of this process. On Linux it stays the running image even after
// the file has been rebuilt or deleted.
class OwnImage {
 public:
  // `name` is argv[0], and `folder` the one that the process started in.
  OwnImage(const std::string& name, const std::string& folder);

  const std::string& path() const { return path_; }
  // Whether path() stays the running image.
  bool is_held() const { return file_.is_open(); }

 private:
  Descriptor file_;
  std::string path_;
};

// Sets the name that ps and top show, which exec of an OwnImage loses.
void SetProcessName(const std::string& name);

// Takes over a descriptor that the parent passed, and keeps it from children.
Descriptor Adopt(int descriptor);

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_PROCESS_H_
