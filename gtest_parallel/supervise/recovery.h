// What follows when a process ends: whether its slot gets a replacement, and
// whether its unstarted tests are queued again or lost. The restart budget and
// the rules that keep a run from crashing in circles are all here.

#ifndef GTEST_PARALLEL_SUPERVISE_RECOVERY_H_
#define GTEST_PARALLEL_SUPERVISE_RECOVERY_H_

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/model/verdict.h"
#include "gtest_parallel/schedule/scheduler.h"
#include "gtest_parallel/supervise/entry_runs.h"

namespace gtest_parallel::internal {

// How a worker's process ended, as far as its slot and its lease are concerned.
// The test in flight and any worker error are in the ledger by then.
struct Ending {
  enum class Kind : uint8_t {
    kOrderly,
    kStopped,         // By us, during a test or to end the run.
    kCrashed,         // By itself, during a test.
    kDied,            // Outside any test, or by breaking the protocol.
    kHung,            // Outside any test.
    kQuitEarly,       // With status 0, and leased tests that it never started.
    kOutOfResources,  // It could not be started, for a limit of the machine.
  };

  Kind kind = Kind::kOrderly;
  Phase phase = Phase::kExit;
  SuiteId suite = 0;  // For the two suite phases.
  bool started_a_test = false;
  std::string message;  // Why it never started, or could not be followed.
  TestId test = 0;      // For kCrashed.
};

bool HasSelectedTest(const Catalog& catalog, SuiteId suite);

class Recovery {
 public:
  Recovery(const Catalog& catalog, const Plan& plan, Ledger& ledger,
           Scheduler& scheduler, EntryRuns& entries)
      : catalog_(catalog),
        plan_(plan),
        ledger_(ledger),
        scheduler_(scheduler),
        entries_(entries) {
    Grow();
  }

  // Takes in what has been appended to the catalog.
  void Grow() {
    binaries_.resize(catalog_.binaries.size());
    suites_.resize(catalog_.suites.size());
  }

  // `message` is what the Environment said, if it skipped.
  void NoteEnvironments(int worker, BinaryId binary, Outcome outcome,
                        const std::string& message);
  void NoteSuiteEntered(int worker, SuiteId suite) {
    suites_[suite].host = worker;
  }
  // The last worker that got past the suite's set-up.
  std::optional<int> HostOf(SuiteId suite) const { return suites_[suite].host; }

  // Frees the slot of the process that has ended.
  void Handle(int worker, const Ending& ending);
  // A worker has ended, and its hooks too.
  void NoteWorkerEnded() { ++workers_ended_; }
  uint64_t workers_ended() const { return workers_ended_; }
  // False while a new process would only fail for the room that hooks take.
  bool HasRoomToStart() const {
    return !cramped_ || !scheduler_.HooksAreRunning();
  }
  // Settles queued tests that no worker is left to run.
  void AbandonOrphans();
  bool CanRunAnything() const;
  void Abandon(const Unit& unit, Verdict verdict, const std::string& reason);
  // At the end of the run: reports Environments that skipped in some workers
  // only.
  void CheckEnvironments();

 private:
  struct BinaryState {
    int64_t restarts = 0;
    int failed_starts = 0;
    bool ever_ready = false;  // Some worker's Environments were set up.
    std::optional<int> skipped_in;
    std::string refusal;  // Why its Environments run no test.
  };

  struct SuiteState {
    std::optional<int> host;
    int deaths = 0;  // In its set-up.
  };

  void DropVainLeadIn(const Slot& slot);
  void FailStart(int worker, BinaryId binary, bool for_all);
  // False, with the slot retired, if the budget is spent.
  bool DrawRestart(int worker, const SlotProcess& process);
  // These say whether the dead worker's unstarted tests may run elsewhere.
  bool Recover(int worker, const SlotProcess& process, const Ending& ending,
               uint32_t attempt);
  bool RecoverOutsideTest(int worker, const SlotProcess& process,
                          const Ending& ending);
  void MakeDoWithLess(int worker, const SlotProcess& process,
                      const Ending& ending);
  void AddError(int worker, BinaryId binary, std::string phase,
                std::string message);

  const Catalog& catalog_;
  const Plan& plan_;
  Ledger& ledger_;
  Scheduler& scheduler_;
  EntryRuns& entries_;
  std::vector<BinaryState> binaries_;
  std::vector<SuiteState> suites_;
  std::vector<std::pair<SuiteId, std::string>> doomed_suites_;  // With why.
  std::set<TestId> restarted_for_;  // Their later crashes cost nothing.
  bool troubled_ = false;           // Until then there can be no orphans.
  uint64_t workers_ended_ = 0;
  bool cramped_ = false;  // A worker had no room beside worker-down hooks.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_RECOVERY_H_
