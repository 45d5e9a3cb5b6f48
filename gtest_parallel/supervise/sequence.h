#ifndef GTEST_PARALLEL_SUPERVISE_SEQUENCE_H_
#define GTEST_PARALLEL_SUPERVISE_SEQUENCE_H_

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gtest_parallel/model/record.h"
#include "gtest_parallel/schedule/plan.h"
#include "gtest_parallel/schedule/scheduler.h"
#include "gtest_parallel/supervise/exit_checks.h"
#include "gtest_parallel/supervise/ledger.h"

namespace gtest_parallel::internal {

// Takes a run's graph through one iteration. A step of it is a binary or, where
// entries run one at a time, one turn of a binary. Named binaries are a graph
// without edges. Once the steps before it are done, a step is listed if need
// be, and queued. It is done when its processes and its checks at exit are.
class Sequence {
 public:
  // A binary whose turn to be listed has come.
  struct Wanted {
    BinaryId binary = 0;
    bool will_run = true;  // If not, its tests are only to get their verdicts.
  };

  Sequence(const RunRecord& record, const Plan& plan, Ledger& ledger,
           Scheduler& scheduler, ExitChecks& exit_checks)
      : record_(record),
        plan_(plan),
        ledger_(ledger),
        scheduler_(scheduler),
        exit_checks_(exit_checks) {}

  // Without edges, the iteration before may still be running.
  void Open(int64_t iteration);
  // Takes all the tests of a binary that has been listed. Advance follows.
  void Add(BinaryId binary, const std::vector<TestId>& tests);
  // Begins the steps that are ready.
  void Advance();
  bool IsOver() const { return left_ == 0; }

  std::vector<Wanted> TakeWanted() { return std::exchange(wanted_, {}); }
  // How many binaries are wanted, and not yet listed.
  size_t listing() const { return listing_.size(); }

  // The binary has nothing queued or running.
  void NoteIdle(BinaryId binary);
  // Nor has any other, and none is being listed.
  void NoteAllIdle();
  // All tests that have not been queued get this verdict.
  void Stop(Verdict verdict, const std::string& reason);

 private:
  struct Step {
    BinaryId binary = 0;
    std::vector<TestId> tests;
    size_t awaited = 0;
    std::vector<size_t> followers;
    int64_t iteration = 0;
    int rounds_of_checks = 0;
  };
  struct Refusal {
    Verdict verdict;
    std::string reason;
  };

  std::optional<Refusal> RefusalOf(const Step& step);
  void LeaveOutUnchanged(Step& step);
  void Queue(const Step& step);
  // False if it is not to be repeated.
  bool Repeat(Step& step);
  void Finish(size_t index);

  const RunRecord& record_;
  const Plan& plan_;
  Ledger& ledger_;
  Scheduler& scheduler_;
  ExitChecks& exit_checks_;

  std::vector<Step> steps_;  // By turn if there are turns, or else by binary.
  size_t left_ = 0;
  std::deque<size_t> ready_;
  std::multimap<BinaryId, size_t> listing_;
  std::map<BinaryId, size_t> running_;
  std::vector<Wanted> wanted_;
  std::optional<Refusal> stopped_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_SEQUENCE_H_
