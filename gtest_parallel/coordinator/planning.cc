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
  const Filter filter(record.filter);
  std::vector<std::string> names;
  for (TestId test = 0; test < catalog.tests.size(); ++test) {
    // It is another shard's.
    if (filter.Matches(names.emplace_back(catalog.FullName(test)))) return;
  }
  notes.warnings.push_back(
      absl::StrCat("--gtest_filter=", ShellWord(Abridge(record.filter, kKiB)),
                   " matches no test", Suggestion(record.filter, catalog)));
}

// With what comes before each in its `together` group.
std::vector<bool> FailedLastTime(const Catalog& catalog, const Plan& plan) {
  std::vector<bool> wanted = plan.hints.failed;
  wanted.resize(catalog.tests.size());
  const TogetherGroups groups(catalog, plan.policies);
  for (const std::vector<TestId>& group : groups.all()) {
    const auto last = std::find_if(group.rbegin(), group.rend(),
                                   [&](TestId test) { return wanted[test]; });
    std::for_each(last, group.rend(),
                  [&](TestId test) { wanted[test] = true; });
  }
  return wanted;
}

void KeepOnlyFailed(const History& history, const Plan& plan, Catalog& catalog,
                    Notes& notes) {
  const std::vector<bool> wanted = FailedLastTime(catalog, plan);
  for (BinaryId binary = 0; binary < catalog.binaries.size(); ++binary) {
    const std::string& name = catalog.binaries[binary].name;
    if (!history.Knows(binary)) {
      notes.lines.push_back(
          absl::StrCat("--parallel_only_failed: there is no history of ", name,
                       ", so all its tests run"));
      continue;
    }
    const auto [first, last] = catalog.TestsOf(binary);
    bool any = false;
    for (TestId test = first; test < last; ++test) {
      if (!wanted[test]) catalog.tests[test].selection = Selection::kExcluded;
      any = any || catalog.tests[test].selection == Selection::kSelected;
    }
    if (!any) {
      notes.lines.push_back(
          absl::StrCat("--parallel_only_failed: no selected test of ", name,
                       " failed last time"));
    }
  }
}

// As CTest does, it takes an entry that has not run for one that has not
// failed.
void KeepOnlyFailedOfTree(const Job& job, const Plan& plan, Catalog& catalog,
                          Notes& notes) {
  if (plan.hints.failed.empty()) {
    notes.lines.emplace_back(
        "there is no history of these entries, so all run");
    return;
  }
  const std::vector<bool> wanted = FailedLastTime(catalog, plan);
  std::set<const Entry*> whole;
  for (TestId test = 0; test < wanted.size(); ++test) {
    if (wanted[test] && job.tree->reruns_entries)
      whole.insert(catalog.tests[test].entry.get());
  }
  for (TestId id = 0; id < wanted.size(); ++id) {
    Test& test = catalog.tests[id];
    if (!wanted[id] && whole.count(test.entry.get()) == 0)
      test.selection = Selection::kExcluded;
  }
  SelectFixtures(job.targets, catalog);
  if (catalog.SelectedCount() == 0)
    notes.lines.emplace_back("no selected test failed last time");
}

// A batch is a filter, so tests that no filter tells apart must share one.
// So must a family whose names may mean other values in another process.
std::vector<Rule> WithInseparables(std::vector<Rule> rules,
                                   const Catalog& catalog) {
  for (SuiteId suite = 0; suite < catalog.suites.size(); ++suite) {
    for (const TestFamily& family : NumberedFamilies(catalog, suite)) {
      if (!HidesItsOrder(catalog, family)) continue;
      rules.push_back({PatternOf(catalog, family),
                       "values that do not print their order",
                       catalog.suites[suite].binary,
                       {{"together", "true"}}});
    }
  }
  for (BinaryId binary = 0; binary < catalog.binaries.size(); ++binary) {
    if (!catalog.binaries[binary].abilities.is_batch) continue;
    std::unordered_set<std::string> seen;
    for (auto [test, last] = catalog.TestsOf(binary); test < last; ++test) {
      const auto [pattern, is_new] =
          seen.insert(PatternOf(catalog.FullName(test)));
      if (is_new) continue;
      Rule& rule = rules.emplace_back();
      rule.tests = *pattern;
      rule.source = "names that no filter tells apart";
      rule.binary = binary;
      rule.keys = {{"together", "true"}};
    }
  }
  return rules;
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
  plan.in_process = true;
  plan.workers = 1;
  plan.process_per_iteration = false;
  plan.run_timeout = plan.setup_timeout = kNever;
  return absl::OkStatus();
}

