// Finds out why a test failed, by running chosen tests in fresh processes.

#ifndef GTEST_PARALLEL_CORE_DIAGNOSIS_H_
#define GTEST_PARALLEL_CORE_DIAGNOSIS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/result.h"

namespace gtest_parallel::internal {

// One experiment.
struct Trial {
  // Run in this order, in one process. The last is the one in question.
  std::vector<TestId> tests;
  // Run at the same time, in a process of its own.
  std::optional<TestId> beside;
  // The question is how the process ends, not how the last test does.
  bool asks_about_exit = false;
};

enum class TrialResult : uint8_t {
  kGood,
  kBad,
  kUnknown,  // It never got that far, or time has run out.
};

using RunTrial = std::function<TrialResult(const Trial&)>;

// `record` has all its results, plain passes too.
Diagnosis DiagnoseTest(const RunRecord& record, const TestResult& result,
                       const RunTrial& run);

// For an error at a worker's exit. The culprits' ids are added to `culprits`.
Diagnosis DiagnoseExit(const RunRecord& record, ProcessId process,
                       const RunTrial& run, std::vector<TestId>& culprits);

// The tests that its process started before `last`, in order, each once.
std::vector<TestId> TestsBefore(const RunRecord& record, const Attempt& last);

// The tests that `process` started before `before`, in order, each once.
std::vector<TestId> TestsOfProcess(const RunRecord& record, ProcessId process,
                                   Duration before);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CORE_DIAGNOSIS_H_
