#ifndef GTEST_PARALLEL_OS_SIGNALS_H_
#define GTEST_PARALLEL_OS_SIGNALS_H_

#include <chrono>
#include <csignal>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::os {

// The signals that came since they were last taken.
struct Signals {
  bool child_ended = false;
  bool status_wanted = false;   // SIGQUIT.
  bool suspend_wanted = false;  // SIGTSTP.
  int end_wanted = 0;           // SIGINT, SIGTERM or SIGHUP.
};

// While it lives, signals only wake Wait(), and a broken pipe is an error, not
// a death. A signal that was ignored, as under nohup, stays so. One at a time.
class SignalWatch {
 public:
  static absl::StatusOr<std::unique_ptr<SignalWatch>> Start();
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

  // Waits for a signal, for one of `descriptors` to be readable, or for
  // `timeout`. Leaves in `descriptors` the readable ones, and -1 for the
  // others.
  Signals Wait(std::vector<int>& descriptors, std::chrono::nanoseconds timeout);

 private:
  friend class BlockedSignals;

  SignalWatch(Descriptor reader, Descriptor writer);

  Descriptor reader_;
  Descriptor writer_;
  std::vector<std::pair<int, struct sigaction>> replaced_;
  sigset_t old_mask_ = {};
};

// Blocks all signals while it lives, so that no handler runs in a new child.
class BlockedSignals {
 public:
  BlockedSignals();
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals();

  // In a child that has left our group, and is about to exec: drops what was
  // sent to that group meanwhile, undoes any SignalWatch, and blocks nothing.
  static void HandOverToProgram();

 private:
  sigset_t old_mask_ = {};
};

// While it lives, Ctrl-C and Ctrl-\ do nothing to this process: they are meant
// for a child that shares the terminal.
class UnheededInterrupts {
 public:
  UnheededInterrupts();
  UnheededInterrupts(const UnheededInterrupts&) = delete;
  UnheededInterrupts& operator=(const UnheededInterrupts&) = delete;
  ~UnheededInterrupts();

 private:
  struct sigaction interrupt_ = {};
  struct sigaction quit_ = {};
};

// The first signal that asked this process to end, or 0.
int EndSignal();
inline bool EndWasRequested() { return EndSignal() != 0; }

// Has the run end as if SIGPIPE had asked it to.
void EndForBrokenPipe();

// Stops this process as the last Ctrl-Z would have, and returns once it is
// continued. That may have happened already: a shell waits only for its own
// child to stop, and then continues the whole group.
void SuspendSelf();

[[noreturn]] void DieBySignal(int signal);

// "SIGSEGV".
std::string SignalName(int signal);

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_SIGNALS_H_
