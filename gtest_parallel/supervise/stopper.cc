#include "gtest_parallel/supervise/stopper.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {
namespace {

constexpr Duration kNoticeInterval = std::chrono::minutes(1);
// For every thread to enter its handler; they then hold SIGTERM back
// themselves.
constexpr Duration kTimeForStacks = std::chrono::milliseconds(200);

}  // namespace

void Stopper::Restart(Duration limit, Duration lead) {
  started_ = Later(now_.active, lead);
  if (reason_) return;
  limit_at_ = Later(started_, limit);
  notice_at_ = limit == kNever ? started_ + kNoticeInterval : kNever;
}

Duration Stopper::NextDue() const {
  return std::min({limit_at_, notice_at_, force_at_});
}

bool Stopper::TakeNotice() {
  if (now_.active < notice_at_) return false;
  while (notice_at_ <= now_.active) notice_at_ += kNoticeInterval;
  return true;
}

std::string Stopper::Describe(int worker, const std::string& what) const {
  return absl::StrCat(
      WorkerName(worker), ": ", what, " is still running after ",
      FormatDuration(std::chrono::floor<std::chrono::milliseconds>(now_.active -
                                                                   started_)));
}

void Stopper::Stop(Reason reason, Force first) {
  if (reason_) return;
  reason.at = now_.wall;
  reason_ = std::move(reason);
  Pause();
  next_force_ = first;
  force_at_ = now_.active;
}

void Stopper::NoteMovedOn() {
  if (std::exchange(has_moved_on_, true)) return;
  next_force_ = Force::kKill;
  force_at_ = now_.active;
}

void Stopper::Escalate() {
  if (now_.active < force_at_) return;
  const Force force = next_force_;
  next_force_ = force == Force::kStacks ? Force::kTerminate : Force::kKill;
  force_at_ =
      force == Force::kKill
          ? kNever
          : now_.active + (force == Force::kStacks ? kTimeForStacks : grace_);
  pool_.Stop(process_, force);
}

}  // namespace gtest_parallel::internal
