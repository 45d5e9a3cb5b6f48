#include "gtest_parallel/supervise/judge.h"

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/text.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

Verdict Plainly(Outcome outcome) {
  switch (outcome) {
    case Outcome::kPassed:
      return Verdict::kPassed;
    case Outcome::kSkipped:
      return Verdict::kSkipped;
    case Outcome::kFailed:
      return Verdict::kFailed;
    case Outcome::kCrashed:
      return Verdict::kCrashed;
    case Outcome::kTimedOut:
      return Verdict::kTimedOut;
    case Outcome::kCancelled:
      return Verdict::kCancelled;
  }
  return Verdict::kLost;
}

// Neither a rule nor a later pass makes up for a sanitizer's report.
bool CanBeMadeUpFor(const Attempt& attempt) {
  return WentWrong(attempt.outcome) && attempt.sanitizer_reports.empty();
}

}  // namespace

bool WentWrong(Outcome outcome) {
  return outcome == Outcome::kFailed || outcome == Outcome::kCrashed ||
         outcome == Outcome::kTimedOut;
}

bool IsExcused(const Attempt& attempt, const Policy& policy) {
  return CanBeMadeUpFor(attempt) && !attempt.failed_outside_test &&
         (attempt.is_forgiven || policy.IsQuarantined() ||
          (policy.xfail && attempt.outcome == Outcome::kFailed));
}

bool MayBeRerun(const Attempt& attempt, int earlier_failures,
                const Policy& policy) {
  return CanBeMadeUpFor(attempt) && earlier_failures < policy.reruns &&
         (policy.rerun_on.empty() ||
          RE2::PartialMatch(ValidUtf8(FailureText(attempt)),
                            RE2(policy.rerun_on, RE2::Quiet)));
}

Judgement Judge(const std::vector<Attempt>& attempts, const Policy& policy) {
  Verdict verdict = Verdict::kLost;
  int failures = 0;
  for (const Attempt& attempt : attempts) {
    if (IsExcused(attempt, policy)) {
      verdict = failures > 0 ? Verdict::kFlaky : Verdict::kXfailed;
    } else if (WentWrong(attempt.outcome)) {
      verdict = Plainly(attempt.outcome);
      // An entry may have run again for the sake of another of its tests.
      if (!MayBeRerun(attempt, failures++, policy)) return {verdict, false};
    } else if (attempt.outcome == Outcome::kPassed) {
      if (policy.xfail && !policy.IsQuarantined())
        return {Verdict::kXpassed, false};
      verdict = failures > 0 ? Verdict::kFlaky : Verdict::kPassed;
    } else if (failures == 0) {
      // After a failure, a skip or a cancellation excuses nothing.
      verdict = Plainly(attempt.outcome);
    }
  }
  return {verdict, FailsRun(verdict, false) && !attempts.empty() &&
                       WentWrong(attempts.back().outcome)};
}

std::string FailureText(const Attempt& attempt) {
  std::string text;
  for (const Part& part : attempt.parts) {
    if (!part.is_skip)
      absl::StrAppend(&text, part.file, ":", part.line, ": ", part.message,
                      "\n");
  }
  if (!attempt.cause.empty())
    absl::StrAppend(&text, attempt.cause, "\n", attempt.output);
  return text;
}

}  // namespace gtest_parallel::internal
