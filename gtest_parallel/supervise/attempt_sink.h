#ifndef GTEST_PARALLEL_SUPERVISE_ATTEMPT_SINK_H_
#define GTEST_PARALLEL_SUPERVISE_ATTEMPT_SINK_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gtest_parallel/supervise/context.h"
#include "gtest_parallel/supervise/exit_checks.h"
#include "gtest_parallel/supervise/phase_log.h"

namespace gtest_parallel::internal {

// Takes the attempts of one process to the ledger, or to the checks at exit if
// they earn no verdict. It remembers what they make of the process's exit.
class AttemptSink {
 public:
  AttemptSink(const Context& context, ExitChecks& exit_checks,
              const PhaseLog& phases)
      : context_(context), exit_checks_(exit_checks), phases_(phases) {}

  // A batch that `halts` does so at its first failure. All its tests earn
  // verdicts.
  void BeginLease(const Unit& unit, bool halts);
  const Unit& lease() const { return lease_; }  // Without its tests.
  // If so, what follows are GoogleTest's skips.
  bool has_halted() const { return halted_after_.has_value(); }

  void Take(TestId test, Attempt attempt, bool was_passed_over);
  void NoteFailureOutsideTests(uint32_t tests_before);

  // Whether main may have returned the status for how the tests went.
  // `last_words` is what it printed after them.
  bool FailuresExplain(const ExitStatus& status,
                       const Transcript& last_words) const;
  bool SkipsExplain(const ExitStatus& status,
                    const Transcript& last_words) const;
  // "ThreadSanitizer reported on A.B", of tests that finished well; or nothing.
  std::string Races() const;
  void NoteExit(const ExitStatus& status, bool is_orderly);

 private:
  void HaltAfter(uint32_t tests);
  void NoteFinishedWell(TestId test, const Attempt& attempt);

  const Context& context_;
  ExitChecks& exit_checks_;
  const PhaseLog& phases_;
  Unit lease_;
  bool halts_ = false;
  std::optional<uint32_t> halted_after_;  // So many tests.
  std::vector<std::string> raced_;
  ExitChecks::Tests finished_well_;
  bool any_passed_ = false;
  bool any_skipped_ = false;
  bool has_failure_ = false;  // In a test or outside.
  int failed_tests_ = 0;
  // An xfail that earns no verdict here is expected to fail.
  bool has_unexpected_failure_ = false;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_ATTEMPT_SINK_H_
