#ifndef GTEST_PARALLEL_SUPERVISE_HOOK_CALL_H_
#define GTEST_PARALLEL_SUPERVISE_HOOK_CALL_H_

#include <optional>
#include <string>

#include "gtest_parallel/supervise/phase_log.h"
#include "gtest_parallel/supervise/recovery.h"
#include "gtest_parallel/supervise/stopper.h"

namespace gtest_parallel::internal {

// One call of a provision or worker-down hook, in a process of its own.
class HookCall {
 public:
  // Starts the process.
  HookCall(const Context& context, StartRequest request);

  // Returns how it ended, with its last event. Any worker error is recorded.
  std::optional<Ending> Hear(Heard& heard);
  Duration NextDue() const {
    return std::min({stopper_.NextDue(), cancel_at_, retry_at_});
  }
  void Advance();
  // A hook gets some seconds: half of what it does may be worse than none.
  void Cancel(const Cancellation& cancellation);

  // Whether the hook did its work, whatever became of its process afterwards.
  bool returned() const { return returned_; }
  std::string Describe() const {
    return stopper_.Describe(request_.worker, phases_.Name());
  }

 private:
  void Stop(std::string cause, Force first);
  std::optional<Ending> OnNotStarted(const NotStarted& failure);
  Ending End(const std::string& problem);

  const Context& context_;
  const StartRequest request_;
  Stopper stopper_;
  PhaseLog phases_;
  Duration cancel_at_ = kNever;
  Duration retry_at_ = kNever;
  int retries_ = 0;
  bool returned_ = false;
  std::string problem_;  // The first thing that went wrong.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_HOOK_CALL_H_
