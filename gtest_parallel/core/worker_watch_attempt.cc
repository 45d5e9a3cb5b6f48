// WorkerWatch, continued: what a run of a test comes to.
#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "gtest_parallel/core/judgement.h"
#include "gtest_parallel/core/worker_watch.h"

namespace gtest_parallel::internal {

void WorkerWatch::NoteFailureAfter(uint32_t tests) {
  if (fails_fast_)
    halted_after_ = std::min(tests, halted_after_.value_or(tests));
}

bool WorkerWatch::EarnsVerdict(TestId test) const {
  return !context_.exit_checks.have_begun() &&
         !std::binary_search(lead_in_.begin(), lead_in_.end(), test);
}

void WorkerWatch::Abandon(TestId test, Verdict verdict,
                          const std::string& reason) {
  if (EarnsVerdict(test))
    context_.ledger.Abandon(test, iteration_, verdict, reason);
}

void WorkerWatch::RunAgain(Flight& flight) {
  flight.transcript = {};
  if (EarnsVerdict(flight.test))
    context_.scheduler.AddRerun(flight.test, iteration_, attempt_, {});
}

// Once a test is alone, GoogleTest's word on its suite is its word on the test.
bool WorkerWatch::Doubt(Flight& flight) {
  if (!context_.scheduler.grouping().SetApart(flight.test)) return false;
  flight.attempt.outcome = Outcome::kFailed;
  flight.transcript.MoveInto(flight.attempt);
  Tally(flight.test, flight.attempt, /*is_expected=*/false);
  if (EarnsVerdict(flight.test))
    context_.ledger.Doubt(flight.test, iteration_, std::move(flight.attempt));
  RunAgain(flight);
  return true;
}

// A stock binary's main may switch fail_fast on, unknown to us. GoogleTest then
// skips the tests after a failure, each without a word, at its own first line.
bool WorkerWatch::WasPassedOver(const Flight& flight) const {
  const std::vector<Part>& parts = flight.transcript.parts();
  const int line = context_.catalog.tests[flight.test].line;
  return context_.catalog.BinaryOf(flight.test).driver == Driver::kStock &&
         first_failure_at_ &&
         flight.attempt.tests_before > *first_failure_at_ &&
         parts.size() == 1 && parts.front().message.empty() &&
         (line == 0 || parts.front().line == line);
}

void WorkerWatch::Conclude(Flight& flight, Outcome outcome) {
  Attempt& attempt = flight.attempt;
  const TestId test = flight.test;
  if (outcome == Outcome::kSkipped) {
    if (halted_after_ && attempt.tests_before >= *halted_after_) {
      flight.transcript = {};
      return Abandon(test, Verdict::kCancelled,
                     "cancelled by --gtest_fail_fast");
    }
    // The failure that it gave way to may yet be excused.
    if (WasPassedOver(flight) && !context_.ledger.HasFailure())
      return RunAgain(flight);
  }
  if (outcome == Outcome::kFailed) NoteFailureAfter(attempt.tests_before + 1);
  const bool finished_well =
      outcome == Outcome::kPassed || outcome == Outcome::kSkipped;
  attempt.outcome = finished_well && flight.transcript.HasFailure()
                        ? Outcome::kFailed
                        : outcome;
  flight.transcript.MoveInto(attempt);
  const auto is_race = [](const std::string& report) {
    return absl::StrContains(report, "ThreadSanitizer");
  };
  if (finished_well && raced_.size() < 10 &&
      std::any_of(attempt.sanitizer_reports.begin(),
                  attempt.sanitizer_reports.end(), is_race)) {
    raced_.push_back(context_.catalog.FullName(test));
  }
  const bool is_expected = !EarnsVerdict(test) &&
                           attempt.outcome == Outcome::kFailed &&
                           context_.plan.policies.For(test).xfail &&
                           attempt.sanitizer_reports.empty();
  Tally(test, attempt, is_expected);
  if (!EarnsVerdict(test)) {
    if (WentWrong(attempt.outcome) && !is_expected)
      context_.exit_checks.NoteRelapse(test, attempt, NewError(""));
  } else if (context_.ledger.Conclude(test, iteration_, std::move(attempt))) {
    context_.scheduler.AddRerun(
        test, iteration_, attempt_ + 1,
        Later(context_.now.active, context_.plan.rerun_delay));
  }
}

void WorkerWatch::Tally(TestId test, const Attempt& attempt, bool is_expected) {
  if (attempt.outcome == Outcome::kFailed) {
    ++failed_tests_;
    has_failure_ = true;
    if (is_expected) return;
    first_failure_at_ =
        std::min(attempt.tests_before, first_failure_at_.value_or(UINT32_MAX));
  }
  if (attempt.outcome > Outcome::kSkipped) return;
  (attempt.outcome == Outcome::kPassed ? any_passed_ : any_skipped_) = true;
  finished_well_.emplace_back(test, attempt_);
  // A long repeat takes no more memory than a short one.
  if (finished_well_.size() < 4 * context_.catalog.tests.size()) return;
  std::sort(finished_well_.begin(), finished_well_.end());
  finished_well_.erase(
      std::unique(finished_well_.begin(), finished_well_.end()),
      finished_well_.end());
}

}  // namespace gtest_parallel::internal
