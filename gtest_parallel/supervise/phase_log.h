#ifndef GTEST_PARALLEL_SUPERVISE_PHASE_LOG_H_
#define GTEST_PARALLEL_SUPERVISE_PHASE_LOG_H_

#include <string>

#include "gtest_parallel/supervise/context.h"
#include "gtest_parallel/supervise/transcript.h"

namespace gtest_parallel::internal {

// What a worker or a hook does outside tests: the phase that it is in, what it
// prints there, and the error if it dies there.
class PhaseLog {
 public:
  PhaseLog(const Context& context, const StartRequest& request, Phase first)
      : context_(context),
        request_(request),
        phase_(first),
        start_(context.now.wall) {}

  Phase phase() const { return phase_; }
  SuiteId suite() const { return suite_; }  // For the two suite phases.
  Duration start() const { return start_; }
  Transcript& transcript() { return transcript_; }
  std::string Name() const;
  RunError NewError(std::string message) const;

  // These end the present phase.
  void Enter(Phase phase, SuiteId suite, Duration at);
  void Leave(Duration at);
  // With a worker error, under `other_name` if there is one.
  void Fail(std::string message, Duration at,
            const std::string& other_name = "");

 private:
  const Context& context_;
  const StartRequest& request_;
  Phase phase_;
  SuiteId suite_ = 0;
  Duration start_;
  Transcript transcript_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_PHASE_LOG_H_
