#ifndef GTEST_PARALLEL_OS_PROCESS_H_
#define GTEST_PARALLEL_OS_PROCESS_H_

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/observer.h"

namespace gtest_parallel::internal::os {

class PrivateNetwork;

struct Command {
  // If set, this is what runs, from its path, with `program` as an argument.
  std::vector<std::string> launcher;
  std::string program;                 // A path.
  std::vector<std::string> arguments;  // From argv[0].
  Variables variables;
  std::string folder;          // Empty: ours.
  int input = -1;              // For stdin; -1 is /dev/null.
  int output = -1;             // For stdout and stderr; -1 is /dev/null.
  std::vector<int> inherited;  // Open in the child, under the same numbers.
  // Then it leads no group, so that it may start one, and has an OwnTerminal if
  // we have a terminal. Otherwise it has none.
  bool runs_tests = false;
  bool fills_low_descriptors = false;  // See high_descriptors.h.
  // As execvp() does: a file that is no program is given to the shell.
  bool may_be_script = false;
  // Then it has our group, terminal and standard streams, as a shell's child.
  bool in_foreground = false;
  PrivateNetwork* network = nullptr;  // Null: ours.
  std::vector<int> cpus;  // The only ones that it may run on. Empty: ours.
  Observing observing;
};

struct WaitStatus {
  int signal = 0;  // The signal that killed it, or 0.
  int code = -1;   // Its exit status, or -1.
};

// A process, and the process group that it started in. 0 is none.
struct Family {
  pid_t process = 0;
  pid_t group = 0;
};

// A child of ours, in a process group of its own. It is reaped only when this
// object goes, so until then its ids cannot come to name other processes.
class Process {
 public:
  // It blocks no signal, and ignores those that this process did before any
  // SignalWatch, but for SIGCHLD.
  static absl::StatusOr<Process> Spawn(const Command& command);
  // Takes charge of a process that has become our child, or whose tender has.
  static Process Adopted(Family family, bool is_tended) {
    return {{is_tended ? family.group : family.process, family.group},
            family.process};
  }

  // Whether some Process will reap that id.
  static bool IsHeld(pid_t id);

  Process(Process&& other) noexcept
      : child_(other.child_), family_(std::exchange(other.family_, {})) {}
  Process& operator=(Process&& other) noexcept {
    std::swap(child_, other.child_);
    std::swap(family_, other.family_);
    return *this;
  }
  // Kills all that is left of the group.
  ~Process();

  const Family& family() const { return family_; }
  // How it ended, if it has.
  std::optional<WaitStatus> Ended() const;
  // Waits until it has ended.
  WaitStatus Await() const;
  // Once it has ended: lets go of it, and spares the rest of its group.
  void Reap();

 private:
  // If there is a `grandchild`, what was started only tends its terminal.
  Process(Family started, pid_t grandchild);

  std::optional<WaitStatus> Wait(int options) const;

  pid_t child_;
  Family family_;
};

enum class GroupSignal { kTerminate, kKill, kStop, kContinue };
void Signal(const Family& family, GroupSignal signal);

// To that process alone. `name` reads "SIGINT".
void SignalByName(pid_t process, const std::string& name);

pid_t OwnProcessId();

// Tells the process that made it from its forks; on Linux without a system
// call.
class Ownership {
 public:
  Ownership();
  bool IsInFork() const {
    return mark_ == nullptr ? OwnProcessId() != owner_ : *mark_ == 0;
  }

 private:
  const pid_t owner_ = OwnProcessId();
  volatile char* mark_ = nullptr;  // In a page that a fork gets zeroed.
};

// Ends this process at once: no destructors, no exit handlers.
[[noreturn]] void ExitNow(int status);

// Has exit() call `handler`, with its status where the system tells it. Once.
void CallAtExit(void (*handler)(std::optional<int> status));

// What the command prints, if it exits with 0 in time.
std::optional<std::string> OutputOf(Command command,
                                    std::chrono::milliseconds limit);

// The program arguments[0], with our variables.
Command CommandOf(std::vector<std::string> arguments);

// Becomes `arguments[0]`, with nothing else changed. Returns only on failure.
absl::Status Exec(const std::vector<std::string>& arguments);

// Sets the name that ps and top show, which exec of an OwnImage loses.
void SetProcessName(const std::string& name);

// Takes over a descriptor that the parent passed, and keeps it from children.
Descriptor Adopt(int descriptor);

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_PROCESS_H_
