#ifndef GTEST_PARALLEL_SUPERVISE_ENTRY_TRIALS_H_
#define GTEST_PARALLEL_SUPERVISE_ENTRY_TRIALS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gtest_parallel/supervise/context.h"
#include "gtest_parallel/supervise/printed_results.h"

namespace gtest_parallel::internal {

// What one of our own processes came to, in a binary that has trials.
struct SharedProcess {
  BinaryId binary = 0;
  Purpose purpose = Purpose::kVerdicts;
  // Those that finished well, or in a trial all that it was to run.
  std::vector<TestId> tests;
  std::vector<TestId> unrun;     // It could not run these, nor would another.
  std::vector<RunError> errors;  // Outside tests, and not yet in the ledger.
  bool test_went_wrong = false;
  bool was_cut_off = false;  // In a test, so its exit showed nothing.
};

// CTest gives each entry a process, and we share out its tests otherwise. That
// must not fail an entry that CTest would pass. So what goes wrong is held back
// until the entry's own command has run, and that decides:
//
// - A test that failed, and passes there, is flaky. The history then has its
//   entry run by that command from the start.
// - An error outside tests is narrowed, by halves, to single entries.
// - Tests that our process could not run are judged by what the command prints.
//
// A trial is no second chance. Where our process had the entry's tests and no
// others, its failure is excused only if it comes again in another such
// process.
class EntryTrials {
 public:
  explicit EntryTrials(Context& context) : context_(context) {}

  // Takes one binary's tests of an iteration. Returns those for the scheduler.
  std::vector<TestId> Admit(const std::vector<TestId>& tests,
                            int64_t iteration);

  void NoteLease(const std::vector<TestId>& tests);
  // As Ledger::Conclude.
  bool Conclude(TestId test, Attempt attempt);
  void NoteEnd(SharedProcess process);
  // The command has run, for the entry of `test`.
  void NoteEntryRan(TestId test, Attempt attempt);

  // The limit on that command.
  Duration LimitOf(TestId test) const;

  // For a binary that has nothing queued or running. False if it is done.
  bool Continue(BinaryId binary);
  // Lets all stand that is held back.
  void GiveUp(BinaryId binary, Verdict verdict, const std::string& reason);

 private:
  enum class Step : uint8_t { kShared, kDue, kRunning, kConfirming, kDone };

  struct Case {
    std::vector<TestId> tests;     // The selected ones.
    std::vector<TestId> waiting;   // For the command.
    std::vector<RunError> errors;  // Of a process that had no other entry.
    Step step = Step::kShared;
    bool is_partial = false;
    bool had_own_process = false;
    bool is_suspected = false;  // Something of it went wrong in our processes.
    bool has_failed = false;
    Duration spent{};
    Attempt passed;  // While it is being confirmed.
  };

  using Cases = std::vector<Case*>;

  struct Docket {
    std::map<const Entry*, Case> cases;
    Cases due;
    std::vector<Cases> halves;  // To be tried in shared processes.
    size_t halves_out = 0;
    // Their processes' exits were hidden: by a crash, and by a failure.
    std::set<Case*> cut_off;
    std::set<Case*> explained;
  };

  Case& CaseOf(TestId test);
  Docket& DocketOf(const Case& one);
  // Those that no command has run for, or is to.
  Cases OpenCasesOf(const std::vector<TestId>& tests);
  // The test has no verdict, and is left to its entry's command.
  Case& Take(TestId test, bool is_suspected);
  void Summon(Case& one);
  void Queue(Case& one);
  void Narrow(const Cases& cases);
  void Confirm(Case& one, bool went_wrong_again);
  void Decide(Case& one, const Attempt& attempt);
  void DecideTest(Case& one, TestId test, const Attempt& whole,
                  std::optional<Attempt> own);
  void Fail(Case& one, const Attempt& attempt);
  void Uphold(Case& one, Verdict verdict, const std::string& reason);

  Context& context_;
  int64_t iteration_ = 0;  // A build tree's do not overlap.
  std::map<BinaryId, Docket> dockets_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_ENTRY_TRIALS_H_
