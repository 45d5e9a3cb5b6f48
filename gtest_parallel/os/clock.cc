#include "gtest_parallel/os/clock.h"

#include <ctime>
#include <mutex>

namespace gtest_parallel::internal::os {
namespace {

std::mutex stall_mutex;
int stalls = 0;  // That have not ended.
std::chrono::nanoseconds stalled_since{};
std::chrono::nanoseconds stalled{};  // Before that.

}  // namespace

std::chrono::nanoseconds MonotonicNow() {
  timespec now = {};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return std::chrono::seconds(now.tv_sec) +
         std::chrono::nanoseconds(now.tv_nsec);
}

std::chrono::nanoseconds StalledTime() {
  const std::lock_guard lock(stall_mutex);
  return stalls == 0 ? stalled : stalled + (MonotonicNow() - stalled_since);
}

Stall::Stall() {
  const std::lock_guard lock(stall_mutex);
  if (stalls++ == 0) stalled_since = MonotonicNow();
}

Stall::~Stall() {
  const std::lock_guard lock(stall_mutex);
  if (--stalls == 0) stalled += MonotonicNow() - stalled_since;
}

void Nap(std::chrono::nanoseconds time) {
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(time);
  timespec length = {};
  length.tv_sec = seconds.count();
  length.tv_nsec = (time - seconds).count();
  nanosleep(&length, nullptr);
}

}  // namespace gtest_parallel::internal::os
