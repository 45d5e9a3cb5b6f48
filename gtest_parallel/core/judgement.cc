#include "gtest_parallel/core/judgement.h"

#include "absl/strings/str_cat.h"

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

}  // namespace

bool WentWrong(Outcome outcome) {
  return outcome == Outcome::kFailed || outcome == Outcome::kCrashed ||
         outcome == Outcome::kTimedOut;
}

Verdict VerdictOf(const std::vector<Attempt>& attempts, bool xfail) {
  const Attempt& last = attempts.back();
  const bool rerun = attempts.size() > 1;
  if (last.outcome == Outcome::kPassed && xfail) return Verdict::kXpassed;
  if (last.outcome == Outcome::kPassed)
    return rerun ? Verdict::kFlaky : Verdict::kPassed;
  if (last.outcome == Outcome::kFailed && xfail &&
      last.sanitizer_reports.empty())
    return rerun ? Verdict::kFlaky : Verdict::kXfailed;
  // A rerun that skips, or is cancelled, excuses nothing.
  if (rerun && !WentWrong(last.outcome))
    return Plainly(attempts[attempts.size() - 2].outcome);
  return Plainly(last.outcome);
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
