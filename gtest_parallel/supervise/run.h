// The state machine of a run. Events and the time go in; actions go out to a
// Pool, and the run's story to a Reporter. It does no I/O and reads no clock.
//
//   Run run(record, plan, pool, reporter);
//   for (auto due = run.Advance(now); !run.IsOver(); due = run.Advance(now)) {
//     // Wait until `due` at most, and pass all that is heard to run.Hear.
//   }
//   run.Close(now);

#ifndef GTEST_PARALLEL_SUPERVISE_RUN_H_
#define GTEST_PARALLEL_SUPERVISE_RUN_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "gtest_parallel/model/events.h"
#include "gtest_parallel/supervise/context.h"
#include "gtest_parallel/supervise/recovery.h"
#include "gtest_parallel/supervise/sequence.h"
#include "gtest_parallel/supervise/stages.h"
#include "gtest_parallel/supervise/stopper.h"

namespace gtest_parallel::internal {

class Run {
 public:
  // `record` has its catalog and the run's settings; the run fills in the rest.
  // The tests that are heard inside entries are added to it, and to the plan.
  Run(RunRecord& record, Plan& plan, Pool& pool, Reporter& reporter);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  void Hear(ProcessId process, Heard heard, Instant now);
  // Acts on timers and hands out work. Pass it all that has been heard first,
  // so that no test is timed out whose finish is waiting to be read. Returns
  // when it is next due, on the active clock.
  Duration Advance(Instant now);
  // For a signal, whose name is the reason.
  void Interrupt(const Cancellation& cancellation, Instant now);
  // What each worker is doing, in their order.
  std::vector<std::pair<ProcessId, std::string>> Describe(Instant now);

  // A run may begin while some binaries are not listed. It asks for each when
  // its turn has come. The binary is then given its tests in the catalog and
  // the plan, and admitted.
  std::vector<Sequence::Wanted> TakeWanted() { return sequence_.TakeWanted(); }
  void Admit(BinaryId binary, Instant now);
  // Meanwhile the listing may take the CPUs that are free after an Advance.
  int FreeCpus() const {
    return next_dispatch_ <= context_.now.active ? 0 : scheduler_.FreeCpus();
  }
  bool IsBusy(int worker) const {
    return scheduler_.SlotOf(worker).unit.has_value();
  }
  void SetCpusAside(int cpus) {
    if (scheduler_.SetCpusAside(sequence_.listing() > 0 ? cpus : 0))
      next_dispatch_ = {};
  }

  bool IsOver() const {
    return record_.unlisted == 0 && workers_.empty() &&
           scheduler_.backlog().IsEmpty() && sequence_.IsOver();
  }
  // Completes the record and judges the run.
  void Close(Instant now);
  Ledger& ledger() { return ledger_; }
  const RunRecord& record() const { return record_; }

 private:
  bool HasMoreIterations() const;
  void Select(BinaryId binary);
  void Enter(BinaryId binary, int64_t iteration);
  void OpenIteration();
  bool OpenIterationIfDue();
  void Cancel(const Cancellation& cancellation);
  void NoteTimers(const WorkerStages& stages);
  void FireTimers();
  void AbandonQueue();
  void AdvanceSequence();
  // Whether tests wait that no new process may be started for.
  bool IsHeldUpByLoad();
  void Dispatch();
  // False if it found nothing to take over from another worker.
  bool FindWork(int worker, bool may_share);
  void Serve(int worker);

  RunRecord& record_;
  const Plan& plan_;

  Ledger ledger_;
  Estimates estimates_;
  Scheduler scheduler_;
  ExitChecks exit_checks_;
  EntryRuns entries_;
  Context context_;
  Recovery recovery_;
  Sequence sequence_;
  std::vector<std::vector<TestId>> selected_;  // By BinaryId.
  size_t selected_count_ = 0;
  std::vector<BinaryId> just_ended_;  // Those of workers, since Dispatch.
  std::unordered_map<ProcessId, std::unique_ptr<WorkerStages>> workers_;
  bool has_serial_tests_ = false;
  int64_t next_iteration_ = 0;
  std::optional<Cancellation> cancellation_;
  // No worker is due before this. It may be early, as timers that are restarted
  // leave it alone; so an event costs no visit to every worker.
  Duration next_timer_ = kNever;
  // Sharing that gains nothing now may pay once a test has run for longer.
  Duration next_dispatch_{};
  Duration patience_{};
  int spare_load_ = 0;  // Less what has been started since the last look.
  Duration next_look_at_load_{};
};

// The binary's tests of one iteration, in the order to start them.
std::vector<TestId> TestsInOrder(const RunRecord& record, const Plan& plan,
                                 BinaryId binary, int64_t iteration);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_RUN_H_
