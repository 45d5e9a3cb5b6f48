// The process's standard streams.

#ifndef GTEST_PARALLEL_OS_TERMINAL_H_
#define GTEST_PARALLEL_OS_TERMINAL_H_

#include "absl/strings/string_view.h"

namespace gtest_parallel::internal::os {

bool StdinIsTerminal();
bool StdoutIsTerminal();

// The terminal's width now, or 80 if it does not say.
int TerminalColumns();

// Writes to stdout, unbuffered. Output that nobody reads any more is dropped:
// that changes no verdict. A stalled reader is waited for, unless a signal has
// asked the run to end, and the wait is added to StalledTime() (clock.h).
void WriteStdout(absl::string_view bytes);
bool StdoutIsAbandoned();
void WriteStderr(absl::string_view bytes);

// Opens /dev/null on any of descriptors 0 to 2 that is closed, so that no file
// of ours lands there.
void OpenClosedStandardStreams();

// Makes the descriptor this process's stdout and stderr.
void SendOutputTo(int descriptor);

// As on a terminal. So lines stand in order with those of stderr and of
// children, and no death loses more than an unfinished one.
void BufferStdoutByLines();

// Discards what this process writes to stdout while the object lives.
class MutedStdout {
 public:
  MutedStdout();
  MutedStdout(const MutedStdout&) = delete;
  MutedStdout& operator=(const MutedStdout&) = delete;
  ~MutedStdout();

 private:
  int saved_;
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_TERMINAL_H_
