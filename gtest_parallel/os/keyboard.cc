#include "gtest_parallel/os/keyboard.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "gtest_parallel/os/signals.h"
#include "gtest_parallel/os/socket.h"
#include "gtest_parallel/os/terminal.h"

namespace gtest_parallel::internal::os {
namespace {

bool IsInForeground() { return tcgetpgrp(STDIN_FILENO) == getpgrp(); }

}  // namespace

Keyboard::Keyboard(const termios& before) : before_(before), ours_(before) {
  ours_.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  // With no least count a read cannot wait, though another reader was quicker.
  ours_.c_cc[VMIN] = 0;
  ours_.c_cc[VTIME] = 0;
}

std::unique_ptr<Keyboard> Keyboard::Open() {
  termios modes = {};
  if (!StdoutIsTerminal() || !IsInForeground() ||
      tcgetattr(STDIN_FILENO, &modes) != 0)
    return nullptr;
  auto ends = SocketPair();
  if (!ends.ok()) return nullptr;
  std::unique_ptr<Keyboard> keyboard(new Keyboard(modes));
  // They stay blocked in the child, which so outlives what kills our group.
  const BlockedSignals blocked;
  keyboard->restorer_ = fork();
  if (keyboard->restorer_ == 0) {
    ends->first.Close();
    char byte = 0;
    while (read(ends->second.get(), &byte, 1) < 0 && errno == EINTR) {
    }
    keyboard->Restore();
    _exit(0);
  }
  keyboard->lifeline_ = std::move(ends->first);
  if (keyboard->restorer_ < 0 ||
      tcsetattr(STDIN_FILENO, TCSANOW, &keyboard->ours_) != 0)
    return nullptr;
  return keyboard;
}

Keyboard::~Keyboard() {
  if (restorer_ <= 0) return;
  const BlockedSignals blocked;
  Restore();
  kill(restorer_, SIGKILL);
  waitpid(restorer_, nullptr, 0);
}

bool Keyboard::HasOurModes() const {
  termios now = {};
  return tcgetattr(STDIN_FILENO, &now) == 0 && now.c_iflag == ours_.c_iflag &&
         (now.c_lflag & (ICANON | ECHO)) == 0 && now.c_cc[VMIN] == 0;
}

// With SIGTTOU blocked, this works from the background too. So it must not undo
// the modes that a shell has set since.
void Keyboard::Restore() const {
  if (HasOurModes()) tcsetattr(STDIN_FILENO, TCSANOW, &before_);
}

bool Keyboard::IsOurs() const { return IsInForeground() && HasOurModes(); }

int Keyboard::descriptor() { return STDIN_FILENO; }

std::string Keyboard::Read() const {
  std::array<char, 256> keys = {};
  const ssize_t count =
      IsOurs() ? read(STDIN_FILENO, keys.data(), keys.size()) : 0;
  return {keys.data(), count > 0 ? static_cast<size_t>(count) : 0};
}

}  // namespace gtest_parallel::internal::os
