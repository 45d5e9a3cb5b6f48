#ifndef GTEST_PARALLEL_SUPERVISE_TALLY_H_
#define GTEST_PARALLEL_SUPERVISE_TALLY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "gtest_parallel/supervise/exit_checks.h"

namespace gtest_parallel::internal {

// How the tests of one process have gone, and what that makes of its exit.
class Tally {
 public:
  explicit Tally(const Catalog& catalog) : catalog_(catalog) {}

  // An xfail that earns no verdict here `is_expected` to fail.
  void Add(TestId test, uint32_t number, const Attempt& attempt,
           bool is_expected);
  void NoteFailureOutsideTests() { has_failure_ = true; }
  // For a test that finished well: a race makes ThreadSanitizer fail the exit.
  void NoteRaces(TestId test, const Attempt& attempt);

  // Whether one of its first so many tests failed, against expectation.
  bool FailedBefore(uint32_t tests) const { return first_failure_at_ < tests; }
  const ExitChecks::Tests& finished_well() const { return finished_well_; }
  // "ThreadSanitizer reported on A.B", or nothing.
  std::string Races() const;
  // Whether main may have returned the status for how the tests went. `printed`
  // is what came after them.
  bool FailuresExplain(const ExitStatus& status,
                       const std::string& printed) const;
  bool SkipsExplain(const ExitStatus& status, const std::string& printed) const;

 private:
  const Catalog& catalog_;
  std::vector<std::string> raced_;
  ExitChecks::Tests finished_well_;
  bool any_passed_ = false;
  bool any_skipped_ = false;
  bool has_failure_ = false;  // In a test or outside.
  int failed_tests_ = 0;
  uint32_t first_failure_at_ = UINT32_MAX;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_TALLY_H_
