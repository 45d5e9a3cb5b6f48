#include "gtest_parallel/drivers/link.h"

#include <chrono>
#include <cstdint>
#include <variant>

#include "gtest_parallel/os/stack.h"

namespace gtest_parallel::internal {
namespace {

// A child such as `tee` prints its last lines just after its parent has ended.
// One that a test has left running for good costs this much.
constexpr Duration kTimeForLateWriters = std::chrono::milliseconds(500);

}  // namespace

absl::StatusOr<std::unique_ptr<Child>> Link::StartProcess(
    os::Command command, const os::Descriptor* library) {
  Standby* const standby = setup_.standby.get();
  absl::StatusOr<std::unique_ptr<Child>> child = StartChild(
      std::move(command), setup_.log, setup_.guardian, standby, library);
  if (standby != nullptr)
    setup_.target.starts->NoteObstacle(standby->obstacle(),
                                       standby->start_up_time());
  return child;
}

Duration Link::Patience() const {
  return awaits_writers_until_ ? std::chrono::milliseconds(1) : kNever;
}

std::optional<Event> Link::End() {
  std::optional<Event> end = child_ ? child_->End() : std::nullopt;
  const Exited* const exited = end ? std::get_if<Exited>(&*end) : nullptr;
  if (exited == nullptr || !exited->status.code || LeavesProcesses() ||
      !setup_.log.HasWriters())
    return end;
  const Duration now = setup_.clock.Now().active;
  if (!awaits_writers_until_) awaits_writers_until_ = now + kTimeForLateWriters;
  return now < *awaits_writers_until_ ? std::nullopt : end;
}

void Link::Stop(Force force) {
  if (force == Force::kKill) return Signal(os::GroupSignal::kKill);
  if (force == Force::kTerminate) return Signal(os::GroupSignal::kTerminate);
  if (child_) os::RequestLastStacks(process_id(), SampleStem(setup_.folder));
}

void Link::Signal(os::GroupSignal signal) const {
  if (child_) os::Signal(child_->family(), signal);
}

void Link::Inspect() {
  if (setup_.log.Inspect()) Hear(OutputOverflowed());
}

void Link::Peek() {
  if (setup_.request.stage != Stage::kWorker) return;
  // First, so that no byte is taken for that of a test which has ended.
  const uint64_t size = setup_.log.file().Size();
  if (!Read()) Hear(StillRunning{setup_.log.Untaken(size)});
}

void Link::CopySanitizerLogs() {
  if (!child_) return;
  for (const std::string& stem : sanitizer_logs_)
    setup_.log.Append(SanitizerLogOf(stem, child_->family().process));
}

std::optional<Heard> Link::CheckEnd() {
  std::optional<Event> last = End();
  if (!last) return std::nullopt;
  // Its group may hold the very server that it was run to start.
  if (!LeavesProcesses()) Signal(os::GroupSignal::kKill);
  // Bounded, since a process that has left the group could go on for ever.
  constexpr int kMostReads = 4096;
  for (int reads = 0; reads < kMostReads && Read(); ++reads) {
  }
  setup_.log.Drain();
  CopySanitizerLogs();
  Heard heard = Conclude(*std::move(last));
  setup_.log.Finish();
  return heard;
}

Heard Link::Conclude(Event last) {
  return {std::move(last), setup_.clock.Now().wall, setup_.log.TakeRest()};
}

}  // namespace gtest_parallel::internal
