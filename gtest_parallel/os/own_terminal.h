// A process outside the foreground group is stopped when it sets or reads its
// terminal. So where we have a terminal, each process that runs tests gets one
// of its own. A small process leads its session and tends it.

#ifndef GTEST_PARALLEL_OS_OWN_TERMINAL_H_
#define GTEST_PARALLEL_OS_OWN_TERMINAL_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace gtest_parallel::internal::os {

class OwnTerminal {
 public:
  // Absent if this process has no terminal.
  static std::optional<OwnTerminal> Plan();

  // In a forked child: starts a session, on a new terminal if one can be had.
  void Open();

  // In a child of that one, which will not exec.
  void Leave() const;

  // After Open, with all signals blocked: tends the terminal until `child` has
  // ended, and ends as it did. What is written there is dropped, and a read
  // that would wait gets an end of file.
  [[noreturn]] void Tend(pid_t child) const;

 private:
  OwnTerminal() = default;

  uint16_t rows_ = 0;
  uint16_t columns_ = 0;
  std::vector<int> inherited_;
  int far_end_ = -1;
  int near_end_ = -1;
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_OWN_TERMINAL_H_
