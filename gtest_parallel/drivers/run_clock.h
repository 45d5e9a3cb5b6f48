#ifndef GTEST_PARALLEL_DRIVERS_RUN_CLOCK_H_
#define GTEST_PARALLEL_DRIVERS_RUN_CLOCK_H_

#include "gtest_parallel/model/time.h"
#include "gtest_parallel/os/clock.h"
#include "gtest_parallel/schedule/plan.h"

namespace gtest_parallel::internal {

// The time since a run began.
class RunClock {
 public:
  Instant Now() const {
    const Duration wall = os::MonotonicNow() - start_;
    return {wall, wall - (os::StalledTime() - stalled_before_)};
  }

  // For a time that another process has read from the monotonic clock.
  Duration Since(Duration monotonic) const {
    return monotonic > start_ ? monotonic - start_ : Duration();
  }

 private:
  Duration start_ = os::MonotonicNow();
  Duration stalled_before_ = os::StalledTime();
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_RUN_CLOCK_H_
