#ifndef GTEST_PARALLEL_MODEL_REPORTER_H_
#define GTEST_PARALLEL_MODEL_REPORTER_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/result.h"
#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

// The one ordered stream of a run's events. Every method does nothing unless
// it is overridden.
class Reporter {
 public:
  virtual ~Reporter() = default;

  // First. `record` outlives the run, and is kept up to date: by the time of
  // any later call its counts and processes include that event.
  virtual void RunStarted(const RunRecord& /*record*/) {}
  // Tests of earlier iterations may still be running. `iteration` is from 0.
  virtual void IterationStarted(int64_t /*iteration*/, int /*seed*/) {}
  // Its listing has ended during the run, and it is now in the catalog.
  virtual void BinaryAdded(BinaryId /*binary*/) {}

  virtual void TestStarted(int /*worker*/, TestId /*test*/) {}
  // Only with one worker, a few times a second: how the attempt that is running
  // has begun.
  virtual void AttemptSoFar(TestId /*test*/, const Attempt& /*attempt*/) {}
  // result.attempts.back() went wrong, and the test will be rerun.
  // result.verdict means nothing yet.
  virtual void AttemptFailed(const TestResult& /*result*/) {}
  // Once for each selected test and iteration. `new_attempt` says that
  // result.attempts.back() has just ended; otherwise the test never started, or
  // AttemptFailed has told of all its attempts.
  virtual void TestSettled(const TestResult& /*result*/, bool /*new_attempt*/) {
  }
  // The worker no longer runs the test that it last started.
  virtual void WorkerLeftTest(int /*worker*/) {}
  // What a worker printed during a phase that ended without a worker error.
  virtual void PhasePrinted(int /*worker*/, absl::string_view /*output*/) {}
  // Only for the live console: bytes as a worker writes them, in any pieces.
  virtual void OutputArrived(int /*worker*/, absl::string_view /*bytes*/) {}
  // Not called again for further occurrences of the same error.
  virtual void ErrorRecorded(const RunError& /*error*/) {}
  // One line to show now. Warnings are also in the record, for the summary.
  virtual void Noticed(absl::string_view /*line*/) {}
  virtual void Warned(absl::string_view /*line*/) {}
  // The stacks of the worker that the last notice was about.
  virtual void StacksArrived(absl::string_view /*stacks*/) {}

  // The coordinator is about to wait: the time to write out what has gathered.
  // While workers run, it comes at least four times a second.
  virtual void Flush(Duration /*now*/) {}
  // Last, after the report files are written.
  virtual void RunFinished(const RunRecord& /*record*/) {}
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_REPORTER_H_
