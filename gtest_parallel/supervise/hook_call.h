#ifndef GTEST_PARALLEL_SUPERVISE_HOOK_CALL_H_
#define GTEST_PARALLEL_SUPERVISE_HOOK_CALL_H_

#include <optional>
#include <string>

#include "gtest_parallel/model/events.h"
#include "gtest_parallel/schedule/pool.h"
#include "gtest_parallel/supervise/context.h"
#include "gtest_parallel/supervise/recovery.h"
#include "gtest_parallel/supervise/transcript.h"
#include "gtest_parallel/supervise/watchdog.h"

namespace gtest_parallel::internal {

// One call of a provision or worker-down hook, in a process of its own.
class HookCall {
 public:
  // Starts the process.
  HookCall(Context& context, StartRequest request);

  // Returns how it ended, with its last event. Any worker error is recorded.
  std::optional<Ending> Hear(Heard& heard);
  Duration NextDue() const {
    return std::min({watchdog_.NextDue(), cancel_at_, retry_at_});
  }
  void Advance();
  // A hook gets some seconds: half of what it does may be worse than none.
  void Cancel(const Cancellation& cancellation);

  // Whether the hook did its work, whatever became of its process afterwards.
  bool returned() const { return returned_; }
  std::string Describe() const;

 private:
  Phase phase() const {
    return request_.stage == Stage::kProvision ? Phase::kProvisionHook
                                               : Phase::kDownHook;
  }
  void Stop(std::string cause, Force first);
  std::optional<Ending> OnNotStarted(const NotStarted& failure);
  Ending End(const std::string& problem);

  Context& context_;
  StartRequest request_;
  Duration start_;
  Watchdog watchdog_;
  Transcript transcript_;
  Duration cancel_at_ = kNever;
  Duration retry_at_ = kNever;
  int retries_ = 0;
  bool returned_ = false;
  std::string problem_;  // The first thing that went wrong.
  bool stopping_ = false;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_HOOK_CALL_H_
