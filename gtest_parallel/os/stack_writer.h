// Has a process write its own stacks, from signal handlers. The preloaded
// library uses this too, so it needs the C library alone.

#ifndef GTEST_PARALLEL_OS_STACK_WRITER_H_
#define GTEST_PARALLEL_OS_STACK_WRITER_H_

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <climits>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <utility>

#include "gtest_parallel/os/platform.h"
#include "gtest_parallel/os/stat_at.h"

#if GTEST_PARALLEL_LINUX
#include <link.h>
#include <sys/syscall.h>

#include <cstdio>
#endif

namespace gtest_parallel::internal::os {

// Ignored by default, so harmless to a process that is not listening yet.
inline constexpr int kStackRequest = SIGURG;

// Holds STEM. While the file STEM followed by a process's id exists, that
// process answers a request there, and goes on.
inline constexpr const char* kSampleVariable = "GTEST_PARALLEL_INTERNAL_SAMPLE";

// A stack is a heading, and a line for each frame:
//
//   *** Crashed; stack of thread 12 of process 10:
//       @ 0x55d0c1a2b3c4  Sum()  (0x13c4 in /home/me/db_test)
//
// Where the name is unknown it reads "(unknown)". The last part needs Linux.
class StackWriter {
 public:
  // Puts the name of the function at `address` in `name`, if it can.
  using Namer = bool (*)(const void* address, char* name, int size);
  using SetAction = int (*)(int, const struct sigaction*, struct sigaction*);

  // A signal that has a handler already, as under a sanitizer, keeps it. Forked
  // children write nothing. `output` is open on the process's log.
  static void Install(int output, Namer namer,
                      SetAction set_action = sigaction) {
    set_action_ = set_action;
    output_ = output;
    Stat(output, log_);
    owner_ = OwnId();
    namer_ = namer;
    if (const char* const stem = std::getenv(kSampleVariable)) {
      const size_t size = strnlen(stem, sample_.size() - kDigits);
      sample_ = {};
      std::memcpy(sample_.data(), stem, size);
      std::to_chars(&sample_[size], &sample_.back(), owner_);
    }

    stack_t stack = {};
    if (sigaltstack(nullptr, &stack) == 0 &&
        (stack.ss_flags & SS_DISABLE) != 0) {
      stack.ss_sp = handler_stack_.data();
      stack.ss_size = handler_stack_.size();
      stack.ss_flags = 0;
      sigaltstack(&stack, nullptr);
    }

    for (const int signal : kSignals) HandleIfFree(signal);
  }

  // Does nothing unless stacks are written on that signal.
  static void HandleIfFree(int signal) {
    struct sigaction action = {};
    if (std::count(kSignals.begin(), kSignals.end(), signal) == 0 ||
        OwnId() != owner_ || set_action_(signal, nullptr, &action) != 0 ||
        action.sa_handler != SIG_DFL)
      return;
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGTERM);
    sigaddset(&action.sa_mask, kStackRequest);
    action.sa_sigaction = OnSignal;
    action.sa_flags = SA_ONSTACK | SA_RESTART | SA_SIGINFO;
    set_action_(signal, &action, nullptr);
  }

  static bool Owns(void (*handler)(int)) {
    return reinterpret_cast<uintptr_t>(handler) ==
           reinterpret_cast<uintptr_t>(&OnSignal);
  }
  static bool Owns(const stack_t& stack) {
    return stack.ss_sp == handler_stack_.data();
  }

  // A descriptor that leads to the log; -1 in a fork, or if none is left.
  static int Log() {
    if (OwnId() != owner_) return -1;
    for (const int descriptor : {output_, STDERR_FILENO, STDOUT_FILENO}) {
      struct stat facts = {};
      if (Stat(descriptor, facts) && facts.st_ino == log_.st_ino &&
          facts.st_dev == log_.st_dev)
        return descriptor;
    }
    return -1;
  }

  static void Write(int file, const char* text) {
    [[maybe_unused]] const ssize_t written =
        write(file, text, std::strlen(text));
  }

  // It waits for no thread that holds the stream, which may never let go.
  static void FlushStdout() {
    if (ftrylockfile(stdout) != 0) return;
    std::fflush(stdout);
    funlockfile(stdout);
  }

