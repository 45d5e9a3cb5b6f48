// A process outside the foreground group is stopped when it sets or reads its
// terminal. So where we have a terminal, each process that runs tests gets one
// of its own. A small process leads its session and tends it.

#ifndef GTEST_PARALLEL_OS_OWN_TERMINAL_H_
#define GTEST_PARALLEL_OS_OWN_TERMINAL_H_

#include <optional>
#include <vector>

#include "gtest_parallel/os/tended_terminal.h"

namespace gtest_parallel::internal::os {

class OwnTerminal {
 public:
  // Absent if this process has no terminal.
  static std::optional<OwnTerminal> Plan();

  // As in TendedTerminal.
  void Open() { terminal_.Open(size_); }
  [[noreturn]] void Tend(pid_t child) const {
    terminal_.Tend(child, inherited_);
  }

 private:
  OwnTerminal() = default;

  winsize size_ = {};
  std::vector<int> inherited_;
  TendedTerminal terminal_;
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_OWN_TERMINAL_H_
