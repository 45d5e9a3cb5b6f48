#include "gtest_parallel/coordinator/trials.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/coordinator/equipping.h"
#include "gtest_parallel/coordinator/planning.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/supervise/diagnosis.h"

namespace gtest_parallel::internal {
namespace {

// Diagnosis may take this many times as long as the run did, or the least time.
constexpr int kTimesTheRun = 5;
constexpr Duration kLeastTime = std::chrono::minutes(2);

bool IsErrorAtExit(const RunError& error) {
  return error.kind == RunError::Kind::kWorkerError && error.process &&
         (error.phase == PhaseName(Phase::kExit) ||
          error.phase == PhaseName(Phase::kEnvironmentTearDown));
}

bool WantsDiagnosis(const TestResult& result) {
  return result.verdict == Verdict::kFailed ||
         result.verdict == Verdict::kCrashed ||
         result.verdict == Verdict::kFlaky;
}

// Runs each trial as a small run of its own, through the same core and pool.
class Trials {
 public:
  Trials(const RunRecord& record, const Plan& plan, ProcessPool& pool,
         const RunClock& clock)
      : plan_(plan), pool_(pool), clock_(clock) {
    record_.catalog = record.catalog;
    record_.shuffled = record.shuffled;
    record_.seed = record.seed;
  }

  void AllowUntil(Duration deadline) { deadline_ = deadline; }
  int TakeCount() { return std::exchange(count_, 0); }

  TrialResult Try(const Trial& trial) {
    if (os::EndWasRequested() || clock_.Now().active >= deadline_)
      return TrialResult::kUnknown;
    Plan plan;
    plan.policies = plan_.policies;
    plan.setup_timeout = plan_.setup_timeout;
    plan.run_timeout = deadline_;
    std::vector<std::vector<TestId>> groups = {trial.tests};
    if (trial.beside) groups.push_back({*trial.beside});
    // A run takes its tests binary by binary.
    std::sort(groups.begin(), groups.end());
    ConfineTo(groups, record_.catalog, plan);
    plan.resources = plan_.resources;
    if (trial.has_private_networks) {
      if (!WhyNoPrivateNetwork().empty()) return TrialResult::kUnknown;
      for (Policy& policy : plan.policies.distinct)
        policy.equipment.has_private_network = true;
    }

    RunRecord fresh;
    fresh.catalog = std::move(record_.catalog);
    fresh.shuffled = record_.shuffled;
    fresh.seed = record_.seed;
    record_ = std::move(fresh);
    Reporter silent;
    Run run(record_, plan, pool_, silent);
    pool_.Drive(run, silent);
    run.Close(clock_.Now());
    ++count_;
    return Judge(trial);
  }

 private:
  TrialResult Judge(const Trial& trial) const {
    const auto last =
        std::find_if(record_.results.begin(), record_.results.end(),
                     [&](const TestResult& result) {
                       return result.test == trial.tests.back();
                     });
    // After an earlier test has crashed, the last runs in another process.
    if (last == record_.results.end() || last->attempts.empty() ||
        record_.processes.size() > (trial.beside ? 2U : 1U) ||
        record_.counts[Verdict::kCancelled] > 0)
      return TrialResult::kUnknown;
    if (!trial.asks_about_exit)
      return last->attempts.back().outcome >= Outcome::kFailed
                 ? TrialResult::kBad
                 : TrialResult::kGood;
    if (last->attempts.back().outcome > Outcome::kFailed)
      return TrialResult::kUnknown;
    return std::any_of(record_.errors.begin(), record_.errors.end(),
                       IsErrorAtExit)
               ? TrialResult::kBad
               : TrialResult::kGood;
  }

  const Plan& plan_;
  ProcessPool& pool_;
  const RunClock& clock_;
  RunRecord record_;
  Duration deadline_ = kNever;
  int count_ = 0;
};

}  // namespace

void Diagnose(RunRecord& record, const Plan& plan, ProcessPool& pool,
              const RunClock& clock, Reporter& reporter) {
  // A test that failed in several iterations is looked into once.
  std::map<TestId, std::vector<TestResult*>> failures;
  for (TestResult& result : record.results) {
    // An entry that has a place in an order cannot run again out of it.
    const BinaryId binary = record.catalog.SuiteOf(result.test).binary;
    if (WantsDiagnosis(result) && !plan.For(binary).IsInAnOrder())
      failures[result.test].push_back(&result);
  }
  const size_t total =
      failures.size() +
      static_cast<size_t>(std::count_if(record.errors.begin(),
                                        record.errors.end(), IsErrorAtExit));
  if (total == 0) return;

  const Duration deadline = std::min(
      plan.run_timeout,
      clock.Now().active + std::max(kLeastTime, kTimesTheRun * record.elapsed));
  Trials trials(record, plan, pool, clock);
  const RunTrial run = [&](const Trial& trial) { return trials.Try(trial); };
  size_t done = 0;
  const auto begin = [&](const std::string& subject) {
    const Duration now = clock.Now().active;
    // Half of what is left, so that one that hangs leaves time for the others.
    trials.AllowUntil(++done == total ? deadline : now + (deadline - now) / 2);
    if (!os::EndWasRequested() && now < deadline)
      reporter.Noticed(
          absl::StrCat("diagnosing ", done, " of ", total, ": ", subject));
  };

  for (const auto& [test, results] : failures) {
    begin(record.catalog.FullName(test));
    const Diagnosis diagnosis = DiagnoseTest(record, *results.front(), run);
    for (TestResult* result : results) result->diagnosis = diagnosis;
  }
  for (RunError& error : record.errors) {
    if (!IsErrorAtExit(error)) continue;
    begin(absl::StrCat("the error in the ", error.phase, " of ", error.worker));
    std::vector<TestId> culprits;
    error.diagnosis = DiagnoseExit(record, *error.process, run, culprits);
    for (TestResult& result : record.results) {
      if (!result.diagnosis &&
          std::count(culprits.begin(), culprits.end(), result.test) > 0)
        result.diagnosis = error.diagnosis;
    }
  }
  reporter.Noticed(
      absl::StrCat("diagnosis took ",
                   Plural(static_cast<size_t>(trials.TakeCount()), "trial")));
}

}  // namespace gtest_parallel::internal
