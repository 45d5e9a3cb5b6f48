#ifndef GTEST_PARALLEL_OS_CLOCK_H_
#define GTEST_PARALLEL_OS_CLOCK_H_

#include <chrono>

namespace gtest_parallel::internal::os {

// A clock that never jumps, and that all processes of the machine share.
std::chrono::nanoseconds MonotonicNow();

// How long this process has been held up by no fault of any test: by a reader
// of stdout that stalled, by Ctrl-Z, or by reading a program. Limits do not
// count this time.
std::chrono::nanoseconds StalledTime();

// Adds its own lifetime to StalledTime(), in any thread.
class Stall {
 public:
  Stall();
  Stall(const Stall&) = delete;
  Stall& operator=(const Stall&) = delete;
  ~Stall();
};

// Sleeps that long, or until a signal comes.
void Nap(std::chrono::nanoseconds time);

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_CLOCK_H_
