#include "gtest_parallel/os/clock.h"

#include <ctime>

namespace gtest_parallel::internal::os {
namespace {

std::chrono::nanoseconds stalled{};

}  // namespace

std::chrono::nanoseconds MonotonicNow() {
  timespec now = {};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return std::chrono::seconds(now.tv_sec) +
         std::chrono::nanoseconds(now.tv_nsec);
}

std::chrono::nanoseconds StalledTime() { return stalled; }

Stall::~Stall() { stalled += MonotonicNow() - start_; }

void Nap(std::chrono::nanoseconds time) {
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(time);
  timespec length = {};
  length.tv_sec = seconds.count();
  length.tv_nsec = (time - seconds).count();
  nanosleep(&length, nullptr);
}

}  // namespace gtest_parallel::internal::os
