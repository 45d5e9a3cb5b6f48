#include "gtest_parallel/os/own_terminal.h"

#include <string>

#include "absl/strings/numbers.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::os {

std::optional<OwnTerminal> OwnTerminal::Plan() {
  const Descriptor ours(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!ours.is_open()) return std::nullopt;
  OwnTerminal terminal;
  ioctl(ours.get(), TIOCGWINSZ, &terminal.size_);
  for (const std::string& path : EntriesOf("/dev/fd")) {
    int number = 0;
    if (absl::SimpleAtoi(BaseName(path), &number))
      terminal.inherited_.push_back(number);
  }
  return terminal;
}

}  // namespace gtest_parallel::internal::os
