// What must hold of the verdict on any attempts, under any policy.
#include "gtest_parallel/supervise/judge.h"

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace gtest_parallel::internal {
namespace {

struct Case {
  Policy policy;
  std::vector<Attempt> attempts;
};

Case RandomCase(uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto one_in = [&](uint64_t odds) { return random() % odds == 0; };
  Case made;
  made.policy.reruns = static_cast<int>(random() % 4);
  made.policy.xfail = one_in(5);
  if (one_in(5)) made.policy.quarantine_source = "a rule";
  if (one_in(5)) made.policy.rerun_on = "busy";
  made.attempts.resize(1 + random() % 4);
  for (Attempt& attempt : made.attempts) {
    attempt.outcome = static_cast<Outcome>(one_in(3) ? 0 : random() % 6);
    attempt.cause = one_in(2) ? "busy" : "wrong";
    if (one_in(10)) attempt.sanitizer_reports = {"a report"};
    attempt.is_forgiven = one_in(10);
    attempt.failed_outside_test = one_in(10);
  }
  return made;
}

bool EndedBadly(const Attempt& attempt) {
  return attempt.outcome >= Outcome::kFailed &&
         attempt.outcome != Outcome::kCancelled;
}

// As the documentation has it, and without the judge's own functions.
bool IsHeldAgainstIt(const Attempt& attempt, const Policy& policy) {
  if (!EndedBadly(attempt)) return false;
  if (!attempt.sanitizer_reports.empty() || attempt.failed_outside_test)
    return true;
  return !attempt.is_forgiven && policy.quarantine_source.empty() &&
         !(policy.xfail && attempt.outcome == Outcome::kFailed);
}

void CheckJudgement(const Policy& policy, std::vector<Attempt> attempts) {
  const Judgement judgement = Judge(attempts, policy);
  const bool is_green = !FailsRun(judgement.verdict, false);
  int failures = 0;
  bool is_made_up_for = true;
  bool is_past_help = false;
  for (const Attempt& attempt : attempts) {
    if (IsHeldAgainstIt(attempt, policy)) {
      is_made_up_for = false;
      is_past_help |= ++failures > policy.reruns ||
                      !attempt.sanitizer_reports.empty() ||
                      (!policy.rerun_on.empty() && attempt.cause != "busy");
    } else if (attempt.outcome == Outcome::kPassed || EndedBadly(attempt)) {
      is_made_up_for = true;
      is_past_help |= !EndedBadly(attempt) && policy.xfail &&
                      policy.quarantine_source.empty();
    }
  }
  EXPECT_NE(judgement.verdict, Verdict::kLost);
  EXPECT_EQ(is_green, is_made_up_for && !is_past_help &&
                          (failures > 0 ||
                           attempts.back().outcome != Outcome::kCancelled));
  EXPECT_EQ(judgement.verdict == Verdict::kFlaky, is_green && failures > 0);
  EXPECT_EQ(judgement.deserves_rerun,
            !is_past_help && IsHeldAgainstIt(attempts.back(), policy));

  // What no rerun is owed for, no later pass makes up for.
  attempts.emplace_back();
  if (is_past_help) {
    EXPECT_EQ(Judge(attempts, policy).verdict, judgement.verdict);
  }
}

TEST(Judge, PassesJustWhatThePolicyExcusesOrARerunMakesUpFor) {
  for (uint64_t seed = 0; seed < 5000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Case made = RandomCase(seed);
    CheckJudgement(made.policy, made.attempts);
  }
}

}  // namespace
}  // namespace gtest_parallel::internal
