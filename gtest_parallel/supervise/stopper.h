// The timers of one process: its limit, the notices when it has none, and the
// steps by which it is stopped. All times are on the active clock.

#ifndef GTEST_PARALLEL_SUPERVISE_STOPPER_H_
#define GTEST_PARALLEL_SUPERVISE_STOPPER_H_

#include <optional>
#include <string>

#include "gtest_parallel/model/time.h"
#include "gtest_parallel/schedule/plan.h"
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

class Stopper {
 public:
  struct Reason {
    // Of the test in flight. None if the process misbehaved: the test is lost.
    std::optional<Outcome> outcome;
    std::string cause;
    std::string phase = {};  // For a worker error, if not the present one.
    Duration at{};           // Stop sets it, on the clock for reports.
  };

  // `now` is kept up to date by the caller.
  Stopper(Pool& pool, ProcessId process, const Instant& now,
          Duration grace = kGrace)
      : pool_(pool), process_(process), now_(now), grace_(grace) {}

  // A fresh timer, for a test or a phase that starts in `lead`.
  void Restart(Duration limit, Duration lead = {});
  // Nothing is timed while a worker waits for us.
  void Pause() { limit_at_ = notice_at_ = kNever; }
  void Extend() { limit_at_ = now_.active + kGrace; }
  Duration NextDue() const;
  bool IsPastLimit() const { return now_.active >= limit_at_; }
  // True once a minute, for what has no limit.
  bool TakeNotice();
  // "gw1: Suite.Name is still running after 60s".
  std::string Describe(int worker, const std::string& what) const;

  // From now on only the steps of stopping are due, starting with `first`.
  void Stop(Reason reason, Force first);
  const std::optional<Reason>& reason() const { return reason_; }
  // It has outlived the SIGTERM, and must not get far into another test.
  void NoteMovedOn();
  // If so, what it says is no longer about the test that was stopped.
  bool has_moved_on() const { return has_moved_on_; }
  // Takes the next step of stopping, if that is due.
  void Escalate();

 private:
  Pool& pool_;
  const ProcessId process_;
  const Instant& now_;
  const Duration grace_;
  Duration started_{};
  Duration limit_at_ = kNever;
  Duration notice_at_ = kNever;
  Duration force_at_ = kNever;
  Force next_force_ = Force::kStacks;
  std::optional<Reason> reason_;
  bool has_moved_on_ = false;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_STOPPER_H_
