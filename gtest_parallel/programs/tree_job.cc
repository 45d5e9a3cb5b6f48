#include "gtest_parallel/programs/tree_job.h"

#include <algorithm>
#include <climits>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/coordinator/collection.h"
#include "gtest_parallel/coordinator/unchanged.h"
#include "gtest_parallel/discovery/ctest/advice.h"
#include "gtest_parallel/discovery/ctest/regex.h"
#include "gtest_parallel/discovery/ctest/selection.h"
#include "gtest_parallel/discovery/ctest/tree_targets.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/machine.h"

namespace gtest_parallel::internal {
namespace {

std::vector<std::string> WarningsOf(const EntryProperties& has) {
  std::vector<std::string> warnings;
  for (const auto* patterns :
       {&has.pass_regular_expression, &has.fail_regular_expression,
        &has.skip_regular_expression, &has.timeout_match}) {
    for (const std::string& pattern : *patterns) {
      if (!CmakeRegex(pattern).ok())
        warnings.push_back(absl::StrCat(
            "\"", Echo(pattern),
            "\" is not a valid regular expression, and matches nothing"));
    }
  }
  return warnings;
}

// Tells of mistakes in the entries, and of a selection that is empty.
void RemarkOn(const TreeRequest& request, Job& job, Notes& notes) {
  notes.warnings.insert(notes.warnings.end(), request.warnings.begin(),
                        request.warnings.end());
  std::map<std::string, std::vector<std::string>> warnings;
  std::map<const EntryProperties*, std::vector<std::string>> known;
  bool any_runs = false;
  for (size_t index = 0; index < request.entries.size(); ++index) {
    if (!IsChosen(request.choices[index])) continue;
    const Entry& entry = *request.entries[index];
    any_runs |= !entry.disabled;
    const auto [own, is_new] = known.try_emplace(entry.properties.get());
    if (is_new) own->second = WarningsOf(*entry.properties);
    for (const std::string& warning : own->second)
      warnings[warning].push_back(entry.name);
  }
  for (const auto& [warning, names] : warnings) {
    notes.warnings.push_back(absl::StrCat(
        warning, ", in the entry ", names.front(),
        names.size() > 1 ? absl::StrCat(" and ", names.size() - 1, " more")
                         : ""));
  }

  if (any_runs || request.options.without_tests == "ignore") return;
  const std::string lack =
      request.entries.empty()
          ? absl::StrCat(
                "no tests were found in ", request.tree.folder(),
                "; a project needs enable_testing() at its top, and add_test()")
      : !known.empty()
          ? "no tests were found: all the selected entries are disabled"
          : absl::StrCat(
                "no tests were found: the flags leave none of the "
                "tree's ",
                request.entries.size());
  if (request.options.without_tests == "error") {
    job.errors.push_back(FailureInCollection("", lack));
  } else {
    notes.warnings.push_back(lack);
  }
}

// Most entries must wait for their turn, since those before may change their
// files. What can be told now spares a listing.
void LeaveOutUnchanged(const Job& job, TreeRequest& request) {
  Unchanged& unchanged = *job.unchanged;
  if (!unchanged.MayLeaveOut()) return;
  std::set<std::string> awaited;
  std::vector<size_t> chosen;
  for (size_t index = 0; index < request.entries.size(); ++index) {
    const Entry& entry = *request.entries[index];
    awaited.insert(entry.properties->depends.begin(),
                   entry.properties->depends.end());
    if (IsChosen(request.choices[index]) && !entry.disabled)
      chosen.push_back(index);
  }
  const bool all_hold = std::all_of(
      chosen.begin(), chosen.end(),
      [&](size_t index) { return unchanged.Holds(*request.entries[index]); });
  for (const size_t index : chosen) {
    const Entry& entry = *request.entries[index];
    const EntryProperties& has = *entry.properties;
    const bool is_first =
        job.settings.jobs.value_or(1) > 1 && has.depends.empty() &&
        awaited.count(entry.name) == 0 && has.fixtures_setup.empty() &&
        has.fixtures_required.empty() && has.fixtures_cleanup.empty();
    if ((all_hold || is_first || job.settings.explain) &&
        unchanged.LeavesOut(entry))
      request.choices[index] = Choice::kNo;
  }
}

std::function<Target(const Entry&)> DescriberOfEntries(
    const EntryTargets::Surroundings& surroundings,
    const TreeRequest& request) {
  return [maker = std::make_shared<EntryTargets>(surroundings),
          flags = request.gtest_flags](const Entry& entry) {
    Target target = maker->AsCommand(entry);
    target.gtest_flags = flags;
    target.rules = maker->RulesOf(entry, /*has_our_main=*/false);
    return target;
  };
}

// It asks CTest anew, but only if an entry has run since it last did.
Target::CommandFinder FinderOfLatePrograms(const BuildTree& tree) {
  auto last = std::make_shared<std::pair<uint64_t, Entries>>();
  return [&tree, last](const Entry& entry, uint64_t ended) {
    // CMake's stand-in for the tests of a program that is not built.
    if (absl::EndsWith(entry.name, "_NOT_BUILT")) return entry.command;
    if (last->first != ended)
      *last = {ended, tree.AllEntries().value_or(Entries())};
    for (const auto& found : last->second) {
      // Entries of different folders may share a name.
      if (found->name == entry.name && found->properties->working_directory ==
                                           entry.properties->working_directory)
        return found->command;
    }
    return entry.command;
  };
}

// --test-load and --stop-time.
void SetLimits(const TreeRequest& request, Job& job) {
  const CtestOptions& options = request.options;
  job.load_limit = options.test_load.value_or(
      ParseCount(request.tree.Setting("TestLoad"), 0, INT_MAX).value_or(0));
  if (!options.stop_time) return;
  const double seconds =
      ToSeconds(job.clock.Now().active) +
      absl::ToDoubleSeconds(*options.stop_time - absl::Now());
  // The scale is applied to the limit later, and must not move the time.
  Settings& settings = job.settings;
  settings.run_timeout =
      std::min(settings.run_timeout,
               FromSeconds(seconds / settings.timeout_scale.value));
}

}  // namespace

absl::Status CollectTree(TreeRequest& request, Listing& listing, Job& job,
                         Notes& notes) {
  Settings& settings = job.settings;
  const CtestOptions& options = request.options;
  const std::vector<Choice>& choices = request.choices;
  job.folder = request.tree.folder();
  // As under CTest, an entry has slots only by this run's resources.
  job.variables.erase("CTEST_RESOURCE_GROUP_COUNT");
  if (settings.isolation.source.empty())
    settings.isolation.value = Isolation::kEntry;
  settings.repeats_until_failure = options.repeats_until_failure;
  SetLimits(request, job);
  std::vector<std::string>& judging = settings.judging_flags;
  judging.insert(judging.end(), request.gtest_flags.begin(),
                 request.gtest_flags.end());
  if (job.flags.also_run_disabled)
    judging.emplace_back("--gtest_also_run_disabled_tests");
  if (job.flags.shuffle && !options.is_random)
    judging.insert(judging.end(),
                   {"--gtest_shuffle",
                    absl::StrCat("--gtest_random_seed=", job.flags.seed)});
  RemarkOn(request, job, notes);
  EntryTargets::Surroundings surroundings = {settings,
                                             job.launcher,
                                             job.variables,
                                             request.preset,
                                             request.tree.DefaultTimeout(),
                                             options.has_timeout,
                                             request.tree.variables()};
  if (job.unchanged) {
    job.unchanged->DescribeEntriesBy(DescriberOfEntries(surroundings, request));
    LeaveOutUnchanged(job, request);
  }
  if (settings.only_failed) {
    const std::string note = KeepOnlyFailedEntries(settings, request);
    if (!note.empty()) notes.lines.push_back(note);
  }
  settings.only_failed &= !options.reruns_failed;  // That runs them whole.
  surroundings.settings.only_failed = settings.only_failed;
  job.is_narrowed = !std::all_of(choices.begin(), choices.end(), IsChosen);

  const auto tree = std::make_shared<TreeTargets>(
      request.entries, choices,
      TreeTargets::Wishes{surroundings, job.flags, job.ShardToCollect(),
                          request.gtest_flags, options.is_random,
                          WorkersOf(job), FinderOfLatePrograms(request.tree)});
  job.targets = tree->TakeTargets();
  for (BinaryId id = 0; job.unchanged && id < job.targets.size(); ++id)
    job.unchanged->Observe(job.targets[id], tree->EntriesOf(id));
  job.advise = [tree,
                has_jobs = settings.jobs.has_value()](const RunRecord& record) {
    return AdviceOn(record, {os::UsableCpus(), has_jobs,
                             record.settings.isolation.source.empty()
                                 ? tree->CouldShare()
                                 : std::vector<bool>()});
  };
  if (!settings.jobs && !tree->WantsWorkers()) settings.jobs = 1;

  if (absl::Status status = CollectTargets(
          listing, job,
          [&](BinaryId id) {
            return tree->ListsAtOnce() || job.targets[id].policy.IsFirst();
          });
      !status.ok())
    return status;
  job.entry_library = listing.Library();
  SelectFixtures(job.targets, job.catalog);
  job.tests_in_all_shards = tree->tests_in_all_shards();
  return absl::OkStatus();
}

}  // namespace gtest_parallel::internal
