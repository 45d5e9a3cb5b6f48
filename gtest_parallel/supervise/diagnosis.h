// Finds out why a test failed, by running chosen tests in fresh processes.

#ifndef GTEST_PARALLEL_SUPERVISE_DIAGNOSIS_H_
#define GTEST_PARALLEL_SUPERVISE_DIAGNOSIS_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/result.h"

namespace gtest_parallel::internal {

// Whether these tests, in order, have the effect sought; absent if unknown.
using HasEffect =
    std::function<std::optional<bool>(const std::vector<TestId>&)>;

// A subset of `suspects`, in order, that has the effect and has no test to
// spare; absent if a trial was inconclusive or the effect is not steady. All
// the suspects together must have the effect, and none at all must not. k
// culprits among n take about k * (log2(n) + 1) trials.
std::optional<std::vector<TestId>> FindCulprits(std::vector<TestId> suspects,
                                                const HasEffect& has_effect);

// One experiment.
struct Trial {
  // Run in this order, in one process. The last is the one in question.
  std::vector<TestId> tests;
  // Run at the same time, in a process of its own.
  std::optional<TestId> beside;
  // The question is how the process ends, not how the last test does.
  bool asks_about_exit = false;
  bool has_private_networks = false;
  // How long before the test the other starts. Below zero, it starts after.
  Duration lead{};
  // A test that runs inside an entry has the rest of the entry run with it.
  bool runs_whole_entries = false;
};

enum class TrialResult : uint8_t {
  kGood,
  kBad,
  kUnknown,  // It never got that far, or time has run out.
};

using RunTrial = std::function<TrialResult(const Trial&)>;

// `record` has all its results, plain passes too. An entry that has failed
// outside its tests is tried for an error at exit first, as by DiagnoseExit.
Diagnosis DiagnoseTest(const RunRecord& record, const TestResult& result,
                       const RunTrial& run, std::vector<TestId>& culprits);

// For an error at a worker's exit. The culprits' ids are added to `culprits`.
Diagnosis DiagnoseExit(const RunRecord& record, ProcessId process,
                       const RunTrial& run, std::vector<TestId>& culprits);

// The tests that its process started before `last`, in order, each once.
std::vector<TestId> TestsBefore(const RunRecord& record, const Attempt& last);

// The tests that `process` started before `before`, in order, each once.
std::vector<TestId> TestsOfProcess(const RunRecord& record, ProcessId process,
                                   Duration before);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_DIAGNOSIS_H_