  // GoogleTest's CaptureStderr() sends it to a file, which would now be lost
  // with whatever explains this death.
  static void WriteCapturedStderr(int file) {
    struct stat errors = {};
    if (!Stat(STDERR_FILENO, errors) || errors.st_ino == log_.st_ino ||
        !S_ISREG(errors.st_mode))
      return;
    constexpr off_t kMostBytes = 65536;
    std::array<char, 512> piece = {};
    const char* heading = "\n*** Captured from stderr:\n";
    for (off_t at = std::max<off_t>(errors.st_size - kMostBytes, 0);;) {
      const ssize_t count =
          pread(STDERR_FILENO, piece.data(), piece.size(), at);
      if (count <= 0) return;
      Write(file, std::exchange(heading, ""));
      if (write(file, piece.data(), static_cast<size_t>(count)) < 0) return;
      at += count;
    }
  }

 private:
  static constexpr std::array kSignals = {
      SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS, kStackRequest};
  static constexpr size_t kMostFrames = 64;
  static constexpr size_t kDigits = 24;

  struct Frames {
    std::array<uintptr_t, kMostFrames> addresses;
    size_t count;
    bool past_handler;
  };

  // A program may define mocks of getpid and fstat, which only its tests can
  // safely call.
#if GTEST_PARALLEL_LINUX
  static pid_t OwnId() { return static_cast<pid_t>(syscall(SYS_getpid)); }
  static bool Stat(int descriptor, struct stat& facts) {
    return StatAt(descriptor, "", facts);
  }
#else
  static pid_t OwnId() { return getpid(); }
  static bool Stat(int descriptor, struct stat& facts) {
    return fstat(descriptor, &facts) == 0;
  }
#endif

  static void Pause() {
    const timespec time = {0, 2000000};
    nanosleep(&time, nullptr);
  }

  static void WriteNumber(int file, uintptr_t number, int base) {
    std::array<char, kDigits> digits = {};
    std::to_chars(digits.data(), &digits.back(), number, base);
    Write(file, digits.data());
  }

