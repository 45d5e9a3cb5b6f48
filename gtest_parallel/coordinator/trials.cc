#include "gtest_parallel/coordinator/trials.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/coordinator/equipping.h"
#include "gtest_parallel/coordinator/planning.h"
#include "gtest_parallel/model/filter.h"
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

// The test that stands for the entry inside which `inner` has run.
TestId EntryAround(const Catalog& catalog, TestId inner) {
  TestId test = catalog.TestsOf(catalog.SuiteOf(inner).binary).first;
  while (catalog.tests[test].way != Way::kAsEntry ||
         catalog.tests[test].entry != catalog.tests[inner].entry)
    ++test;
  return test;
}

// The binaries of a build tree that must run around a trial's.
struct TrialFixtures {
  std::set<BinaryId> before;  // All that they wait for.
  std::set<BinaryId> after;   // The clean-ups of all their fixtures.
};

TrialFixtures FixturesOfTrial(const std::set<BinaryId>& own,
                              const Catalog& catalog, const Plan& plan) {
  TrialFixtures found;
  std::set<std::string> names;
  for (std::vector<BinaryId> left(own.begin(), own.end()); !left.empty();) {
    const BinaryId binary = left.back();
    left.pop_back();
    if (!plan.For(binary).IsInAnOrder()) continue;
    for (const BinaryId before : plan.For(binary).after) {
      if (own.count(before) == 0 && found.before.insert(before).second)
        left.push_back(before);
    }
    for (auto [test, end] = catalog.TestsOf(binary); test < end; ++test) {
      if (!catalog.tests[test].entry) continue;
      const EntryProperties& has = *catalog.tests[test].entry->properties;
      names.insert(has.fixtures_setup.begin(), has.fixtures_setup.end());
      names.insert(has.fixtures_required.begin(), has.fixtures_required.end());
    }
  }
  for (TestId test = 0; !names.empty() && test < catalog.tests.size(); ++test) {
    const BinaryId binary = catalog.SuiteOf(test).binary;
    if (!catalog.tests[test].entry || own.count(binary) > 0 ||
        found.before.count(binary) > 0)
      continue;
    for (const std::string& name :
         catalog.tests[test].entry->properties->fixtures_cleanup) {
      if (names.count(name) > 0) found.after.insert(binary);
    }
  }
  return found;
}

// Runs each trial as a small run of its own, through the same core and pool. An
// entry runs by its own command, as it has in the run.
class Trials {
 public:
  Trials(const RunRecord& record, const Plan& plan, ProcessPool& pool,
         const RunClock& clock)
      : first_(record),
        plan_(plan),
        pool_(pool),
        clock_(clock),
        unordered_(plan.binaries) {
    record_.catalog = record.catalog;
    // Trials have no rules, and an entry must still leave out what one skips.
    for (TestId id = 0; id < record.catalog.tests.size(); ++id) {
      Test& test = record_.catalog.tests[id];
      if (test.way == Way::kInsideEntry && !plan.policies.For(id).IsRunnable())
        test.way = Way::kInWorker;
    }
    for (BinaryPolicy& policy : unordered_) {
      policy.after = policy.set_ups = policy.clean_ups = {};
      policy.turns.clear();
    }
  }

  void AllowUntil(Duration deadline) { deadline_ = deadline; }
  int TakeCount() { return std::exchange(count_, 0); }

  TrialResult Try(const Trial& trial) {
    if (os::EndWasRequested() || clock_.Now().active >= deadline_ ||
        (trial.has_private_networks && !WhyNoPrivateNetwork().empty()))
      return TrialResult::kUnknown;
    const Catalog& catalog = first_.catalog;
    std::set<BinaryId> own = {catalog.SuiteOf(trial.tests.back()).binary};
    if (trial.beside) own.insert(catalog.SuiteOf(*trial.beside).binary);
    const TrialFixtures fixtures = FixturesOfTrial(own, catalog, plan_);
    pool_.EndLeftovers();
    TrialResult result = TrialResult::kUnknown;
    if (RunAsBefore(fixtures.before, deadline_)) result = RunOwn(trial);
    RunAsBefore(fixtures.after, plan_.run_timeout);
    ++count_;
    return result;
  }

