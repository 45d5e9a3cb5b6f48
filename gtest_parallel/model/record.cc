#include "gtest_parallel/model/record.h"

#include <algorithm>

namespace gtest_parallel::internal {

RunError FailureInCollection(const std::string& binary, std::string message) {
  RunError error;
  error.kind = RunError::Kind::kFailure;
  error.binary = binary;
  error.phase = PhaseName(Phase::kCollection);
  error.message = std::move(message);
  return error;
}

RunStatus Judge(const RunRecord& record) {
  if (!record.interrupted_by.empty()) return RunStatus::kInterrupted;
  const Counts& counts = record.counts;
  const bool worker_error = std::any_of(
      record.errors.begin(), record.errors.end(), [](const RunError& error) {
        return error.kind == RunError::Kind::kWorkerError;
      });
  if (worker_error || counts[Verdict::kLost] > 0 ||
      counts.Settled() != counts.selected) {
    return RunStatus::kBroken;
  }
  const bool test_failed = std::any_of(
      kAllVerdicts.begin(), kAllVerdicts.end(), [&](Verdict verdict) {
        return counts[verdict] > 0 && FailsRun(verdict, record.fail_on_flaky);
      });
  return test_failed || !record.errors.empty() ? RunStatus::kFailed
                                               : RunStatus::kPassed;
}

}  // namespace gtest_parallel::internal
