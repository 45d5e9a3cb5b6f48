#include "gtest_parallel/os/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <iostream>

#include "gtest_parallel/os/clock.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/signals.h"

namespace gtest_parallel::internal::os {
namespace {

bool stdout_abandoned = false;

// Waits until stdout takes more; for a second at most if the run is to end.
bool AwaitStdout() {
  pollfd output = {STDOUT_FILENO, POLLOUT, 0};
  while (true) {
    const bool ending = EndWasRequested();
    if (poll(&output, 1, 1000) > 0) return true;
    if (ending) return false;
  }
}

}  // namespace

bool StdinIsTerminal() { return isatty(STDIN_FILENO) == 1; }
bool StdoutIsTerminal() { return isatty(STDOUT_FILENO) == 1; }

int TerminalColumns() {
  winsize size = {};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0
             ? size.ws_col
             : 80;
}

void WriteStdout(absl::string_view bytes) {
  const Stall stall;
  std::fflush(stdout);  // What the user's main printed comes first.
  while (!bytes.empty() && !stdout_abandoned) {
    // A signal interrupts a blocked write, but only once. After it, write no
    // more than a pipe that is ready is sure to take.
    const size_t most = EndWasRequested()
                            ? std::min<size_t>(bytes.size(), PIPE_BUF)
                            : bytes.size();
    stdout_abandoned = !AwaitStdout();
    if (stdout_abandoned) return;
    const ssize_t written = write(STDOUT_FILENO, bytes.data(), most);
    if (written >= 0) {
      bytes.remove_prefix(static_cast<size_t>(written));
    } else {
      stdout_abandoned = errno != EINTR && errno != EAGAIN;
    }
  }
}

bool StdoutIsAbandoned() { return stdout_abandoned; }

void WriteStderr(absl::string_view bytes) {
  std::fflush(stdout);
  WriteAll(STDERR_FILENO, bytes).IgnoreError();
}

void OpenClosedStandardStreams() {
  for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
    // open() takes the lowest free number, which is this one.
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

void SendOutputTo(int descriptor) {
  dup2(descriptor, STDOUT_FILENO);
  dup2(descriptor, STDERR_FILENO);
}

void BufferStdoutByLines() {
  std::cout.flush();
  std::fflush(stdout);
  // Given no buffer, glibc does not apply the mode to one that is in use.
  static std::array<char, 4096> buffer;
  std::setvbuf(stdout, buffer.data(), _IOLBF, buffer.size());
  // It has a buffer of its own if main has called sync_with_stdio(false).
  std::cout.setf(std::ios::unitbuf);
}

MutedStdout::MutedStdout() : saved_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) {
  std::fflush(stdout);
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  if (saved_ >= 0) dup2(nowhere.get(), STDOUT_FILENO);
}

MutedStdout::~MutedStdout() {
  std::fflush(stdout);
  const Descriptor saved(saved_);
  dup2(saved.get(), STDOUT_FILENO);
}

}  // namespace gtest_parallel::internal::os
