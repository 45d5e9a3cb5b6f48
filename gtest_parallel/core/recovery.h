// What follows when a process ends: whether its slot gets a replacement, and
// whether its unstarted tests are queued again or lost. The restart budget and
// the rules that keep a run from crashing in circles are all here.

#ifndef GTEST_PARALLEL_CORE_RECOVERY_H_
#define GTEST_PARALLEL_CORE_RECOVERY_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gtest_parallel/core/context.h"
#include "gtest_parallel/core/ending.h"
#include "gtest_parallel/core/unit.h"

namespace gtest_parallel::internal {

bool HasSelectedTest(const Catalog& catalog, SuiteId suite);

class Recovery {
 public:
  explicit Recovery(Context& context);

  // `message` is what the Environment said, if it skipped.
  void NoteEnvironments(int worker, BinaryId binary, Outcome outcome,
                        const std::string& message);
  void NoteSuiteEntered(int worker, SuiteId suite) {
    suites_[suite].host = worker;
  }
  // The last worker that got past the suite's set-up.
  std::optional<int> HostOf(SuiteId suite) const { return suites_[suite].host; }

  void UsePipes(BinaryId binary) { binaries_[binary].piped = true; }
  bool UsesPipes(BinaryId binary) const { return binaries_[binary].piped; }

  // Frees the slot of the occupant that has ended.
  void Handle(int worker, const Ending& ending);
  // A worker has ended, and its hooks too.
  void NoteLifeEnded() { ++lives_ended_; }
  uint64_t lives_ended() const { return lives_ended_; }
  // False while a new process would only fail for the room that hooks take.
  bool HasRoomToStart() const {
    return !cramped_ || !context_.scheduler.HooksAreRunning();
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
    bool piped = false;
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
  bool DrawRestart(int worker, const Occupant& occupant);
  // These say whether the dead worker's unstarted tests may run elsewhere.
  bool Recover(int worker, const Occupant& occupant, const Ending& ending,
               uint32_t attempt);
  bool RecoverOutsideTest(int worker, const Occupant& occupant,
                          const Ending& ending);
  void MakeDoWithLess(int worker, const Occupant& occupant,
                      const Ending& ending);
  void AddError(int worker, BinaryId binary, std::string phase,
                std::string message);

  Context& context_;
  std::vector<BinaryState> binaries_;
  std::vector<SuiteState> suites_;
  std::vector<std::pair<SuiteId, std::string>> doomed_suites_;  // With why.
  std::set<TestId> restarted_for_;  // Their later crashes cost nothing.
  bool troubled_ = false;           // Until then there can be no orphans.
  uint64_t lives_ended_ = 0;
  bool cramped_ = false;  // A worker had no room beside worker-down hooks.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CORE_RECOVERY_H_
