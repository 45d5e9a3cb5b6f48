#ifndef GTEST_PARALLEL_DRIVERS_COMMAND_CALL_RELAY_H_
#define GTEST_PARALLEL_DRIVERS_COMMAND_CALL_RELAY_H_

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "gtest_parallel/os/calls.h"

namespace gtest_parallel::internal {

// A template and all its forks are observed as one. This tells each entry's
// listener of the start-up's calls, and then of those of its own fork.
class CallRelay final : public os::CallListener {
 public:
  explicit CallRelay(std::shared_ptr<os::CallListener> first)
      : listener_(std::move(first)) {}

  void Hear(const os::Call& call) override {
    const std::lock_guard lock(mutex_);
    if (is_starting_) start_up_.push_back(call);
    listener_->Hear(call);
  }

  os::FunctionWatcher* function_watcher() override {
    const std::lock_guard lock(mutex_);
    return listener_->function_watcher();
  }

  // Before each fork.
  void TurnTo(const std::shared_ptr<os::CallListener>& listener) {
    const std::lock_guard lock(mutex_);
    is_starting_ = false;
    if (std::exchange(listener_, listener) == listener) return;
    for (const os::Call& call : start_up_) listener_->Hear(call);
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<os::CallListener> listener_;
  bool is_starting_ = true;
  std::vector<os::Call> start_up_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_COMMAND_CALL_RELAY_H_
