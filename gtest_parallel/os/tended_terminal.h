// The terminal behind an OwnTerminal. The preloaded library uses this too, so
// it needs nothing but the C library.

#ifndef GTEST_PARALLEL_OS_TENDED_TERMINAL_H_
#define GTEST_PARALLEL_OS_TENDED_TERMINAL_H_

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "gtest_parallel/os/platform.h"

#if GTEST_PARALLEL_LINUX
#include <sys/prctl.h>
#endif

namespace gtest_parallel::internal::os {

// Of a process of ours that is about to end. It may be orphaned, and must not
// pass for one that a test has left running.
inline constexpr const char* kEndingName = "gtest_par_ends";

class TendedTerminal {
 public:
  // In a forked child: starts a session, on a new terminal if one can be had.
  void Open(winsize size) {
    setsid();
    far_end_ = posix_openpt(O_RDWR | O_NOCTTY);
    if (far_end_ < 0) return;
    fcntl(far_end_, F_SETFD, FD_CLOEXEC);
    fcntl(far_end_, F_SETFL, O_NONBLOCK);
    if (grantpt(far_end_) != 0 || unlockpt(far_end_) != 0) return;
    near_end_ = open(ptsname(far_end_), O_RDWR | O_NONBLOCK | O_CLOEXEC);
    ioctl(near_end_, TIOCSCTTY, 0);
    ioctl(near_end_, TIOCSWINSZ, &size);
  }

  // In a child of that one, which will not exec.
  void Leave() const {
    close(far_end_);
    close(near_end_);
  }

  // After Open, with all signals blocked: tends the terminal until `child` has
  // ended, and ends as it did. What is written there is dropped, and a read
  // that would wait gets an end of file. It closes those `inherited`.
  template <typename Descriptors>
  [[noreturn]] void Tend(pid_t child, const Descriptors& inherited) const {
    const bool is_open =
        dup2(near_end_, kNearEnd) >= 0 && dup2(far_end_, kFarEnd) >= 0;
    for (const int descriptor : inherited) {
      if (descriptor > kNearEnd) close(descriptor);
    }
    std::signal(SIGCHLD, [](int /*signal*/) {});
    sigset_t all_but_child;
    sigfillset(&all_but_child);
    sigdelset(&all_but_child, SIGCHLD);
    std::array<char, 4096> dropped = {};
    while (true) {
      EndIfEnded(child);
      fd_set readable;
      FD_ZERO(&readable);
      FD_SET(kFarEnd, &readable);
      if (pselect(is_open ? kFarEnd + 1 : 0, &readable, nullptr, nullptr,
                  &kBetweenLooks, &all_but_child) > 0) {
        [[maybe_unused]] const ssize_t count =
            read(kFarEnd, dropped.data(), dropped.size());
      } else if (is_open) {
        AnswerAnyReader();
      }
    }
  }

 private:
  // So that select() can take the one, and closing the others cannot hit them.
  static constexpr int kFarEnd = 0;
  static constexpr int kNearEnd = 1;
  static constexpr timespec kBetweenLooks = {0, 100'000'000};

  // The end of a session's leader hangs up on the foreground group, which may
  // hold a server that the child was run to start. So an empty one takes that.
  static void SpareTheGroup() {
#if GTEST_PARALLEL_LINUX
    prctl(PR_SET_NAME, kEndingName);
#endif
    const pid_t other = fork();
    if (other == 0) _exit(0);
    if (other > 0 && setpgid(other, other) == 0) tcsetpgrp(kNearEnd, other);
  }

  static void EndIfEnded(pid_t child) {
    siginfo_t info = {};
    // Unreaped, so that its id cannot yet come to name another process.
    waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid == 0) return;
    SpareTheGroup();
    if (info.si_code == CLD_EXITED) _exit(info.si_status);
    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(info.si_status, SIG_DFL);
    raise(info.si_status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, info.si_status);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    _exit(128 + info.si_status);
  }

  static bool MayHaveReader() {
#if GTEST_PARALLEL_LINUX
    // Linux lets one process read a terminal at a time, and turns others away.
    char byte = 0;
    return read(kNearEnd, &byte, 0) < 0 && errno == EAGAIN;
#else
    // Elsewhere a reader cannot be seen, so an answer must always lie ready.
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(kNearEnd, &readable);
    timeval at_once = {};
    return select(kNearEnd + 1, &readable, nullptr, nullptr, &at_once) == 0;
#endif
  }

  static void AnswerAnyReader() {
    termios modes = {};
    if (MayHaveReader() && tcgetattr(kNearEnd, &modes) == 0) {
      [[maybe_unused]] const ssize_t written =
          write(kFarEnd, &modes.c_cc[VEOF], 1);
    }
  }

  int far_end_ = -1;
  int near_end_ = -1;
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_TENDED_TERMINAL_H_
