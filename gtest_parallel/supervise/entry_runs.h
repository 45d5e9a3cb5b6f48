#ifndef GTEST_PARALLEL_SUPERVISE_ENTRY_RUNS_H_
#define GTEST_PARALLEL_SUPERVISE_ENTRY_RUNS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "gtest_parallel/model/events.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/schedule/plan.h"
#include "gtest_parallel/schedule/scheduler.h"
#include "gtest_parallel/supervise/fork_check.h"
#include "gtest_parallel/supervise/ledger.h"

namespace gtest_parallel::internal {

// Enters in the ledger what comes of the entries that run by their own
// commands. An entry is scheduled, limited and rerun as one, as under CTest.
// The tests that are heard inside it get verdicts of their own, and take its
// place unless something failed that none of them accounts for.
//
// If a test ends the entry's process, the tests after it run in another, within
// what is left of the entry's limit. That makes up for nothing: no test that
// went wrong runs again in it.
//
// A failure in a fork is entered only once fork_check.h has had its say. The
// runs that this takes earn no verdict, unless the fork is to blame or the user
// has asked for a rerun anyway.
class EntryRuns {
 public:
  // One process of an entry that has ended.
  struct Ended {
    TestId entry = 0;
    int64_t iteration = 0;
    uint32_t number = 1;  // Of the entry's attempt.
    Attempt attempt;
    Duration active{};  // Since its start, less the time the run stood still.
    EntryPrinted printed;
    std::string in_flight;  // The inner test that it ended in, if any.
    Duration in_flight_since{};
    WasForked forked;
  };

  // It adds the tests that it hears of to the catalog and the policies.
  EntryRuns(RunRecord& record, Policies& policies, const Plan& plan,
            Ledger& ledger, Scheduler& scheduler)
      : record_(record),
        policies_(policies),
        plan_(plan),
        ledger_(ledger),
        scheduler_(scheduler) {}

  // Adds to the lease of one entry how it is to start, and with what filter.
  void Complete(Lease& lease);
  // Of the limit on the whole entry.
  Duration TimeLeft(TestId entry);
  // The entry's own, unless the inner test of that name has been listed.
  const Policy& PolicyOf(TestId entry, const std::string& name);

  void Take(Ended ended, Duration now);
  // The entry's next process will not run. Its tests keep what they have
  // earned.
  void Abandon(TestId entry, int64_t iteration, Verdict verdict,
               const std::string& reason);

 private:
  // One attempt at an entry, in all its processes.
  struct Progress {
    std::string filter;  // For the tests that are left.
    Duration spent{};
    std::set<TestId> heard;
    bool deserves_rerun = false;
  };
  struct Check {
    ForkCheck steps;
    Ended first;
    std::shared_ptr<Standby> latest;  // The template of the last fork.
  };

  struct State {
    bool starts_afresh = false;
    std::unique_ptr<Check> check;
    // The check's first run afresh. It is the rerun, if the entry gets one.
    std::unique_ptr<Ended> early_rerun;
    std::map<std::string, TestId> by_name;
    std::string filter;  // Where some of its listed tests are not wanted.
    std::vector<TestId> unrunnable;
    std::vector<TestId> open;  // Those with attempts in this iteration.
    std::set<TestId> is_open;
    Progress progress;
  };

  State& StateOf(TestId entry);
  TestId Identify(TestId entry, const std::string& name);
  void Append(const Ended& ended, TestId test, Attempt attempt);
  void NoteTime(const Ended& ended);
  // True if the tests after the one in flight are to run.
  bool TakeCutOff(Ended& ended);
  bool RunAgainWithPrivileges(const Ended& ended);
  void QueueCheck(const Check& check, Duration now);
  void ContinueCheck(Ended ended, Duration now);
  void Enter(Ended ended, Duration now);
  void Settle(TestId entry, int64_t iteration);

  RunRecord& record_;
  Policies& policies_;
  const Plan& plan_;
  Ledger& ledger_;
  Scheduler& scheduler_;
  std::map<TestId, State> states_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_ENTRY_RUNS_H_
