// WorkerWatch, continued: stopping the process, and accounting for its end.
#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/core/tool_reports.h"
#include "gtest_parallel/core/worker_watch.h"

namespace gtest_parallel::internal {

void WorkerWatch::Stop(std::optional<Outcome> outcome, std::string cause,
                       Force first) {
  // Only a worker with our main can show its stacks.
  if (context_.catalog.binaries[request_.binary].driver >= Driver::kStock)
    first = std::max(first, Force::kTerminate);
  if (stopping_) return;
  watchdog_.BeginStopping(context_.now.active, first);
  stopping_ = Stopping{outcome, std::move(cause), "", context_.now.wall, false};
  occupant().wants_lease = false;
  occupant().spent = true;
  // Its tests would only hang the next worker in the same set-up.
  if (phase_ == Phase::kSuiteSetUp) return;
  // Its tests need not wait for it to die, and it must not start another.
  context_.scheduler.Requeue(context_.scheduler.TakeBack(request_.worker));
}

void WorkerWatch::On(Misbehaved& event) {
  if (stopping_) return;
  Stop(std::nullopt, std::move(event.message), Force::kKill);
  stopping_->phase = std::move(event.phase);
  stopping_->moved_on = true;
}

void WorkerWatch::On(OutputOverflowed& /*event*/) {
  Stop(Outcome::kCrashed,
       "was killed for printing more than --parallel_max_output", Force::kKill);
}

void WorkerWatch::OnLimit() {
  if (!in_flight_) {
    return Stop(Outcome::kTimedOut,
                absl::StrCat("was still running after ",
                             FormatDuration(context_.plan.setup_timeout),
                             " (--parallel_setup_timeout)"),
                Force::kStacks);
  }
  context_.scheduler.grouping().NoteRun(flight_.test, false);
  context_.scheduler.Requeue(context_.scheduler.TakeBack(request_.worker));
  // If it has claimed its next test, this one has finished, and word of that is
  // on its way. A kill now would hit the next.
  if (occupant().lasting && slot().Unstarted() > 0 &&
      !std::exchange(extended_, true))
    return watchdog_.Extend(context_.now.active);
  Stop(Outcome::kTimedOut,
       absl::StrCat("timed out after ",
                    context_.plan.policies.For(flight_.test).timeout_explained),
       Force::kStacks);
}

bool WorkerWatch::RunsOn() const {
  return !occupant().lasting && !halted_after_ && slot().Unstarted() > 0;
}

void WorkerWatch::Cancel(const Cancellation& cancellation) {
  cancellation_ = cancellation;
  // A batch cannot be held back from its next test, so it gets no time.
  const bool can_wind_down = cancellation.urgent
                                 ? !in_flight_ && phase_ >= Phase::kBetweenTests
                                 : true;
  cancel_at_ = std::min(
      cancel_at_,
      context_.now.active + (can_wind_down && !RunsOn() ? kGrace : Duration()));
}

bool WorkerWatch::IsDueToBeCancelled() const {
  return cancellation_ && !stopping_ &&
         (cancellation_->urgent || (in_flight_ && !halted_after_) || RunsOn());
}

Duration WorkerWatch::NextDue() const {
  return std::min(watchdog_.NextDue(),
                  IsDueToBeCancelled() ? cancel_at_ : kNever);
}

void WorkerWatch::Advance() {
  const Duration now = context_.now.active;
  if (watchdog_.IsPastLimit(now)) {
    OnLimit();
  } else if (IsDueToBeCancelled() && now >= cancel_at_) {
    Stop(Outcome::kCancelled,
         absl::StrCat("was cancelled by ", cancellation_->reason),
         cancellation_->with_stacks ? Force::kStacks : Force::kTerminate);
  }
  if (watchdog_.TakeNotice(now)) context_.reporter.Noticed(Describe());
  if (const std::optional<Force> force = watchdog_.TakeForce(now))
    context_.pool.Stop(request_.process, *force);
}

std::string WorkerWatch::Describe() const {
  const std::string worker = WorkerName(request_.worker);
  if (occupant().wants_lease) return absl::StrCat(worker, ": idle");
  const Duration elapsed = std::chrono::floor<std::chrono::milliseconds>(
      watchdog_.Elapsed(context_.now.active));
  return absl::StrCat(
      worker, ": ",
      in_flight_ ? context_.catalog.FullName(flight_.test) : PhaseText(),
      " is still running after ", FormatDuration(elapsed));
}

void WorkerWatch::On(NotStarted& event) {
  if (!event.out_of_resources) ReportDeath(event.message);
  ending_ = Ending{event.out_of_resources ? Ending::Kind::kOutOfResources
                                          : Ending::Kind::kDied,
                   phase_, 0, false, std::move(event.message)};
}

void WorkerWatch::On(Exited& event) {
  for (auto& [test, flight] : std::exchange(unresolved_, {})) {
    Abandon(test, Verdict::kLost, "its worker never said how it went");
  }
  const Phase phase = phase_;
  const Ending::Kind kind = End(event.status);
  ending_ = Ending{kind,
                   phase,
                   suite_,
                   tests_started_ > 0,
                   stopping_ && !stopping_->outcome ? stopping_->cause : "",
                   flight_.test};
  if (kind == Ending::Kind::kOrderly &&
      (event.status.ok() || !first_failure_at_)) {
    context_.exit_checks.NoteMade(finished_well_);
  } else {
    context_.exit_checks.NoteHidden(finished_well_);
  }
  if (holds_locks_) context_.pool.Lock(request_.process, {});
  if (!raced_.empty() && phase != Phase::kExit) {
    // Its exit status would have failed the run, and now nothing else will.
    RunError error = NewError(absl::StrCat("ThreadSanitizer reported on ",
                                           absl::StrJoin(raced_, ", ")));
    error.phase = PhaseName(Phase::kExit);
    context_.ledger.AddError(std::move(error));
  }
}

Ending::Kind WorkerWatch::End(const ExitStatus& status) {
  if (status.signal != "SIGXFSZ" || request_.piped || stopping_)
    return in_flight_ ? EndInTest(status) : EndOutsideTest(status);
  // A test has limited the size of files, and the file may have been ours. If
  // it was the test's own, it will die again.
  recovery_.UsePipes(request_.binary);
  if (in_flight_) {
    Land();
    context_.scheduler.grouping().NoteRun(flight_.test, false);
    RunAgain(flight_);
  }
  LeavePhase();
  return Ending::Kind::kStopped;
}

Ending::Kind WorkerWatch::EndInTest(const ExitStatus& status) {
  // In process the exit itself is witnessed, even where its status is not.
  const bool was_seen =
      status.code || !status.signal.empty() || context_.plan.in_process;
  const std::string subtest = flight_.transcript.SubtestInFlight();
  const Duration end =
      stopping_ ? std::max(stopping_->at, flight_.attempt.start) : at_;
  Land();
  context_.scheduler.grouping().NoteRun(flight_.test, false);
  if (stopping_ ? !stopping_->outcome : !was_seen) {
    Abandon(flight_.test, Verdict::kLost,
            absl::StrCat("it was running when ", WorkerName(request_.worker),
                         " could no longer be followed"));
    phase_transcript_ = std::move(flight_.transcript);
    ReportDeath(stopping_ ? stopping_->cause
                          : "the worker ended, and its exit status is unknown");
    return Ending::Kind::kDied;
  }
  Attempt& attempt = flight_.attempt;
  attempt.elapsed = end - attempt.start;
  attempt.exit = status;
  attempt.cause = stopping_
                      ? std::string(absl::StripPrefix(stopping_->cause, "was "))
                      : absl::StrCat("crashed while running this test: ",
                                     status.Describe());
  if (!subtest.empty())
    absl::StrAppend(&attempt.cause, ", in subtest \"", subtest, "\"");
  Conclude(flight_, stopping_ ? *stopping_->outcome : Outcome::kCrashed);
  return stopping_ ? Ending::Kind::kStopped : Ending::Kind::kCrashed;
}

bool WorkerWatch::FailuresExplain(const ExitStatus& status) const {
  constexpr int kMinusOne = 255;
  const int code = status.code.value_or(0);
  const bool fits = code == 1 || code == kMinusOne ||
                    (code > 0 && code == static_cast<int>(failed_tests_));
  if (!has_failure_ || !fits) return false;
  // Leak checks exit with 1 too.
  const std::string text = phase_transcript_.Text();
  return SanitizerReports(text).empty() &&
         !absl::StrContains(text, " leaked mock object");
}

bool WorkerWatch::SkipsExplain(const ExitStatus& status) const {
  // MemorySanitizer's status is the same.
  return status.code == kExitSkipped && (any_skipped_ || !any_passed_) &&
         SanitizerReports(phase_transcript_.Text()).empty();
}

Ending::Kind WorkerWatch::EndOutsideTest(const ExitStatus& status) {
  if (stopping_ && stopping_->outcome == Outcome::kCancelled) {
    if (cancellation_->urgent && phase_ != Phase::kBetweenTests)
      context_.ledger.Warn(absl::StrCat(WorkerName(request_.worker), " ",
                                        stopping_->cause, " during ",
                                        PhaseText()));
    LeavePhase();
    return Ending::Kind::kStopped;
  }
  if (stopping_ && stopping_->spared) {
    context_.ledger.Warn(absl::StrCat(
        WorkerName(request_.worker),
        " was killed without its tear-down: a test finished just as its time "
        "ran out"));
    LeavePhase();
    return Ending::Kind::kStopped;
  }
  if (stopping_) {
    ReportDeath(stopping_->outcome
                    ? absl::StrCat("the worker ", stopping_->cause)
                    : stopping_->cause);
    return stopping_->outcome ? Ending::Kind::kHung : Ending::Kind::kDied;
  }
  const bool is_sound =
      status.ok() || FailuresExplain(status) || SkipsExplain(status);
  if (phase_ != Phase::kExit || !is_sound) {
    const std::string after =
        raced_.empty() ? ""
                       : absl::StrCat(", after ThreadSanitizer reported on ",
                                      absl::StrJoin(raced_, ", "));
    ReportDeath(absl::StrCat(
        "the worker died outside any test: ", status.Describe(), after));
    return Ending::Kind::kDied;
  }
  if (const std::string report = ValgrindReport(phase_transcript_.Text());
      !report.empty()) {
    ReportDeath(absl::StrCat("Valgrind found errors: ", report));
    return Ending::Kind::kDied;
  }
  if (SkipsExplain(status)) context_.ledger.NoteSaysSkipped();
  const bool refused = environments_ && environments_ != Outcome::kPassed;
  const bool finished = dismissed_ || (!occupant().lasting && slot().given &&
                                       slot().Unstarted() == 0);
  if (!refused && !finished) {
    ReportDeath("the worker exited with status 0 before it had run its tests");
    return Ending::Kind::kQuitEarly;
  }
  LeavePhase();
  return Ending::Kind::kOrderly;
}

void WorkerWatch::ReportDeath(std::string message) {
  Attempt said;
  std::exchange(phase_transcript_, {}).MoveInto(said);
  RunError error = NewError(std::move(message));
  if (stopping_ && !stopping_->phase.empty()) error.phase = stopping_->phase;
  error.output = std::move(said.output);
  error.sanitizer_reports = std::move(said.sanitizer_reports);
  context_.ledger.AddError(std::move(error));
  LeavePhase();
}

}  // namespace gtest_parallel::internal
