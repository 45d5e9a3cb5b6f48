#include "gtest_parallel/drivers/link.h"

#include <cstdint>

#include "gtest_parallel/os/stack.h"

namespace gtest_parallel::internal {

void Link::Stop(Force force) {
  if (force == Force::kKill) return Signal(os::GroupSignal::kKill);
  if (force == Force::kTerminate) return Signal(os::GroupSignal::kTerminate);
  if (child_) os::RequestLastStacks(process_id(), GlimpseStem(setup_.folder));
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

void Link::CopySanitizerLogs() const {
  if (!child_) return;
  for (const std::string& stem : sanitizer_logs_) {
    os::WriteAll(setup_.log.file().descriptor(),
                 SanitizerLogOf(stem, child_->family().process))
        .IgnoreError();
  }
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
  if (setup_.log.inlet() >= 0) setup_.log.CatchUp();
  CopySanitizerLogs();
  Heard heard = Conclude(*std::move(last));
  setup_.log.Finish();
  return heard;
}

Heard Link::Conclude(Event last) {
  return {std::move(last), setup_.clock.Now().wall,
          setup_.log.TakeUpTo(setup_.log.file().Size())};
}

}  // namespace gtest_parallel::internal
