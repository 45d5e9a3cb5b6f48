#include "gtest_parallel/supervise/watchdog.h"

#include <algorithm>
#include <chrono>

namespace gtest_parallel::internal {
namespace {

constexpr Duration kNoticeInterval = std::chrono::minutes(1);
// For every thread to enter its handler; they then hold SIGTERM back
// themselves.
constexpr Duration kTimeForStacks = std::chrono::milliseconds(200);

}  // namespace

void Watchdog::Restart(Duration now, Duration limit) {
  started_ = now;
  if (stopping_) return;
  limit_at_ = Later(now, limit);
  notice_at_ = limit == kNever ? now + kNoticeInterval : kNever;
}

void Watchdog::Extend(Duration now) { limit_at_ = now + kGrace; }

void Watchdog::BeginStopping(Duration now, Force first) {
  Pause();
  stopping_ = true;
  next_force_ = std::max(next_force_, first);
  force_at_ = now;
}

Duration Watchdog::NextDue() const {
  return std::min({limit_at_, notice_at_, force_at_});
}

bool Watchdog::TakeNotice(Duration now) {
  if (now < notice_at_) return false;
  while (notice_at_ <= now) notice_at_ += kNoticeInterval;
  return true;
}

std::optional<Force> Watchdog::TakeForce(Duration now) {
  if (now < force_at_) return std::nullopt;
  const Force force = next_force_;
  next_force_ = force == Force::kStacks ? Force::kTerminate : Force::kKill;
  force_at_ = force == Force::kKill
                  ? kNever
                  : now + (force == Force::kStacks ? kTimeForStacks : grace_);
  return force;
}

}  // namespace gtest_parallel::internal
