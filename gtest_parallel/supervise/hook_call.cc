#include "gtest_parallel/supervise/hook_call.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"

namespace gtest_parallel::internal {
namespace {

// Provisioning and cleaning up both fit in the 15 s that Bazel waits after
// SIGTERM.
constexpr Duration kTimeAfterCancel = std::chrono::seconds(5);
constexpr Duration kRetryInterval = std::chrono::milliseconds(100);
constexpr int kMostRetries = 50;

// An idle worker may itself be waiting for hooks to end.
bool WillAWorkerMakeRoom(const Context& context) {
  return context.scheduler.AnySlot([](const Slot& slot) {
    return slot.process && !slot.process->wants_lease;
  });
}

}  // namespace

HookCall::HookCall(const Context& context, StartRequest request)
    : context_(context),
      request_(std::move(request)),
      stopper_(context.pool, request_.process, context.now),
      phases_(context, request_,
              request_.stage == Stage::kProvision ? Phase::kProvisionHook
                                                  : Phase::kDownHook) {
  stopper_.Restart(context_.plan.setup_timeout);
  context_.pool.Start(request_);
}

std::optional<Ending> HookCall::Hear(Heard& heard) {
  phases_.transcript().AddOutput(heard.output);
  if (const auto* exited = std::get_if<Exited>(&heard.event)) {
    if (problem_.empty() && !(returned_ && exited->status.ok()))
      problem_ =
          absl::StrCat("the hook's process died: ", exited->status.Describe());
    return End(problem_);
  }
  if (const auto* failure = std::get_if<NotStarted>(&heard.event))
    return OnNotStarted(*failure);
  if (std::holds_alternative<HookReturned>(heard.event)) {
    returned_ = true;
  } else if (const auto* recorded = std::get_if<PartRecorded>(&heard.event)) {
    if (problem_.empty())
      problem_ = absl::StrCat("the hook failed: ", recorded->part.message);
  } else if (const auto* misbehaved = std::get_if<Misbehaved>(&heard.event)) {
    Stop(misbehaved->message, Force::kKill);
  } else if (std::holds_alternative<OutputOverflowed>(heard.event)) {
    Stop("the hook printed more than --parallel_max_output", Force::kKill);
  }
  return std::nullopt;
}

std::optional<Ending> HookCall::OnNotStarted(const NotStarted& failure) {
  if (!failure.out_of_resources) return End(failure.message);
  if (request_.stage == Stage::kProvision)
    return Ending{Ending::Kind::kOutOfResources, phases_.phase(), 0, false,
                  failure.message};
  // A resource is waiting to be cleaned up, so wait for room to do it.
  if (!WillAWorkerMakeRoom(context_)) ++retries_;
  if (stopper_.reason() || retries_ > kMostRetries) return End(failure.message);
  retry_at_ = context_.now.active + kRetryInterval;
  return std::nullopt;
}

Ending HookCall::End(const std::string& problem) {
  if (problem.empty()) {
    phases_.Leave(context_.now.wall);
  } else {
    phases_.Fail(problem, context_.now.wall);
  }
  return {problem.empty() ? Ending::Kind::kOrderly : Ending::Kind::kDied,
          phases_.phase(), 0, false, problem};
}

void HookCall::Stop(std::string cause, Force first) {
  if (problem_.empty()) problem_ = cause;
  cancel_at_ = kNever;
  stopper_.Stop({std::nullopt, std::move(cause)}, first);
}

void HookCall::Cancel(const Cancellation& cancellation) {
  if (cancellation.urgent && !stopper_.reason())
    cancel_at_ = std::min(cancel_at_, context_.now.active + kTimeAfterCancel);
}

void HookCall::Advance() {
  const Duration now = context_.now.active;
  if (now >= retry_at_) {
    retry_at_ = kNever;
    stopper_.Restart(context_.plan.setup_timeout);
    context_.pool.Start(request_);
  }
  if (stopper_.IsPastLimit()) {
    Stop(absl::StrCat("the hook was still running after ",
                      FormatDuration(context_.plan.setup_timeout),
                      " (--parallel_setup_timeout)"),
         Force::kStacks);
  } else if (now >= cancel_at_) {
    Stop(absl::StrCat("the hook was still running ",
                      FormatDuration(kTimeAfterCancel),
                      " after the run was cancelled"),
         Force::kStacks);
  }
  if (stopper_.TakeNotice()) context_.reporter.Noticed(Describe());
  if (retry_at_ == kNever) stopper_.Escalate();
}

}  // namespace gtest_parallel::internal
