// The ledger gives each selected test exactly one verdict, and enters results
// and errors in the run's record. It trusts nobody: a second verdict is an
// error, and a test that has none at the end is lost.

#ifndef GTEST_PARALLEL_SUPERVISE_LEDGER_H_
#define GTEST_PARALLEL_SUPERVISE_LEDGER_H_

#include <cstdint>
#include <map>
#include <memory>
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

namespace re2 {
class RE2;
}  // namespace re2

namespace gtest_parallel::internal {

// From a test's attempts to its verdict.

// Failed, crashed or timed out: what a rerun is for.
bool WentWrong(Outcome outcome);

// The verdict if no further attempt is made. There is at least one attempt, and
// all but the last went wrong.
Verdict VerdictOf(const std::vector<Attempt>& attempts, const Policy& policy);

// Whether the attempt went wrong, and xfail or quarantine excuses that.
bool IsExcused(const Attempt& attempt, const Policy& policy);

// What --parallel_rerun_on searches: the assertions' messages, and for an
// attempt that was cut off its cause and output.
std::string FailureText(const Attempt& attempt);

class Ledger {
 public:
  // `selected` are the tests of one iteration.
  Ledger(RunRecord& record, const Plan& plan, Reporter& reporter,
         const std::vector<TestId>& selected);
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  ~Ledger();

  void OpenIteration(int64_t iteration, int seed);
  // In a run of one iteration: the catalog has grown, and `selected` by
  // `added`.
  void Grow(size_t added);
  // How many tests of the open iterations still lack a verdict.
  uint64_t Unsettled() const { return record_.counts.selected - settled_; }

  // Takes an attempt that has ended. True if the test is to be rerun; if not,
  // it has its verdict, unless that would fail the run and we are to `hold` it.
  bool Conclude(TestId test, int64_t iteration, Attempt attempt,
                bool hold = false);
  // Whether the test has had attempts, and no verdict.
  bool IsHeld(TestId test, int64_t iteration) const {
    return awaiting_rerun_.count({iteration, test}) > 0;
  }
  // Settles a test that is held, maybe with a last attempt. Without a
  // `verdict`, its attempts decide.
  void Resolve(TestId test, int64_t iteration, std::optional<Attempt> attempt,
               std::optional<Verdict> verdict, std::string reason);
  // The test has passed, and its entry, which has no other, has since failed.
  void Overturn(TestId test, int64_t iteration, Attempt attempt,
                std::string reason);
  LastResult& LastResultOf(TestId test) { return record_.last_results[test]; }
  // The test did not pass, and runs again only to learn whether it skipped. If
  // it then passes, this attempt is the one that counts.
  void Doubt(TestId test, int64_t iteration, Attempt failed) {
    doubted_[{iteration, test}] = std::move(failed);
  }
  // Settles a test that will not run (again). Earlier attempts outweigh
  // `verdict`.
  void Abandon(TestId test, int64_t iteration, Verdict verdict,
               const std::string& reason);
  // Settles those of `tests` that a rule keeps from running, and removes them.
  void SettleUnrunnable(std::vector<TestId>& tests, int64_t iteration);

  void ForbidReruns() { reruns_allowed_ = false; }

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
  // Ends the record: loses what is unsettled, and judges the run.
  void Close(Duration elapsed);

 private:
  using Key = std::pair<int64_t, TestId>;

  struct Iteration {
    std::vector<bool> settled;  // By place in `selected_`.
    size_t left = 0;
  };

  void FitCatalog(size_t added);
  TestResult TakeResult(TestId test, int64_t iteration);
  bool DeservesRerun(const TestResult& result) const;
  bool MarkSettled(const TestResult& result);
  void Settle(TestResult& result, bool new_attempt);
  void Keep(TestResult& result, bool first_failure);
  bool IsFull() const;

  RunRecord& record_;
  const Plan& plan_;
  Reporter& reporter_;
  const std::vector<TestId>& selected_;
  std::vector<uint32_t> places_;  // By TestId: its index in `selected_`.
  std::unique_ptr<re2::RE2> rerun_on_;
  bool reruns_allowed_ = true;
  bool has_failure_ = false;
  uint64_t settled_ = 0;
  std::map<int64_t, Iteration> iterations_;
  std::map<Key, TestResult> awaiting_rerun_;
  std::map<Key, Attempt> doubted_;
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