 private:
  Plan PlanFor(std::vector<std::vector<TestId>> groups, Duration deadline) {
    Plan plan;
    plan.policies = plan_.policies;
    plan.binaries = unordered_;
    plan.setup_timeout = plan_.setup_timeout;
    plan.run_timeout = deadline;
    // A run takes its tests binary by binary.
    std::sort(groups.begin(), groups.end());
    ConfineTo(groups, record_.catalog, plan);
    plan.resources = plan_.resources;
    return plan;
  }

  void Carry(Plan plan) {
    RunRecord fresh;
    fresh.catalog = std::move(record_.catalog);
    fresh.shuffled = first_.shuffled;
    fresh.seed = first_.seed;
    fresh.settings.timeout_scale = first_.settings.timeout_scale;
    fresh.settings.setup_timeout = first_.settings.setup_timeout;
    record_ = std::move(fresh);
    Reporter silent;
    Run run(record_, plan, pool_, silent);
    pool_.Drive(run, silent);
    run.Close(clock_.Now());
  }

  // Those of the binaries that have run, one at a time and in that order. False
  // if a fixture's set-up among them has failed.
  bool RunAsBefore(std::set<BinaryId> binaries, Duration deadline) {
    std::multimap<Duration, BinaryId> starts;
    for (const ProcessRecord& process : first_.processes) {
      if (binaries.count(process.binary) > 0)
        starts.emplace(process.start, process.binary);
    }
    for (const auto& [start, binary] : starts) {
      if (binaries.erase(binary) == 0 || os::EndWasRequested()) continue;
      std::vector<TestId> tests;
      for (auto [id, end] = first_.catalog.TestsOf(binary); id < end; ++id) {
        const Test& test = first_.catalog.tests[id];
        // The tests inside an entry may have taken its place in the results.
        if (first_.catalog.IsWholeEntry(id) ||
            (test.way != Way::kInsideEntry && first_.last_results[id].elapsed))
          tests.push_back(id);
      }
      if (tests.empty()) continue;
      Carry(PlanFor({tests}, deadline));
      const Entry& entry = *first_.catalog.tests[tests.front()].entry;
      if (record_.status != RunStatus::kPassed &&
          !entry.properties->fixtures_setup.empty())
        return false;
    }
    return true;
  }

  TrialResult RunOwn(const Trial& trial) {
    const Catalog& catalog = first_.catalog;
    std::vector<std::vector<TestId>> groups = {trial.tests};
    if (trial.beside) groups.push_back({*trial.beside});
    std::map<TestId, std::string> filters;
    for (std::vector<TestId>& group : groups) {
      if (catalog.tests[group.back()].way != Way::kInsideEntry) continue;
      const TestId entry = EntryAround(catalog, group.back());
      if (!trial.runs_whole_entries) {
        filters[entry] =
            absl::StrJoin(group, ":", [&](std::string* out, TestId test) {
              out->append(PatternOf(catalog.FullName(test)));
            });
      }
      group = {entry};
    }
    Plan plan = PlanFor(groups, deadline_);
    plan.entry_filters = std::move(filters);
    if (trial.lead != Duration()) {
      plan.not_before[groups[trial.lead > Duration() ? 0 : 1].front()] =
          clock_.Now().active + std::chrono::abs(trial.lead);
    }
    for (Policy& policy : plan.policies.distinct)
      policy.equipment.has_private_network |= trial.has_private_networks;
    Carry(std::move(plan));
    if (record_.counts[Verdict::kCancelled] > 0) return TrialResult::kUnknown;
    return catalog.tests[trial.tests.back()].way == Way::kInWorker
               ? Judge(trial)
               : JudgeEntry(trial, groups.front().front());
  }

  // By name, since a test that is heard in an entry may get a new id.
  const Attempt* AttemptAt(TestId test) const {
    const Catalog& catalog = first_.catalog;
    const std::string name = catalog.FullName(test);
    for (const TestResult& result : record_.results) {
      const Test& other = record_.catalog.tests[result.test];
      const bool is_same =
          other.way == Way::kInsideEntry
              ? other.entry == catalog.tests[test].entry &&
                    record_.catalog.FullName(result.test) == name
              : result.test == test;
      if (is_same && !result.attempts.empty()) return &result.attempts.back();
    }
    return nullptr;
  }

