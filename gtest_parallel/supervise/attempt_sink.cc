#include "gtest_parallel/supervise/attempt_sink.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"

namespace gtest_parallel::internal {

void AttemptSink::BeginLease(const Unit& unit, bool halts) {
  lease_ = unit.EmptyCopy();
  halts_ = halts;
}

void AttemptSink::HaltAfter(uint32_t tests) {
  if (halts_) halted_after_ = std::min(tests, halted_after_.value_or(tests));
}

void AttemptSink::NoteFailureOutsideTests(uint32_t tests_before) {
  has_failure_ = true;
  if (IsSuitePhase(phases_.phase())) HaltAfter(tests_before);
}

void AttemptSink::Take(TestId test, Attempt attempt, bool was_passed_over) {
  Ledger& ledger = context_.ledger;
  const bool earns_verdict = lease_.EarnsVerdict(test);
  Request again = {
      {test}, lease_.iteration, lease_.attempt, Purpose::kVerdicts, Duration()};
  if (attempt.outcome == Outcome::kSkipped && halted_after_ &&
      attempt.tests_before >= *halted_after_) {
    return ledger.Abandon(test, lease_.iteration, Verdict::kCancelled,
                          "cancelled by --gtest_fail_fast");
  }
  // It has not run, and the failure that it gave way to may yet be excused.
  if (was_passed_over && has_unexpected_failure_ && !ledger.HasFailure())
    return earns_verdict ? context_.scheduler.Queue(again) : void();

  const bool is_expected =
      !earns_verdict && IsExcused(attempt, context_.plan.policies.For(test));
  if (attempt.outcome == Outcome::kFailed) {
    ++failed_tests_;
    has_failure_ = true;
    has_unexpected_failure_ |= !is_expected;
    HaltAfter(attempt.tests_before + 1);
  } else if (attempt.outcome <= Outcome::kSkipped) {
    NoteFinishedWell(test, attempt);
  }
  if (!earns_verdict) {
    if (WentWrong(attempt.outcome) && !is_expected)
      exit_checks_.NoteWentWrong(test, attempt, lease_.purpose,
                                 phases_.NewError(""));
  } else if (ledger.Append(test, lease_.iteration, std::move(attempt))) {
    ledger.AwaitRerun(test, lease_.iteration);
    ++again.attempt;
    again.due =
        Later(context_.now.active, context_.record.settings.rerun_delay);
    context_.scheduler.Queue(again);
  } else {
    ledger.Settle(test, lease_.iteration);
  }
}

void AttemptSink::NoteFinishedWell(TestId test, const Attempt& attempt) {
  const auto is_race = [](const std::string& report) {
    return absl::StrContains(report, "ThreadSanitizer");
  };
  if (raced_.size() < 10 &&
      std::any_of(attempt.sanitizer_reports.begin(),
                  attempt.sanitizer_reports.end(), is_race))
    raced_.push_back(context_.catalog.FullName(test));
  (attempt.outcome == Outcome::kPassed ? any_passed_ : any_skipped_) = true;
  finished_well_.emplace_back(test, lease_.attempt);
  // A long repeat takes no more memory than a short one.
  if (finished_well_.size() < 4 * context_.catalog.tests.size()) return;
  std::sort(finished_well_.begin(), finished_well_.end());
  finished_well_.erase(
      std::unique(finished_well_.begin(), finished_well_.end()),
      finished_well_.end());
}

std::string AttemptSink::Races() const {
  return raced_.empty()
             ? ""
             : "ThreadSanitizer reported on " + absl::StrJoin(raced_, ", ");
}

bool AttemptSink::FailuresExplain(const ExitStatus& status,
                                  const Transcript& last_words) const {
  return has_failure_ && !last_words.HasSanitizerReport() &&
         status.FitsFailures(failed_tests_, last_words.Text());
}

bool AttemptSink::SkipsExplain(const ExitStatus& status,
                               const Transcript& last_words) const {
  // MemorySanitizer's status is the same.
  return status.code == kExitSkipped && (any_skipped_ || !any_passed_) &&
         !last_words.HasSanitizerReport();
}

void AttemptSink::NoteExit(const ExitStatus& status, bool is_orderly) {
  if (is_orderly && (status.ok() || !has_unexpected_failure_)) {
    exit_checks_.NoteMade(finished_well_);
  } else {
    exit_checks_.NoteHidden(finished_well_);
  }
  if (raced_.empty() || phases_.phase() == Phase::kExit) return;
  // Its exit status would have failed the run, and now nothing else will.
  RunError error = phases_.NewError(Races());
  error.phase = PhaseName(Phase::kExit);
  context_.ledger.AddError(std::move(error));
}

}  // namespace gtest_parallel::internal