  // The unwinder's tables work without frame pointers, which optimised code
  // lacks.
  static _Unwind_Reason_Code NoteFrame(_Unwind_Context* context, void* data) {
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

#if GTEST_PARALLEL_LINUX
  // `data` is a descriptor and an address.
  static int WriteIfHolds(dl_phdr_info* module, size_t /*size*/, void* data) {
    const auto [file, address] = *static_cast<std::pair<int, uintptr_t>*>(data);
    const uintptr_t offset = address - module->dlpi_addr;
    if (std::none_of(module->dlpi_phdr, module->dlpi_phdr + module->dlpi_phnum,
                     [offset](const auto& segment) {
                       return segment.p_type == PT_LOAD &&
                              offset - segment.p_vaddr < segment.p_memsz;
                     }))
      return 0;
    // The path of one that has been replaced ends in " (deleted)", so the new
    // file's lines are never taken for its own.
    std::array<char, PATH_MAX> program = {};
    if (*module->dlpi_name == '\0' &&
        readlink("/proc/self/exe", program.data(), program.size() - 1) < 0)
      return 1;
    Write(file, "  (0x");
    WriteNumber(file, offset, 16);
    Write(file, " in ");
    Write(file,
          *module->dlpi_name == '\0' ? program.data() : module->dlpi_name);
    Write(file, ")");
    return 1;
  }
#endif

  static void WriteFrame(int file, uintptr_t address) {
    std::array<char, 1024> name = {};
    const bool is_named = namer_ != nullptr &&
                          // NOLINTNEXTLINE(performance-no-int-to-ptr)
                          namer_(reinterpret_cast<const void*>(address),
                                 name.data(), static_cast<int>(name.size()));
    Write(file, "    @ 0x");
    WriteNumber(file, address, 16);
    Write(file, "  ");
    Write(file, is_named ? name.data() : "(unknown)");
#if GTEST_PARALLEL_LINUX
    std::pair question(file, address);
    dl_iterate_phdr(WriteIfHolds, &question);
#endif
    Write(file, "\n");
  }

  static void WriteOwnStack(int file, const char* heading) {
    // Bounded: the thread that holds the turn may itself have crashed.
    for (int tries = 0; is_writing_.exchange(true) && tries < 1000; ++tries)
      Pause();
    Write(file, heading);
#if GTEST_PARALLEL_LINUX
    if (const auto thread = static_cast<pid_t>(syscall(SYS_gettid));
        thread == owner_) {
      Write(file, " of the main thread");
    } else {
      Write(file, " of thread ");
      WriteNumber(file, static_cast<uintptr_t>(thread), 10);
    }
#endif
    Write(file, " of process ");
    WriteNumber(file, static_cast<uintptr_t>(owner_), 10);
    Write(file, ":\n");
    Frames frames = {};
    _Unwind_Backtrace(NoteFrame, &frames);
    for (size_t i = 0; i < frames.count; ++i)
      WriteFrame(file, frames.addresses[i]);
    Write(file, "\n");
    is_writing_ = false;
  }

  // Not by SA_RESETHAND, which POSIX lets a system ignore for SIGILL and
  // SIGTRAP, as macOS does.
  static void SetHandler(int signal, void (*handler)(int)) {
    struct sigaction action = {};
    action.sa_handler = handler;
    set_action_(signal, &action, nullptr);
  }

  static void Mask(int how, int signal) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, signal);
    sigprocmask(how, &signals, nullptr);
  }

  // Without us a crash would have ended every thread at once. One that went on
  // while the stack is written could pass its test, or exit with 0. Each thread
  // that comes here calls the next.
  static void HoldStill(int /*signal*/) {
    kill(owner_, kStackRequest);
    // Bounded: it may hold a lock that the unwinder needs.
    for (int tries = 0; tries < 1000; ++tries) Pause();
    Mask(SIG_UNBLOCK, fatal_signal_);
    raise(fatal_signal_);
  }

  static void OnFatalSignal(int signal) {
    SetHandler(signal, SIG_DFL);
    if (OwnId() == owner_) {
      fatal_signal_ = signal;
      Mask(SIG_BLOCK, kStackRequest);  // A user's handler may have called us.
      SetHandler(kStackRequest, HoldStill);
      kill(owner_, kStackRequest);
    }
    if (const int file = Log(); file >= 0) {
      FlushStdout();
      WriteCapturedStderr(file);
      WriteOwnStack(file, "\n*** Crashed; stack");
    }
    // It strikes as this handler returns.
    raise(signal);
  }

  static bool TerminationCame() {
    sigset_t pending;
    if (sigpending(&pending) == 0 && sigismember(&pending, SIGTERM) == 1)
      is_terminating_ = true;
    return is_terminating_;
  }

  static void OnRequest(pid_t sender) {
    // The kernel sends this signal too, for a socket's urgent data, and so may
    // a test.
    if (OwnId() != owner_ || sender == 0 || sender == owner_) return;
    const int saved = errno;
    if (const int file = open(sample_.data(), O_WRONLY | O_APPEND | O_CLOEXEC);
        file >= 0) {
      WriteOwnStack(file, "*** Stack");
      close(file);
    } else {
      ++threads_answering_;
      FlushStdout();
      WriteOwnStack(Log(), "\n*** Stack");
      --threads_answering_;
      // Hold still: this signal has cut short any sleep that the test hung in,
      // and a thread that went on could take the SIGTERM before the last stack
      // is out.
      for (int tries = 0;
           (threads_answering_ > 0 || !TerminationCame()) && tries < 1000;
           ++tries)
        Pause();
    }
    errno = saved;
  }

  static void OnSignal(int signal, siginfo_t* details, void* /*context*/) {
    if (signal == kStackRequest) return OnRequest(details->si_pid);
    OnFatalSignal(signal);
  }

  static inline SetAction set_action_ = nullptr;
  static inline int output_ = -1;
  static inline struct stat log_ = {};
  static inline pid_t owner_ = 0;
  static inline Namer namer_ = nullptr;
  static inline std::array<char, PATH_MAX> sample_ = {};
  static inline std::atomic<bool> is_writing_{false};
  static inline std::atomic<int> fatal_signal_{0};
  static inline std::atomic<int> threads_answering_{0};
  static inline std::atomic<bool> is_terminating_{false};
  static inline std::array<char, size_t{1} << 18U> handler_stack_ = {};
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_STACK_WRITER_H_