  static TrialResult BadIf(bool is_bad) {
    return is_bad ? TrialResult::kBad : TrialResult::kGood;
  }

  static bool HasFailed(const Attempt* attempt) {
    return attempt != nullptr && attempt->outcome >= Outcome::kFailed;
  }

  TrialResult Judge(const Trial& trial) const {
    const Attempt* const last = AttemptAt(trial.tests.back());
    // After an earlier test has crashed, the last runs in another process.
    if (last == nullptr || (!trial.beside && record_.processes.size() > 1))
      return TrialResult::kUnknown;
    if (!trial.asks_about_exit) return BadIf(HasFailed(last));
    if (last->outcome > Outcome::kFailed) return TrialResult::kUnknown;
    return BadIf(std::any_of(record_.errors.begin(), record_.errors.end(),
                             IsErrorAtExit));
  }

  // An entry has an attempt of its own only for what its tests do not explain.
  TrialResult JudgeEntry(const Trial& trial, TestId entry) const {
    const Attempt* const own = AttemptAt(entry);
    if (trial.tests.back() == entry) {
      return record_.status == RunStatus::kBroken ? TrialResult::kUnknown
                                                  : BadIf(HasFailed(own));
    }
    const Attempt* const last = AttemptAt(trial.tests.back());
    // Beside another, the entry may fail before it gets that far.
    if (last == nullptr)
      return trial.beside && HasFailed(own) ? TrialResult::kBad
                                            : TrialResult::kUnknown;
    if (trial.beside || trial.runs_whole_entries) return BadIf(HasFailed(last));
    // A main may heed no filter of ours.
    if (record_.processes.size() > 1 ||
        record_.results.size() >
            trial.tests.size() + (own == nullptr ? 0 : 1) ||
        (trial.asks_about_exit && last->outcome > Outcome::kFailed))
      return TrialResult::kUnknown;
    return BadIf(HasFailed(trial.asks_about_exit ? own : last));
  }

  const RunRecord& first_;  // Of the run that is being diagnosed.
  const Plan& plan_;
  ProcessPool& pool_;
  const RunClock& clock_;
  std::vector<BinaryPolicy> unordered_;
  RunRecord record_;  // Of the last of the small runs.
  Duration deadline_ = kNever;
  int count_ = 0;
};

}  // namespace

void Diagnose(RunRecord& record, const Plan& plan, ProcessPool& pool,
              const RunClock& clock, Reporter& reporter) {
  // A test that failed in several iterations is looked into once.
  std::map<TestId, std::vector<TestResult*>> failures;
  for (TestResult& result : record.results) {
    if (WantsDiagnosis(result)) failures[result.test].push_back(&result);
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

  // A test that an error at exit is traced to is told of that too.
  std::map<TestId, Diagnosis> traced;
  for (const auto& [test, results] : failures) {
    begin(record.catalog.FullName(test));
    std::vector<TestId> culprits;
    const Diagnosis diagnosis =
        DiagnoseTest(record, *results.front(), run, culprits);
    for (const TestId culprit : culprits) traced.emplace(culprit, diagnosis);
    for (TestResult* result : results) result->diagnosis = diagnosis;
  }
  for (RunError& error : record.errors) {
    if (!IsErrorAtExit(error)) continue;
    begin(absl::StrCat("the error in the ", error.phase, " of ", error.worker));
    std::vector<TestId> culprits;
    error.diagnosis = DiagnoseExit(record, *error.process, run, culprits);
    for (const TestId culprit : culprits)
      traced.emplace(culprit, *error.diagnosis);
  }
  for (TestResult& result : record.results) {
    if (!result.diagnosis && traced.count(result.test) > 0)
      result.diagnosis = traced[result.test];
  }
  reporter.Noticed(
      absl::StrCat("diagnosis took ",
                   Plural(static_cast<size_t>(trials.TakeCount()), "run")));
}

}  // namespace gtest_parallel::internal
