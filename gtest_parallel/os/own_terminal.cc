#include "gtest_parallel/os/own_terminal.h"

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
#include <string>

#include "absl/strings/numbers.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/signals.h"

namespace gtest_parallel::internal::os {
namespace {

// So that select() can take the one, and closing the others cannot hit them.
constexpr int kFarEnd = 0;
constexpr int kNearEnd = 1;
constexpr timespec kBetweenLooks = {0, 100'000'000};

std::vector<int> OpenDescriptors() {
  std::vector<int> open;
  for (const std::string& path : EntriesOf("/dev/fd")) {
    int number = 0;
    if (absl::SimpleAtoi(BaseName(path), &number)) open.push_back(number);
  }
  return open;
}

void EndIfEnded(pid_t child) {
  siginfo_t info = {};
  // Unreaped, so that its id cannot yet come to name another process.
  waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT);
  if (info.si_pid == 0) return;
  if (info.si_code == CLD_EXITED) _exit(info.si_status);
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  DieBySignal(info.si_status);
}

// Linux lets one process read a terminal at a time, and turns others away.
void AnswerAnyReader() {
  char byte = 0;
  termios modes = {};
  if (read(kNearEnd, &byte, 0) < 0 && errno == EAGAIN &&
      tcgetattr(kNearEnd, &modes) == 0) {
    [[maybe_unused]] const ssize_t written =
        write(kFarEnd, &modes.c_cc[VEOF], 1);
  }
}

}  // namespace

std::optional<OwnTerminal> OwnTerminal::Plan() {
  const Descriptor ours(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!ours.is_open()) return std::nullopt;
  OwnTerminal terminal;
  winsize size = {};
  ioctl(ours.get(), TIOCGWINSZ, &size);
  terminal.rows_ = size.ws_row;
  terminal.columns_ = size.ws_col;
  terminal.inherited_ = OpenDescriptors();
  return terminal;
}

void OwnTerminal::Open() {
  setsid();
  far_end_ = posix_openpt(O_RDWR | O_NOCTTY);
  if (far_end_ < 0) return;
  fcntl(far_end_, F_SETFD, FD_CLOEXEC);
  fcntl(far_end_, F_SETFL, O_NONBLOCK);
  if (grantpt(far_end_) != 0 || unlockpt(far_end_) != 0) return;
  near_end_ = open(ptsname(far_end_), O_RDWR | O_NONBLOCK | O_CLOEXEC);
  ioctl(near_end_, TIOCSCTTY, 0);
  winsize size = {rows_, columns_, 0, 0};
  ioctl(near_end_, TIOCSWINSZ, &size);
}

void OwnTerminal::Leave() const {
  close(far_end_);
  close(near_end_);
}

void OwnTerminal::Tend(pid_t child) const {
  const bool is_open =
      dup2(near_end_, kNearEnd) >= 0 && dup2(far_end_, kFarEnd) >= 0;
  for (const int descriptor : inherited_) {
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

}  // namespace gtest_parallel::internal::os
