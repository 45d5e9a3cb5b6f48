// The ledger gives each selected test exactly one verdict, and enters results
// and errors in the run's record. It trusts nobody: a second verdict is an
// error, and a test that has none at the end is lost.

#ifndef GTEST_PARALLEL_SUPERVISE_LEDGER_H_
#define GTEST_PARALLEL_SUPERVISE_LEDGER_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "gtest_parallel/model/events.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/reporter.h"
#include "gtest_parallel/model/result.h"
#include "gtest_parallel/model/verdict.h"
#include "gtest_parallel/schedule/plan.h"
#include "gtest_parallel/supervise/judge.h"

namespace gtest_parallel::internal {

class Ledger {
 public:
  Ledger(RunRecord& record, const Plan& plan, Reporter& reporter);
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  // Each of these is now owed a verdict. They may be new to the catalog.
  void Expect(const std::vector<TestId>& tests, int64_t iteration);
  // For a test without attempts that is left out after all, or an entry whose
  // tests have taken its place.
  void Withdraw(TestId test, int64_t iteration);
  // How many tests are still owed one.
  uint64_t Unsettled() const { return record_.counts.selected - settled_; }

  // Takes an attempt that has ended; none is ever erased. True if the test
  // deserves a rerun. AwaitRerun or Settle follows.
  bool Append(TestId test, int64_t iteration, Attempt attempt);
  void AwaitRerun(TestId test, int64_t iteration);
  // Gives the test the verdict that its attempts come to.
  void Settle(TestId test, int64_t iteration);
  LastResult& LastResultOf(TestId test) { return record_.last_results[test]; }
  // Settles a test that will not run (again). Earlier attempts outweigh
  // `verdict`.
  void Abandon(TestId test, int64_t iteration, Verdict verdict,
               const std::string& reason);
  // Settles those of `tests` that a rule keeps from running, and removes them.
  void SettleUnrunnable(std::vector<TestId>& tests, int64_t iteration);

  void ForbidReruns() { reruns_allowed_ = false; }
  bool AllowsReruns() const { return reruns_allowed_; }

  void AddError(RunError error);
  void Warn(const std::string& warning);
  void AddProperty(PropertyRecorded property, int64_t iteration);
  void AddSpan(const PhaseSpan& span);
  void NoteOverhead(SuiteId suite, Duration overhead) {
    record_.suite_overheads[suite] = overhead;
  }
  // The least counts: a process that had to wait for a CPU tells little.
  void NoteStartUp(BinaryId binary, Duration elapsed) {
    std::optional<Duration>& least = record_.catalog.binaries[binary].start_up;
    least = std::min(least.value_or(kNever), elapsed);
  }
  void NoteSaysSkipped() { record_.says_skipped = true; }
  ProcessId OpenProcess(ProcessRecord process);
  void CloseProcess(ProcessId process, Duration end);

  // Whether the plan has the process's temporary folder kept.
  bool WantsFolderOf(ProcessId process) const;
  void NoteKeptFolder(ProcessId process, std::string path);

  // Whether anything so far would fail the run.
  bool HasFailure() const { return has_failure_; }
  // Whether a test of it has a failing verdict, or it has an error.
  bool HasFailed(BinaryId binary) const {
    return failed_binaries_.count(binary) > 0;
  }
  bool HasFailed(const Entry* entry) const {
    return failed_entries_.count(entry) > 0;
  }
  // Ends the record: loses what is unsettled, and judges the run.
  void Close(Duration elapsed);

 private:
  using Key = std::pair<int64_t, TestId>;

  struct Iteration {
    std::vector<bool> is_awaited;  // By place in `expected_`.
    size_t left = 0;
  };
  // A test that has attempts, and no verdict yet.
  struct Open {
    TestResult result;
    bool is_new = false;  // The reporter has not had its last attempt.
  };

  // False if the test was not awaited.
  bool StopAwaiting(TestId test, int64_t iteration);
  void Keep(TestResult& result, bool first_failure);
  bool IsFull() const;

  RunRecord& record_;
  const Plan& plan_;
  Reporter& reporter_;
  std::vector<TestId> expected_;  // In any iteration.
  std::vector<uint32_t> places_;  // By TestId: its index in `expected_`.

  bool reruns_allowed_ = true;
  bool has_failure_ = false;
  uint64_t settled_ = 0;
  std::map<int64_t, Iteration> iterations_;
  std::map<Key, Open> open_;
  std::set<BinaryId> failed_binaries_;
  std::set<const Entry*> failed_entries_;
  std::map<std::tuple<std::string, std::string, std::string>, size_t>
      error_index_;
  // Output kept so far, of results that fail the run and of those that do not.
  size_t failing_bytes_ = 0;
  size_t passing_bytes_ = 0;
  // An endless run reuses the entries of processes that nothing refers to.
  std::vector<bool> process_cited_;
  std::vector<ProcessId> free_processes_;
  std::set<ProcessId> troubled_processes_;  // Of those that are open.
  size_t kept_folders_ = 0;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_LEDGER_H_
