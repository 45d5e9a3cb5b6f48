#ifndef GTEST_PARALLEL_COORDINATOR_SESSION_H_
#define GTEST_PARALLEL_COORDINATOR_SESSION_H_

#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gtest_parallel/coordinator/event_loop.h"
#include "gtest_parallel/coordinator/listing.h"
#include "gtest_parallel/coordinator/planning.h"
#include "gtest_parallel/coordinator/starts.h"
#include "gtest_parallel/supervise/run.h"

namespace gtest_parallel::internal {

// One run from its plan to its summary, whatever runs its tests.
class Session {
 public:
  // No test has run if this fails. `job` must outlive the session.
  static absl::StatusOr<std::unique_ptr<Session>> Open(Job& job,
                                                       bool in_process,
                                                       Notes notes);

  // Tells the reporters that the run begins, and returns its state machine.
  std::unique_ptr<Run> Begin(Pool& pool);

  // Adds a binary that has been listed to the plan. After the last, it returns
  // the warnings that take all of them to tell.
  std::vector<std::string> Add(BinaryId binary);

  // After Run::Close: writes reports, history and summary. Returns the exit
  // status, or dies by the signal that interrupted the run.
  int Finish();

  Job& job() const { return job_; }
  RunRecord& record() { return record_; }
  const Plan& plan() const { return plan_; }

  Reporter& reporter() const { return *reporter_; }
  const RunClock& clock() const { return job_.clock; }

 private:
  explicit Session(Job& job);

  Job& job_;
  StartPlanner starts_{job_};
  RunRecord record_;
  History history_;
  const RuleMatcher users_rules_{job_.settings};
  Notes notes_;
  Plan plan_;

  std::unique_ptr<Reporter> reporter_;
};

// Runs the session's tests in worker processes, and finishes it. The
// `listing`, if there was one, goes on meanwhile.
int RunWorkers(Session& session, EventLoop& loop,
               std::unique_ptr<Listing> listing = nullptr);

// Prints what --parallel_explain asks for. Returns the exit status.
int PrintExplanation(Job& job);

// Says on stderr why nothing can run. Returns the exit status for bad input.
int Refuse(const absl::Status& status);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_SESSION_H_
