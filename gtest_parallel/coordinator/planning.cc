#include "gtest_parallel/coordinator/planning.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <unordered_set>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/config/policies.h"
#include "gtest_parallel/config/unmatched.h"
#include "gtest_parallel/coordinator/equipping.h"
#include "gtest_parallel/coordinator/replay.h"
#include "gtest_parallel/coordinator/shards.h"
#include "gtest_parallel/coordinator/unchanged.h"
#include "gtest_parallel/model/families.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/model/together.h"
#include "gtest_parallel/os/machine.h"

namespace gtest_parallel::internal {
namespace {

void WarnOfEmptyFilter(const RunRecord& record, Notes& notes) {
  const Catalog& catalog = record.catalog;
  const bool any_matched = std::any_of(
      catalog.tests.begin(), catalog.tests.end(),
      [](const Test& test) { return test.selection != Selection::kExcluded; });
  if (any_matched || record.filter == "*" || catalog.tests.empty()) return;
  const Filter filter(record.filter, record.settings.entry_names.get());
  for (TestId test = 0; test < catalog.tests.size(); ++test) {
    if (filter.Matches(catalog, test)) return;  // It is another shard's.
  }
  notes.warnings.push_back(
      absl::StrCat("--gtest_filter=", ShellWord(Abridge(record.filter, kKiB)),
                   " matches no test", Suggestion(record.filter, catalog)));
}

// With what comes before each in its `together` group.
std::set<TestId> FailedLastTime(const Catalog& catalog, BinaryId binary,
                                const Plan& plan) {
  std::set<TestId> failed;
  for (auto [test, end] = catalog.TestsOf(binary);
       test < end && test < plan.hints.failed.size(); ++test) {
    if (plan.hints.failed[test]) failed.insert(test);
  }
  TogetherGroups groups;
  groups.Add(catalog, plan.policies, binary);
  for (const std::vector<TestId>& group : groups.all()) {
    failed.insert(
        std::find_if(group.rbegin(), group.rend(),
                     [&](TestId test) { return failed.count(test) > 0; }),
        group.rend());
  }
  return failed;
}

// A tree's entries have been chosen for having failed. Where it is not known by
// which of its tests, or the entry itself has failed, all of it runs.
void KeepOnlyFailed(const History& history, const Plan& plan, BinaryId binary,
                    Catalog& catalog, Notes& notes) {
  const std::set<TestId> failed = FailedLastTime(catalog, binary, plan);
  std::map<const Entry*, bool> is_narrowed;
  for (const TestId id : failed) {
    const Test& test = catalog.tests[id];
    is_narrowed.try_emplace(test.entry.get(), true).first->second &=
        test.way != Way::kAsEntry;
  }
  is_narrowed[nullptr] = history.Knows(binary);
  bool any = false;
  for (auto [id, end] = catalog.TestsOf(binary); id < end; ++id) {
    Test& test = catalog.tests[id];
    if (test.way != Way::kAsEntry && is_narrowed[test.entry.get()] &&
        failed.count(id) == 0) {
      test.selection = Selection::kExcluded;
      test.way = Way::kInWorker;
    }
    any |= test.selection == Selection::kSelected;
  }
  const std::string& name = catalog.binaries[binary].name;
  if (plan.For(binary).is_of_entries) return;
  if (!history.Knows(binary)) {
    notes.lines.push_back(
        absl::StrCat("--parallel_only_failed: there is no history of ", name,
                     ", so all its tests run"));
  } else if (!any) {
    notes.lines.push_back(
        absl::StrCat("--parallel_only_failed: no selected test of ", name,
                     " failed last time"));
  }
}

// A batch is a filter, so tests that no filter tells apart must share one.
// So must a family whose names may mean other values in another process.
std::vector<Rule> WithInseparables(std::vector<Rule> rules,
                                   const Catalog& catalog, BinaryId binary) {
  for (auto [suite, end] = catalog.SuitesOf(binary); suite < end; ++suite) {
    for (const TestFamily& family : NumberedFamilies(catalog, suite)) {
      if (!HidesItsOrder(catalog, family)) continue;
      rules.push_back({PatternOf(catalog, family),
                       "values that do not print their order",
                       binary,
                       {{"together", "true"}}});
    }
  }
  if (!catalog.binaries[binary].abilities.is_batch) return rules;
  std::unordered_set<std::string> seen;
  for (auto [test, last] = catalog.TestsOf(binary); test < last; ++test) {
    if (catalog.tests[test].way == Way::kAsEntry) continue;
    const auto [pattern, is_new] =
        seen.insert(PatternOf(catalog.FullName(test)));
    if (!is_new)
      rules.push_back({*pattern,
                       "names that no filter tells apart",
                       binary,
                       {{"together", "true"}}});
  }
  return rules;
}

// An entry's process needs whatever the tests inside it do. `own` are the
// policies of the binary alone.
void CoverInnerTests(const Catalog& catalog, BinaryId binary, Policies& own) {
  if (own.by_test.empty()) return;
  const auto [first, end] = catalog.TestsOf(binary);
  std::map<const Entry*, std::set<uint32_t>> inner;
  for (TestId id = first; id < end; ++id) {
    const Test& test = catalog.tests[id];
    uint32_t& place = own.by_test[id - first];
    if (test.way == Way::kInsideEntry) inner[test.entry.get()].insert(place);
    // It comes after them in the catalog.
    if (test.way != Way::kAsEntry || inner.count(test.entry.get()) == 0)
      continue;
    Policy whole = own.distinct[place];
    for (const uint32_t index : inner[test.entry.get()]) {
      const Policy& part = own.distinct[index];
      if (part.IsSkipped()) continue;
      whole.timeout = std::max(whole.timeout, part.timeout);
      whole.serial |= part.serial;
      whole.cpus = std::max(whole.cpus, part.cpus);
      whole.equipment.Cover(part.equipment);
      for (const std::string& lock : part.locks) InsertLock(lock, whole.locks);
    }
    place = static_cast<uint32_t>(own.distinct.size());
    own.distinct.push_back(std::move(whole));
  }
}

// A footprint belongs to a process. Where a process is costly, a suite has one.
void IsolateToRecord(const Job& job, const Catalog& catalog, BinaryId binary,
                     const Hints& hints, Policies& own) {
  constexpr Duration kCostlySetUp = std::chrono::milliseconds(100);
  constexpr Duration kCostlyStartUp = std::chrono::milliseconds(500);
  const bool is_known = binary < hints.start_ups.size();
  const bool starts_slowly =
      is_known && hints.start_ups[binary] >= kCostlyStartUp;
  const auto [first, end] = catalog.TestsOf(binary);
  own.by_test.resize(end - first);
  std::map<std::pair<uint32_t, bool>, uint32_t> isolated;
  for (auto [id, last] = catalog.SuitesOf(binary); id < last; ++id) {
    const Suite& suite = catalog.suites[id];
    const bool is_timed =
        is_known && suite.size > 0 && hints.durations[suite.first];
    const bool is_costly =
        starts_slowly ||
        (is_timed ? hints.suite_overheads[id] >= kCostlySetUp
                  : job.unchanged->HasSetUp(job.targets[binary], suite));
    for (TestId test = suite.first; test < suite.first + suite.size; ++test) {
      uint32_t& place = own.by_test[test - first];
      if (own.distinct[place].isolation != Isolation::kWorker) continue;
      const auto [made, is_new] =
          isolated.try_emplace({place, is_costly}, own.distinct.size());
      if (is_new)
        own.distinct.emplace_back(Policy(own.distinct[place])).isolation =
            is_costly ? Isolation::kSuite : Isolation::kTest;
      place = made->second;
    }
  }
}

void AddPolicies(const Job& job, const RuleMatcher& users_rules,
                 const Catalog& catalog, BinaryId binary, Plan& plan,
                 Notes& notes) {
  const std::vector<Rule> rules =
      WithInseparables(job.targets[binary].rules, catalog, binary);
  Policies own = ResolvePolicies(catalog, binary, job.settings,
                                 RuleMatcher(rules, users_rules));
  CoverInnerTests(catalog, binary, own);
  if (job.targets[binary].records_each_test)
    IsolateToRecord(job, catalog, binary, plan.hints, own);
  if (!plan.in_process)
    FitToMachine(job.settings, job.targets[binary].policy, own, notes.lines);
  const auto [first, end] = catalog.TestsOf(binary);
  AppendPolicies(own, first, end, plan.policies);
}

// Entries that have a turn are judged only when it has come.
void KeepOnlyChanged(const Job& job, BinaryId binary, Catalog& catalog,
                     Plan& plan) {
  const Target& target = job.targets[binary];
  if (target.records_each_test &&
      (target.policy.IsFirst() || job.settings.explain)) {
    std::vector<TestId> selected;
    for (auto [test, end] = catalog.TestsOf(binary); test < end; ++test) {
      if (catalog.tests[test].selection == Selection::kSelected)
        selected.push_back(test);
    }
    for (const TestId test :
         job.unchanged->LeftOutOf(selected, catalog, plan.policies))
      catalog.tests[test].selection = Selection::kExcluded;
  }
  plan.quickest_first = job.unchanged->KnowsPasses();
}

// What goes by the last run, and must come after the shards have been split.
void FollowLastRun(const Job& job, const History& history, BinaryId binary,
                   Catalog& catalog, Plan& plan, Notes& notes) {
  if (job.settings.only_failed)
    KeepOnlyFailed(history, plan, binary, catalog, notes);
  if (job.settings.is_watched && !FailedLastTime(catalog, binary, plan).empty())
    plan.failed_last_time.insert(binary);
  if (job.unchanged && job.unchanged->MayLeaveOut())
    KeepOnlyChanged(job, binary, catalog, plan);
}

// Whether tests that the catalog lacks may be heard inside the binary's
// entries.
bool HearsEntries(const Target& target, const Catalog& catalog,
                  BinaryId binary) {
  const auto [first, end] = catalog.TestsOf(binary);
  return target.hears_tests &&
         (!catalog.binaries[binary].is_listed ||
          std::any_of(catalog.tests.begin() + first,
                      catalog.tests.begin() + end,
                      [](const Test& test) { return test.IsWholeEntry(); }));
}

// One process, which nothing can stop or replace.
absl::Status ReduceToOneProcess(const RunRecord& record, Plan& plan,
                                Notes& notes) {
  const bool is_batch = record.catalog.binaries.front().abilities.is_batch;
  if (is_batch && record.repeat != 0 && record.repeat != 1) {
    return absl::InvalidArgumentError(
        "--gtest_repeat cannot run in process in a build on GoogleTest's "
        "public API");
  }
  bool is_equipped = false;
  bool dropped = plan.run_timeout != kNever || plan.setup_timeout != kNever;
  for (Policy& policy : plan.policies.distinct) {
    dropped = dropped || policy.timeout != kNever || policy.reruns > 0 ||
              policy.isolation != Isolation::kWorker;
    is_equipped |= !policy.equipment.IsPlain();
    Policy reduced;
    reduced.xfail = policy.xfail;
    reduced.xfail_source = policy.xfail_source;
    reduced.skip_source = policy.skip_source;
    reduced.quarantine_source = policy.quarantine_source;
    reduced.serial = policy.serial;
    policy = std::move(reduced);
  }
  if (dropped)
    notes.lines.emplace_back(
        "timeouts, reruns and isolation do not apply in process");
  if (is_equipped)
    notes.lines.emplace_back(
        "uses and network=private do not apply in process");
  plan.workers = 1;
  plan.process_per_iteration = false;
  plan.run_timeout = plan.setup_timeout = kNever;
  return absl::OkStatus();
}

}  // namespace

std::vector<Rule> RulesOfTargets(const Job& job) {
  std::vector<Rule> rules;
  for (BinaryId binary = 0; binary < job.targets.size(); ++binary) {
    for (const Rule& rule : job.targets[binary].rules)
      rules.emplace_back(rule).binary = binary;
  }
  return rules;
}

void SelectFixtures(const std::vector<Target>& targets, Catalog& catalog) {
  std::vector<BinaryId> running;
  for (BinaryId binary = 0; binary < targets.size(); ++binary) {
    const auto [first, end] = catalog.TestsOf(binary);
    if (!catalog.binaries[binary].is_listed ||
        std::any_of(catalog.tests.begin() + first, catalog.tests.begin() + end,
                    [](const Test& test) {
                      return test.selection == Selection::kSelected;
                    }))
      running.push_back(binary);
  }
  while (!running.empty()) {
    const BinaryPolicy& policy = targets[running.back()].policy;
    running.pop_back();
    for (const auto* fixtures : {&policy.set_ups, &policy.clean_ups}) {
      for (const BinaryId binary : *fixtures) {
        for (auto [id, end] = catalog.TestsOf(binary); id < end; ++id) {
          Test& test = catalog.tests[id];
          if (test.selection != Selection::kExcluded) continue;
          test.selection = test.entry->disabled ? Selection::kDisabled
                                                : Selection::kSelected;
          if (!test.entry->disabled) running.push_back(binary);
        }
      }
    }
  }
}

int WorkersOf(const Job& job) {
  if (job.settings.jobs) return *job.settings.jobs;
  // Bazel counts a test as one CPU, unless its macro reserves more and says so.
  if (os::IsUnderBazel(job.variables)) return 1;
  return std::min(os::UsableCpus(), kMaxWorkers);
}

RunRecord OpenRecord(Job& job) {
  RunRecord record;
  record.catalog = std::move(job.catalog);
  for (BinaryId binary = 0; binary < job.targets.size(); ++binary) {
    record.unlisted += record.catalog.binaries[binary].is_listed ? 0U : 1U;
    record.hears_entries |=
        HearsEntries(job.targets[binary], record.catalog, binary);
  }
  record.settings = job.settings;
  record.run_id = job.run_id;
  record.started = std::chrono::system_clock::now() -
                   std::chrono::duration_cast<std::chrono::microseconds>(
                       job.clock.Now().wall);
  record.shard = job.flags.shard;
  record.bazel_target = os::ValueOf(job.variables, "TEST_TARGET");
  if (record.shard.total > 1)
    record.tests_in_all_shards = job.tests_in_all_shards;
  record.filter = job.flags.filter;
  record.also_run_disabled = job.flags.also_run_disabled;
  record.shuffled = job.flags.shuffle;
  record.seed = job.flags.seed;
  record.repeat = job.flags.repeat;
  record.fail_on_flaky = job.settings.fail_on_flaky;
  return record;
}

absl::StatusOr<Plan> MakePlan(const Job& job, const History& history,
                              const RuleMatcher& users_rules, bool in_process,
                              RunRecord& record, Notes& notes) {
  const Settings& settings = job.settings;
  Plan plan;
  plan.in_process = in_process;
  if (!in_process) plan.resources = settings.resources;
  notes.lines.insert(notes.lines.end(), history.notes().begin(),
                     history.notes().end());

  Catalog& catalog = record.catalog;
  std::optional<std::vector<TestId>> replayed;
  if (!settings.replay.empty()) {
    absl::StatusOr<std::vector<TestId>> tests = SelectReplay(settings, record);
    if (!tests.ok()) return tests.status();
    replayed = *std::move(tests);
  }
  if (record.unlisted == 0)
    WarnOfWhatMatchesNothing(job, users_rules, record, notes);

  std::vector<BinaryId> listed;
  for (BinaryId binary = 0; binary < catalog.binaries.size(); ++binary) {
    if (const BinaryPolicy& policy = job.targets[binary].policy;
        policy.is_of_entries && !replayed)
      plan.binaries.push_back(policy);
    if (!catalog.binaries[binary].is_listed) continue;
    listed.push_back(binary);
    history.AddHints(catalog, binary, plan.hints);
    AddPolicies(job, users_rules, catalog, binary, plan, notes);
  }
  if (!replayed) {
    TakeShard(job, plan, record, notes.lines);
    for (const BinaryId binary : listed)
      FollowLastRun(job, history, binary, catalog, plan, notes);
  }

  plan.keep_temp = settings.keep_temp.value_or(
      os::IsUnderBazel(job.variables) ? KeepTemp::kNone : KeepTemp::kFailed);
  plan.workers = WorkersOf(job);
  plan.forks_entries = job.entry_library && !replayed;
  plan.fail_fast = job.flags.fail_fast;
  // GoogleTest sets Environments up, and takes a seed, once a process.
  plan.process_per_iteration = record.repeat < 0 ||
                               job.flags.recreate_environments ||
                               plan.HasOrder() || record.shuffled;
  plan.setup_timeout = SetupTimeout(settings);
  plan.run_timeout = RunTimeout(settings);
  plan.max_restarts = settings.max_restarts;
  if (replayed) ConfineTo({*replayed}, record.catalog, plan);
  if (in_process) {
    if (absl::Status reduced = ReduceToOneProcess(record, plan, notes);
        !reduced.ok())
      return reduced;
  }
  return plan;
}

void ExtendPlan(const Job& job, const History& history,
                const RuleMatcher& users_rules, BinaryId binary,
                Catalog& catalog, Plan& plan, Notes& notes) {
  history.AddHints(catalog, binary, plan.hints);
  AddPolicies(job, users_rules, catalog, binary, plan, notes);
  FollowLastRun(job, history, binary, catalog, plan, notes);
}

void WarnOfWhatMatchesNothing(const Job& job, const RuleMatcher& users_rules,
                              const RunRecord& record, Notes& notes) {
  if (job.unchanged && job.unchanged->HasLeftOut()) return;
  if (job.settings.replay.empty()) WarnOfEmptyFilter(record, notes);
  std::vector<Rule> rules = RulesOfTargets(job);
  const auto is_for_all = [](const Rule& rule) { return rule.tests == "*"; };
  rules.erase(std::remove_if(rules.begin(), rules.end(), is_for_all),
              rules.end());
  if ((rules.empty() && job.settings.rules.empty()) || job.is_narrowed) return;
  ResolvePolicies(record.catalog, job.settings, RuleMatcher(rules, users_rules),
                  &notes.warnings);
}

void ConfineTo(const std::vector<std::vector<TestId>>& groups,
               const Catalog& catalog, Plan& plan) {
  Policies confined;
  confined.by_test.resize(catalog.tests.size());
  plan.order.emplace();
  for (uint32_t group = 0; group < groups.size(); ++group) {
    std::map<const Policy*, uint32_t> made;
    for (const TestId test : groups[group]) {
      const Policy& own = plan.policies.For(test);
      const auto [entry, is_new] = made.emplace(&own, confined.distinct.size());
      confined.by_test[test] = entry->second;
      plan.order->push_back(test);
      if (!is_new) continue;
      Policy& policy = confined.distinct.emplace_back();
      policy.timeout = own.timeout;
      policy.timeout_explained = own.timeout_explained;
      policy.xfail = own.xfail;
      policy.xfail_source = own.xfail_source;
      policy.equipment = own.equipment;
      policy.refusal = own.refusal;
      policy.together = group;
      // No process goes on from one group to another.
      if (groups.size() > 1) policy.isolation = Isolation::kTest;
      // Groups with different locks are never put in one lease.
      if (groups.size() > 1) policy.locks = {absl::StrCat(group)};
    }
  }
  plan.policies = std::move(confined);
  plan.hints = {};
  plan.workers = static_cast<int>(groups.size());
}

}  // namespace gtest_parallel::internal
