#include "gtest_parallel/report/console/failures_console.h"

#include "gtest_parallel/model/order.h"
#include "gtest_parallel/report/console/attempt_text.h"
#include "gtest_parallel/report/console/banners.h"

namespace gtest_parallel::internal {

bool FailuresConsole::IsWorthShowing(const TestResult& result) {
  if (result.is_set_aside && result.verdict == Verdict::kXfailed) return true;
  if (!FailsRun(result.verdict, /*fail_on_flaky=*/true)) {
    return !result.attempts.empty() &&
           !result.attempts.back().sanitizer_reports.empty();
  }
  return HasResultLine(result);
}

void FailuresConsole::AttemptFailed(const TestResult& result) {
  StartBlock(result);
  PrintRerunLine(out(), catalog(), result);
  WriteIfFull();
}

void FailuresConsole::ShowIteration(int64_t iteration, int seed) {
  if (iteration == 0) PrintNotes(out(), record(), seed);
}

void FailuresConsole::ShowResult(const TestResult& result, bool new_attempt) {
  if (!IsWorthShowing(result)) return;
  if (new_attempt) StartBlock(result);
  PrintResult(out(), record(), result);
  out().Add('\n');
}

void FailuresConsole::ShowError(const RunError& error) {
  PrintError(out(), catalog(), error, Unseen::kOutputAndParts);
  out().Add('\n');
}

void FailuresConsole::StartBlock(const TestResult& result) {
  if (record().repeat != 1) {
    out().Add("Iteration ", result.iteration + 1);
    if (record().shuffled)
      out().Add(", with a seed of ",
                SeedOfIteration(record().seed, result.iteration));
    out().Add(":\n");
  }
  PrintRunLine(out(), catalog(), result.test);
  const Attempt& attempt = result.attempts.back();
  PrintOutputAndParts(out(), attempt.output, attempt.parts);
  PrintCause(out(), result);
}

}  // namespace gtest_parallel::internal
