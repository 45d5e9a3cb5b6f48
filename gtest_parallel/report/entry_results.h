// What the tests of one entry come to together.

#ifndef GTEST_PARALLEL_REPORT_ENTRY_RESULTS_H_
#define GTEST_PARALLEL_REPORT_ENTRY_RESULTS_H_

#include "gtest_parallel/model/result.h"
#include "gtest_parallel/model/time.h"
#include "gtest_parallel/model/verdict.h"

namespace gtest_parallel::internal {

struct EntryTally {
  Counts counts;  // Only `verdicts` is kept.
  Duration in_tests{};

  void Add(const TestResult& result);
  // The gravest of its tests' verdicts; skipped only if all are.
  Verdict verdict() const;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_ENTRY_RESULTS_H_
