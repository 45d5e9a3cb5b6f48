#include "gtest_parallel/coordinator/collection.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/config/rules.h"
#include "gtest_parallel/coordinator/planning.h"
#include "gtest_parallel/coordinator/unchanged.h"
#include "gtest_parallel/discovery/launcher.h"
#include "gtest_parallel/history/history.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/supervise/tool_reports.h"

namespace gtest_parallel::internal {
namespace {

// A test this long could lengthen the run, were it to start last.
constexpr Duration kLongTest = std::chrono::seconds(2);

// A file's own name, or its path where two share that.
void NameTargets(std::vector<Target>& targets) {
  std::map<std::string, int> uses;
  for (const Target& target : targets) ++uses[os::BaseName(target.path)];
  for (Target& target : targets) {
    const std::string name = os::BaseName(target.path);
    target.name = uses[name] == 1 ? name : target.path;
  }
}

absl::Status CompleteBinary(Finding& finding, Target& target, const Job& job) {
  if (finding.catalog.binaries.empty())
    finding.catalog.binaries.emplace_back().abilities = kStock;
  Binary& binary = finding.catalog.binaries.front();
  binary.name = target.name;
  binary.path = target.path;
  binary.launcher = job.settings.launcher;
  if (binary.abilities.takes_filter)
    binary.rerun_arguments = target.gtest_flags;
  binary.rerun_arguments.insert(binary.rerun_arguments.end(),
                                target.arguments.begin(),
                                target.arguments.end());

  absl::StatusOr<std::vector<Rule>> rules =
      ParseAnnotations(finding.annotations);
  if (!rules.ok()) return rules.status();
  for (Rule& rule : *rules) rule.is_programs_own = true;
  // An annotation beats a property, and yields to the entry's arguments.
  target.rules.insert(
      std::find_if(target.rules.begin(), target.rules.end(),
                   [](const Rule& rule) { return rule.is_programs_own; }),
      rules->begin(), rules->end());
  return absl::OkStatus();
}

absl::Status CollectNamed(Finding& finding, Target& target, Job& job) {
  if (finding.processes > 1)
    return SeveralProcesses(target.launcher.empty() ? target.path
                                                    : "--parallel_launcher");
  if (absl::Status status = CompleteBinary(finding, target, job); !status.ok())
    return status;
  if (!finding.error.empty()) job.errors.push_back(ErrorOf(finding, target));
  SelectTests(finding.catalog,
              job.flags.filter == "*" || finding.ignores_filter
                  ? finding.default_filter
                  : job.flags.filter,
              finding.runs_disabled || job.flags.also_run_disabled,
              job.ShardToCollect());
  return absl::OkStatus();
}

// For a switch that our own GoogleTest may lack.
bool IsOn(const std::string& name, const Binary& binary, const Job& job) {
  const auto variable =
      job.variables.find("GTEST_" + absl::AsciiStrToUpper(name));
  bool is_on = variable != job.variables.end() && variable->second != "0";
  for (const std::string& argument : binary.rerun_arguments) {
    if (GoogleTestFlagName(argument) != name) continue;
    is_on = !absl::StrContains(argument, "=0") &&
            !absl::StrContains(absl::AsciiStrToLower(argument), "=f");
  }
  return is_on;
}

// How many of the first targets must be listed before any test starts.
size_t TargetsToAwait(const Job& job) {
  const Settings& settings = job.settings;
  const size_t all = job.targets.size();
  const auto workers = static_cast<size_t>(WorkersOf(job));
  // These plan with all the tests, or are listed all at once anyway.
  if (all <= workers || job.flags.repeat == 0 || settings.explain ||
      settings.is_watched || job.balance || !settings.replay.empty())
    return all;
  if (workers == 1) return 1;
  const History history =
      History::Load(job.catalog.binaries, settings, job.variables);
  for (size_t count = all; count > 1; --count) {
    if (history.LongestTest(static_cast<BinaryId>(count - 1)) >= kLongTest)
      return count;
  }
  return 1;
}

}  // namespace

void SelectTests(Catalog& catalog, const std::string& gtest_filter,
                 bool runs_disabled, Shard shard) {
  const Filter filter(gtest_filter);
  const bool takes_all = gtest_filter == "*";
  int64_t runnable = 0;
  for (TestId id = 0; id < catalog.tests.size(); ++id) {
    Test& test = catalog.tests[id];
    test.selection = Selection::kExcluded;
    if (!takes_all && !filter.Matches(catalog.FullName(id))) continue;
    const bool runs =
        runs_disabled || !IsDisabledName(catalog.SuiteOf(id).name, test.name);
    if (runnable % shard.total == shard.index)
      test.selection = runs ? Selection::kSelected : Selection::kDisabled;
    if (runs) ++runnable;
  }
}

RunError ErrorOf(const Finding& finding, const Target& target) {
  RunError error = FailureInCollection(
      target.name, absl::StrCat(target.path, ": ", finding.error));
  if (!finding.error_only_fails) error.kind = RunError::Kind::kWorkerError;
  error.output = finding.output;
  error.sanitizer_reports = SanitizerReports(error.output);
  return error;
}

// With no test to run, no binary is started that could obey these flags.
void FailIfNothingRuns(const Catalog& catalog, Job& job) {
  const auto fail_if_on = [&](const std::string& flag, const Binary& binary) {
    if (!IsOn(flag, binary, job)) return;
    job.errors.push_back(FailureInCollection(
        binary.name, absl::StrCat("there is no test to run, which --gtest_",
                                  flag, " makes a failure")));
  };
  // Entries obey such flags themselves.
  if (job.entry_driver || !job.errors.empty() ||
      (job.unchanged && job.unchanged->HasLeftOut()))
    return;
  for (BinaryId binary = 0; binary < catalog.binaries.size(); ++binary) {
    if (const auto [first, end] = catalog.TestsOf(binary); first == end)
      fail_if_on("fail_if_no_test_linked", catalog.binaries[binary]);
  }
  if (catalog.SelectedCount() == 0)
    fail_if_on("fail_if_no_test_selected", catalog.binaries.front());
}

absl::Status CollectTarget(Listing& listing, BinaryId id, Job& job,
                           Catalog& catalog) {
  Target& target = job.targets[id];
  Finding finding = std::move(listing.FindingOf(id));
  if (target.arrange) {
    // The entry's own command will show whatever is wrong.
    std::optional<Listed> listed;
    if (target.driver && finding.error.empty() && finding.processes == 1 &&
        CompleteBinary(finding, target, job).ok()) {
      listed = {std::move(finding.catalog), finding.default_filter,
                finding.runs_disabled};
    }
    catalog.Fill(id, target.arrange(target, std::move(listed)));
    return absl::OkStatus();
  }
  for (const std::shared_ptr<Driver>& driver : listing.drivers()) {
    if (!target.driver && finding.error.empty() && !os::EndWasRequested() &&
        driver->TakeUnlisted(target.name, finding))
      target.driver = driver;
  }
  absl::Status status = CollectNamed(finding, target, job);
  if (!status.ok()) {
    finding = {};
    CompleteBinary(finding, target, job).IgnoreError();
  }
  catalog.Fill(id, std::move(finding.catalog));
  return status;
}

absl::Status CollectTargets(Listing& listing, Job& job,
                            const std::function<bool(BinaryId)>& is_awaited) {
  for (const Target& target : job.targets) {
    Binary& binary = job.catalog.binaries.emplace_back();
    binary.name = target.name;
    binary.path = target.path;
    binary.is_listed = false;
  }
  std::vector<BinaryId> awaited;
  std::vector<BinaryId> collected;
  for (BinaryId id = 0; id < job.targets.size(); ++id) {
    const Target& target = job.targets[id];
    // Others that nothing keeps waiting may use the CPUs that are left.
    if (target.needs_listing && target.policy.IsFirst()) listing.Want(id);
    if (target.needs_listing && !is_awaited(id) &&
        job.settings.debugger.value.empty())
      continue;
    if (target.needs_listing) awaited.push_back(id);
    collected.push_back(id);
  }
  if (absl::Status listed = listing.Await(awaited); !listed.ok()) return listed;
  for (const BinaryId id : collected) {
    if (absl::Status status = CollectTarget(listing, id, job, job.catalog);
        !status.ok())
      return status;
  }
  if (collected.size() == job.targets.size())
    FailIfNothingRuns(job.catalog, job);
  return absl::OkStatus();
}

absl::Status CollectNamedTargets(Listing& listing, Job& job) {
  NameTargets(job.targets);
  if (job.unchanged) {
    job.targets.erase(std::remove_if(job.targets.begin(), job.targets.end(),
                                     [&](const Target& target) {
                                       return job.unchanged->LeavesOut(target);
                                     }),
                      job.targets.end());
    for (Target& target : job.targets) job.unchanged->Observe(target);
  }
  std::optional<size_t> count;
  return CollectTargets(listing, job, [&](BinaryId id) {
    if (!count) count = TargetsToAwait(job);
    return id < count;
  });
}

}  // namespace gtest_parallel::internal
