#ifndef GTEST_PARALLEL_SUPERVISE_JUDGE_H_
#define GTEST_PARALLEL_SUPERVISE_JUDGE_H_

#include <string>
#include <vector>

#include "gtest_parallel/model/policy.h"
#include "gtest_parallel/model/result.h"

namespace gtest_parallel::internal {

// From a test's attempts to its verdict. These functions are pure, and nothing
// else decides what a failure is excused by.

// Failed, crashed or timed out.
bool WentWrong(Outcome outcome);

// Whether the attempt went wrong, and that does not fail the run.
bool IsExcused(const Attempt& attempt, const Policy& policy);

// Whether a test that has gone wrong so many times before may have another
// chance after this attempt.
bool MayBeRerun(const Attempt& attempt, int earlier_failures,
                const Policy& policy);

struct Judgement {
  Verdict verdict = Verdict::kLost;  // If no further attempt is made.
  bool deserves_rerun = false;
};
Judgement Judge(const std::vector<Attempt>& attempts, const Policy& policy);

// What --parallel_rerun_on searches: the assertions' messages, and for an
// attempt that was cut off its cause and output.
std::string FailureText(const Attempt& attempt);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_JUDGE_H_
