// The timers of one process: its limit, the notices when it has none, and the
// steps by which it is stopped. All times are on the active clock.

#ifndef GTEST_PARALLEL_SUPERVISE_WATCHDOG_H_
#define GTEST_PARALLEL_SUPERVISE_WATCHDOG_H_

#include <optional>
#include <string>

#include "gtest_parallel/model/time.h"
#include "gtest_parallel/schedule/pool.h"

namespace gtest_parallel::internal {

// Why the run is ending early. It only escalates: fail-fast, then urgent.
struct Cancellation {
  std::string reason;  // "--gtest_fail_fast", "SIGINT".
  // A signal or the run's timeout: nothing may take long any more. Otherwise
  // only tests are stopped, and tear-downs take their time.
  bool urgent = false;
  bool with_stacks = false;  // Something may be hanging, so show where.
};

// How long a process has between SIGTERM and SIGKILL, and to finish by itself
// when the run is cancelled.
inline constexpr Duration kGrace = std::chrono::seconds(1);

class Watchdog {
 public:
  // A fresh timer, for a test or a phase.
  void Restart(Duration now, Duration limit);
  // Nothing is timed while a worker waits for us.
  void Pause() { limit_at_ = notice_at_ = kNever; }
  // Moves the limit a little way past `now`.
  void Extend(Duration now);
  // From now on only the steps of stopping are due, starting with `first`.
  void BeginStopping(Duration now, Force first);
  void SetGrace(Duration grace) { grace_ = grace; }

  Duration NextDue() const;
  Duration Elapsed(Duration now) const { return now - started_; }
  bool IsPastLimit(Duration now) const { return now >= limit_at_; }
  // True once a minute, for what has no limit.
  bool TakeNotice(Duration now);
  // The next step of stopping, if it is due.
  std::optional<Force> TakeForce(Duration now);

 private:
  Duration started_{};
  Duration limit_at_ = kNever;
  Duration notice_at_ = kNever;
  Duration force_at_ = kNever;
  Duration grace_ = kGrace;
  bool stopping_ = false;
  Force next_force_ = Force::kStacks;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_WATCHDOG_H_
