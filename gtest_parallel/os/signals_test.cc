#include "gtest_parallel/os/signals.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <vector>

#include "gtest/gtest.h"

namespace gtest_parallel::internal::os {
namespace {

// Whether a process stops that gets some signals before it sees to a Ctrl-Z,
// and others while it does.
bool StopsAfter(const std::vector<int>& before,
                const std::vector<int>& meanwhile) {
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGTSTP, SIG_DFL);
    const auto watch = SignalWatch::Start();
    for (const int signal : before) raise(signal);
    std::vector<int> none;
    const Signals signals = (*watch)->Wait(none, {});
    for (const int signal : meanwhile) raise(signal);
    if (signals.suspend_wanted) SuspendSelf();
    _exit(signals.end_wanted);
  }
  int status = 0;
  waitpid(child, &status, WUNTRACED);
  const bool has_stopped = WIFSTOPPED(status);
  if (has_stopped) {
    kill(child, SIGCONT);
    waitpid(child, &status, 0);
  }
  EXPECT_EQ(status, 0);
  return has_stopped;
}

TEST(SuspendSelf, StopsUntilItIsContinued) {
  EXPECT_TRUE(StopsAfter({SIGTSTP}, {}));
  EXPECT_TRUE(StopsAfter({SIGTSTP, SIGCONT, SIGTSTP}, {}));
}

TEST(SuspendSelf, DoesNotStopOnceItHasBeenContinued) {
  EXPECT_FALSE(StopsAfter({SIGTSTP, SIGCONT}, {}));
  EXPECT_FALSE(StopsAfter({SIGTSTP}, {SIGCONT}));
}

}  // namespace
}  // namespace gtest_parallel::internal::os
