#include "gtest_parallel/os/stack.h"

#include <sys/stat.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "absl/debugging/symbolize.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/os/clock.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/platform.h"

#if GTEST_PARALLEL_LINUX
#include <sys/syscall.h>

// Null unless the program is built with a sanitizer.
extern "C" [[gnu::weak]] void __sanitizer_set_death_callback(void (*)());
extern "C" [[gnu::weak]] const char* __sanitizer_get_report_path();
#endif

namespace gtest_parallel::internal::os {
namespace {

// Ignored by default, so harmless to a process that is not listening yet.
constexpr int kStackRequest = SIGURG;
constexpr size_t kMostFrames = 64;
constexpr std::chrono::milliseconds kPause(2);

int stack_file = -1;
pid_t owner = 0;
const char* boundary_name = nullptr;
std::atomic_flag writing = ATOMIC_FLAG_INIT;
std::atomic<int> threads_answering{0};
std::atomic<bool> terminating{false};
std::array<char, size_t{1} << 18U> handler_stack;

void Write(const char* text) {
  [[maybe_unused]] const ssize_t written =
      write(stack_file, text, std::strlen(text));
}

void WriteNumber(uintptr_t number, int base) {
  std::array<char, 24> digits = {};
  std::to_chars(digits.data(), &digits.back(), number, base);
  Write(digits.data());
}

struct Frames {
  std::array<uintptr_t, kMostFrames> addresses = {};
  size_t count = 0;
  bool past_handler = false;
};

// The unwinder's tables work without frame pointers, which optimised code
// lacks.
_Unwind_Reason_Code NoteFrame(_Unwind_Context* context, void* data) {
  Frames& frames = *static_cast<Frames*>(data);
  int interrupted = 0;
  const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
  if (interrupted != 0 && !frames.past_handler) {
    frames.past_handler = true;
    frames.count = 0;
  }
  // A return address may lie past the end of the function that made the call.
  if (address != 0)
    frames.addresses[frames.count++] = address - (interrupted != 0 ? 0 : 1);
  return frames.count == kMostFrames ? _URC_END_OF_STACK : _URC_NO_REASON;
}

void WriteOwnStack(const char* heading) {
  // Bounded: the thread that holds the turn may itself have crashed.
  for (int tries = 0; writing.test_and_set() && tries < 1000; ++tries)
    Nap(kPause);
  Write(heading);
#if GTEST_PARALLEL_LINUX
  const auto thread = static_cast<pid_t>(syscall(SYS_gettid));
  Write(thread == owner ? " of the main thread " : " of thread ");
  WriteNumber(static_cast<uintptr_t>(thread), 10);
#endif
  Write(":\n");
  Frames frames;
  _Unwind_Backtrace(NoteFrame, &frames);
  std::array<char, 1024> name = {};
  for (size_t i = 0; i < frames.count; ++i) {
    const auto* const address = reinterpret_cast<const void*>(
        frames.addresses[i]);  // NOLINT(performance-no-int-to-ptr)
    const bool named =
        absl::Symbolize(address, name.data(), static_cast<int>(name.size()));
    if (named && i > 0 && absl::StartsWith(name.data(), boundary_name)) break;
    Write("    @ 0x");
    WriteNumber(frames.addresses[i], 16);
    Write("  ");
    Write(named ? name.data() : "(unknown)");
    Write("\n");
  }
  writing.clear();
}

// GoogleTest's CaptureStderr() sends it to a file, which would now be lost with
// whatever explains this death.
void WriteCapturedStderr() {
  struct stat errors = {};
  struct stat ours = {};
  if (fstat(STDERR_FILENO, &errors) != 0 || fstat(stack_file, &ours) != 0 ||
      errors.st_ino == ours.st_ino || !S_ISREG(errors.st_mode))
    return;
  constexpr off_t kMostBytes = 65536;
  std::array<char, 512> piece = {};
  const char* heading = "\n*** Captured from stderr:\n";
  for (off_t at = std::max<off_t>(errors.st_size - kMostBytes, 0);;) {
    const ssize_t count = pread(STDERR_FILENO, piece.data(), piece.size(), at);
    if (count <= 0) return;
    Write(std::exchange(heading, ""));
    if (write(stack_file, piece.data(), static_cast<size_t>(count)) < 0) return;
    at += count;
  }
}

#if GTEST_PARALLEL_LINUX
const char* (*report_path)() = nullptr;

void OnSanitizerDeath() {
  if (getpid() != owner) return;
  WriteCapturedStderr();
  // Its options may be built in, where the coordinator cannot see them.
  const char* const path = report_path == nullptr ? nullptr : report_path();
  if (path == nullptr || *path == '\0') return;
  Write("\nSUMMARY: Sanitizer: it has ended this process; see ");
  Write(path);
  Write("\n");
}

// Before the program's own initialisers, so that a callback of theirs wins.
[[gnu::constructor(101)]] void WatchSanitizer() {
  if (__sanitizer_set_death_callback == nullptr) return;
  __sanitizer_set_death_callback(OnSanitizerDeath);
  report_path = __sanitizer_get_report_path;
}
#endif

void OnFatalSignal(int signal) {
  // Not by SA_RESETHAND, which POSIX lets a system ignore for SIGILL and
  // SIGTRAP, as macOS does.
  std::signal(signal, SIG_DFL);
  if (getpid() == owner) {
    WriteCapturedStderr();
    WriteOwnStack("\n*** Crashed; stack");
  }
  // It strikes as this handler returns.
  raise(signal);
}

bool TerminationCame() {
  sigset_t pending;
  if (sigpending(&pending) == 0 && sigismember(&pending, SIGTERM) == 1)
    terminating = true;
  return terminating;
}

void OnStackRequest(int /*signal*/, siginfo_t* request, void* /*context*/) {
  // The kernel sends this signal too, for a socket's urgent data.
  if (getpid() != owner || request->si_pid == 0) return;
  const int saved = errno;
  ++threads_answering;
  WriteOwnStack("\n*** Stack");
  --threads_answering;
  // Hold still: this signal has cut short any sleep that the test hung in, and
  // a thread that went on could take the SIGTERM before the last stack is out.
  for (int tries = 0;
       (threads_answering > 0 || !TerminationCame()) && tries < 1000; ++tries)
    Nap(kPause);
  errno = saved;
}

void HandleIfFree(int signal, const struct sigaction& action) {
  struct sigaction old = {};
  if (sigaction(signal, nullptr, &old) == 0 && old.sa_handler == SIG_DFL)
    sigaction(signal, &action, nullptr);
}

}  // namespace

void WriteStacksTo(int descriptor, const char* boundary) {
  stack_file = descriptor;
  owner = getpid();
  boundary_name = boundary;

  stack_t stack = {};
  if (sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) != 0) {
    stack.ss_sp = handler_stack.data();
    stack.ss_size = handler_stack.size();
    stack.ss_flags = 0;
    sigaltstack(&stack, nullptr);
  }
  struct sigaction action = {};
  sigemptyset(&action.sa_mask);
  sigaddset(&action.sa_mask, SIGTERM);
  sigaddset(&action.sa_mask, kStackRequest);
  action.sa_handler = OnFatalSignal;
  action.sa_flags = SA_ONSTACK;
  for (const int signal :
       {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS})
    HandleIfFree(signal, action);
  action.sa_sigaction = OnStackRequest;
  action.sa_flags = SA_ONSTACK | SA_RESTART | SA_SIGINFO;
  HandleIfFree(kStackRequest, action);
}

void RequestStacks(pid_t process) {
  if (process <= 1) return;
#if GTEST_PARALLEL_LINUX
  const std::vector<std::string> tasks =
      EntriesOf(absl::StrCat("/proc/", process, "/task"));
  for (const std::string& task : tasks) {
    pid_t thread = 0;
    if (absl::SimpleAtoi(BaseName(task), &thread))
      syscall(SYS_tgkill, process, thread, kStackRequest);
  }
  if (!tasks.empty()) return;
#endif
  kill(process, kStackRequest);
}

}  // namespace gtest_parallel::internal::os
