// From a test's attempts to its verdict.

#ifndef GTEST_PARALLEL_CORE_JUDGEMENT_H_
#define GTEST_PARALLEL_CORE_JUDGEMENT_H_

#include <string>
#include <vector>

#include "gtest_parallel/model/result.h"
#include "gtest_parallel/model/verdict.h"

namespace gtest_parallel::internal {

// Failed, crashed or timed out: what a rerun is for.
bool WentWrong(Outcome outcome);

// The verdict if no further attempt is made. There is at least one attempt, and
// all but the last went wrong.
Verdict VerdictOf(const std::vector<Attempt>& attempts, bool xfail);

// What --parallel_rerun_on searches: the assertions' messages, and for an
// attempt that was cut off its cause and output.
std::string FailureText(const Attempt& attempt);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CORE_JUDGEMENT_H_
