#include "gtest_parallel/report/entry_results.h"

namespace gtest_parallel::internal {

void EntryTally::Add(const TestResult& result) {
  ++counts[result.verdict];
  if (!result.attempts.empty())
    in_tests = Later(in_tests, result.attempts.back().elapsed);
}

Verdict EntryTally::verdict() const {
  for (const Verdict verdict :
       {Verdict::kCrashed, Verdict::kTimedOut, Verdict::kFailed,
        Verdict::kXpassed, Verdict::kLost, Verdict::kCancelled, Verdict::kFlaky,
        Verdict::kPassed, Verdict::kXfailed}) {
    if (counts[verdict] > 0) return verdict;
  }
  return Verdict::kSkipped;
}

}  // namespace gtest_parallel::internal