// Either may be empty, which says as much as default values do.
template <typename T>
void AppendHints(const std::vector<T>& added, size_t at, size_t size,
                 std::vector<T>& hints) {
  if (added.empty() && hints.empty()) return;
  hints.resize(at);
  hints.insert(hints.end(), added.begin(), added.end());
  hints.resize(at + size);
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
  for (TestId test = 0; test < catalog.tests.size(); ++test) {
    const BinaryId binary = catalog.SuiteOf(test).binary;
    if (catalog.tests[test].selection == Selection::kSelected &&
        (running.empty() || running.back() != binary))
      running.push_back(binary);
  }
  while (!running.empty()) {
    const BinaryPolicy& policy = targets[running.back()].policy;
    running.pop_back();
    for (const auto* fixtures : {&policy.set_ups, &policy.clean_ups}) {
      for (const BinaryId binary : *fixtures) {
        Test& command = catalog.tests[catalog.TestsOf(binary).first];
        if (command.selection != Selection::kExcluded) continue;
        command.selection = command.entry->disabled ? Selection::kDisabled
                                                    : Selection::kSelected;
        if (!command.entry->disabled) running.push_back(binary);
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
  record.unlisted = job.targets.size() - record.catalog.binaries.size();
  record.settings = job.settings;
  if (job.unchanged) record.left_out = job.unchanged->left_out();
  record.run_id = os::NewUuid();
  record.started = std::chrono::system_clock::now() -
                   std::chrono::duration_cast<std::chrono::microseconds>(
                       job.clock.Now().wall);
  record.shard = job.flags.shard;
  record.bazel_target = os::ValueOf(job.variables, "TEST_TARGET");
  if (job.tree && record.shard.total > 1)
    record.tests_in_all_shards = job.tree->tests_in_all_shards;
  record.filter = job.flags.filter;
  record.also_run_disabled = job.flags.also_run_disabled;
  record.shuffled = job.flags.shuffle;
  record.seed = job.flags.seed;
  record.repeat = job.flags.repeat;
  record.fail_on_flaky = job.settings.fail_on_flaky;
  return record;
}

absl::StatusOr<Plan> MakePlan(const Job& job, const History& history,
                              bool in_process, RunRecord& record,
                              Notes& notes) {
  const Settings& settings = job.settings;
  Plan plan;
  plan.hints = history.HintsFor(record.catalog);
  notes.lines.insert(notes.lines.end(), history.notes().begin(),
                     history.notes().end());
  std::optional<std::vector<TestId>> replayed;
  if (!settings.replay.empty()) {
    absl::StatusOr<std::vector<TestId>> tests = SelectReplay(settings, record);
    if (!tests.ok()) return tests.status();
    replayed = *std::move(tests);
  } else if (record.unlisted == 0 && record.left_out.empty()) {
    WarnOfEmptyFilter(record, notes);
  }

  const bool has_all_tests = record.unlisted == 0 && record.left_out.empty() &&
                             (!job.tree || !job.tree->is_narrowed);
  plan.policies =
      ResolvePolicies(record.catalog, settings,
                      WithInseparables(RulesOfTargets(job), record.catalog),
                      has_all_tests ? &notes.warnings : nullptr);
  if (!in_process) {
    plan.resources = settings.resources;
    FitToMachine(settings, plan.policies, notes.lines);
  }
  if (job.tree && !replayed) {
    for (const Target& target : job.targets)
      plan.binaries.push_back(target.policy);
  }
  if (!replayed) TakeShard(job, plan, record, notes.lines);
  if (job.tree && settings.only_failed && !replayed) {
    KeepOnlyFailedOfTree(job, plan, record.catalog, notes);
  } else if (settings.only_failed && !replayed) {
    KeepOnlyFailed(history, plan, record.catalog, notes);
  }
  for (TestId test = 0; settings.is_watched && test < plan.hints.failed.size();
       ++test) {
    if (plan.hints.failed[test])
      plan.failed_last_time.insert(record.catalog.SuiteOf(test).binary);
  }
  plan.keep_temp = settings.keep_temp.value_or(
      os::IsUnderBazel(job.variables) ? KeepTemp::kNone : KeepTemp::kFailed);
  plan.workers = WorkersOf(job);
  plan.fail_fast = job.flags.fail_fast;
  // GoogleTest sets Environments up, and takes a seed, once a process.
  plan.process_per_iteration = record.repeat < 0 ||
                               job.flags.recreate_environments ||
                               plan.IsOfTree() || record.shuffled;
  plan.setup_timeout = SetupTimeout(settings);
  plan.run_timeout = RunTimeout(settings);
  plan.max_restarts = settings.max_restarts.value_or(std::max(plan.workers, 4));
  if (replayed) ConfineTo({*replayed}, record.catalog, plan);
  if (in_process) {
    if (absl::Status reduced = ReduceToOneProcess(record, plan, notes);
        !reduced.ok())
      return reduced;
  }
  return plan;
}

void ExtendPlan(const Job& job, const History& history, const Catalog& added,
                const Catalog& catalog, Plan& plan, Notes& notes) {
  const auto binary = static_cast<BinaryId>(catalog.binaries.size());
  const size_t first = catalog.tests.size();
  const size_t count = added.tests.size();
  const Hints hints = history.HintsFor(added, binary);
  AppendHints(hints.durations, first, count, plan.hints.durations);
  AppendHints(hints.failed, first, count, plan.hints.failed);
  AppendHints(hints.as_ctest, first, count, plan.hints.as_ctest);
  AppendHints(hints.suite_overheads, catalog.suites.size(), added.suites.size(),
              plan.hints.suite_overheads);

  std::vector<Rule> rules = job.targets[binary].rules;
  for (Rule& rule : rules) rule.binary = 0;
  Policies own = ResolvePolicies(
      added, job.settings, WithInseparables(std::move(rules), added), nullptr);
  FitToMachine(job.settings, own, notes.lines);
  Policies& all = plan.policies;
  if (own.by_test.empty() && all.by_test.empty()) return;
  all.by_test.resize(first);
  for (const uint32_t policy : own.by_test)
    all.by_test.push_back(static_cast<uint32_t>(all.distinct.size()) + policy);
  all.by_test.resize(first + count);
  all.distinct.insert(all.distinct.end(), own.distinct.begin(),
                      own.distinct.end());
}

void WarnOfWhatMatchesNothing(const Job& job, const RunRecord& record,
                              Notes& notes) {
  if (!record.left_out.empty()) return;
  WarnOfEmptyFilter(record, notes);
  ResolvePolicies(record.catalog, job.settings, RulesOfTargets(job),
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
      // Groups with different locks are never put in one lease.
      if (groups.size() > 1) policy.locks = {absl::StrCat(group)};
    }
  }
  plan.policies = std::move(confined);
  plan.hints = {};
  plan.workers = static_cast<int>(groups.size());
}

}  // namespace gtest_parallel::internal
