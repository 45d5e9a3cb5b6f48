#ifndef GTEST_PARALLEL_COORDINATOR_EVENT_LOOP_H_
#define GTEST_PARALLEL_COORDINATOR_EVENT_LOOP_H_

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/model/time.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/signals.h"

namespace gtest_parallel::internal {

// Processes that the loop waits for: a listing, or a run.
class Work {
 public:
  virtual ~Work() = default;
  // Does what is due. Returns how long it may now be left, or nothing if it is
  // over. It adds the descriptors on which it awaits something.
  virtual std::optional<Duration> Advance(std::vector<int>& descriptors) = 0;
  // After each wait. In `descriptors`, -1 stands for each that is not readable.
  virtual void Wake(const std::vector<int>& /*descriptors*/,
                    const os::Signals& /*signals*/) {}
  // Sends the signal to all its processes.
  virtual void Signal(os::GroupSignal signal) = 0;
};

// The only place where the coordinator waits for processes and signals.
class EventLoop {
 public:
  static absl::StatusOr<EventLoop> Open() {
    auto signals = os::SignalWatch::Start();
    if (!signals.ok()) return signals.status();
    return EventLoop(*std::move(signals));
  }

  void Finish(Work& work) {
    std::vector<int> descriptors;
    while (const std::optional<Duration> timeout = work.Advance(descriptors)) {
      const os::Signals signals = signals_->Wait(descriptors, *timeout);
      work.Wake(descriptors, signals);
      descriptors.clear();
      if (!signals.suspend_wanted) continue;
      work.Signal(os::GroupSignal::kStop);
      os::SuspendSelf();
      work.Signal(os::GroupSignal::kContinue);
    }
  }

 private:
  explicit EventLoop(std::unique_ptr<os::SignalWatch> signals)
      : signals_(std::move(signals)) {}

  std::unique_ptr<os::SignalWatch> signals_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_EVENT_LOOP_H_
