#include "tools/wrapper/collection.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/bridge/inventory.h"
#include "gtest_parallel/command_line.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/config/policies.h"
#include "gtest_parallel/config/rules.h"
#include "gtest_parallel/coordinator/launcher.h"
#include "gtest_parallel/coordinator/planning.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/program.h"
#include "gtest_parallel/protocol/variables.h"
#include "tools/wrapper/recognition.h"
#include "tools/wrapper/survey.h"

namespace gtest_parallel::internal {
namespace {

// Where no limit is set. A listing runs no test, so it has no reason to take
// long.
constexpr Duration kListingTimeout = std::chrono::minutes(1);

SurveyOptions SurveyOptionsOf(const Job& job) {
  SurveyOptions options;
  options.variables = VariablesOfEveryProcess(job.variables);
  options.filter = job.flags.filter;
  options.launcher = job.launcher;
  options.tries_disabled =
      !job.flags.also_run_disabled && !job.settings.explain;
  options.jobs = WorkersOf(job);
  options.timeout =
      std::min(SetupTimeout(job.settings), RunTimeout(job.settings));
  if (options.timeout == kNever && !job.settings.setup_timeout)
    options.timeout = FromSeconds(ToSeconds(kListingTimeout) *
                                  job.settings.timeout_scale.value);
  // Rules and shards must see the tests that our own filter leaves out.
  options.lists_all = job.flags.filter != "*" || !job.settings.replay.empty();
  return options;
}

void Select(Catalog& catalog, const std::string& gtest_filter,
            bool runs_disabled, const GoogleTestFlags& flags) {
  const Filter filter(gtest_filter);
  int64_t runnable = 0;
  for (TestId id = 0; id < catalog.tests.size(); ++id) {
    Test& test = catalog.tests[id];
    test.selection = Selection::kExcluded;
    if (!filter.Matches(catalog.FullName(id))) continue;
    const bool runs =
        runs_disabled || !IsDisabledName(catalog.SuiteOf(id).name, test.name);
    if (runnable % flags.shard.total == flags.shard.index)
      test.selection = runs ? Selection::kSelected : Selection::kDisabled;
    if (runs) ++runnable;
  }
}

Finding OpaqueFinding(const std::string& name) {
  Finding finding;
  Binary& binary = finding.catalog.binaries.emplace_back();
  binary.driver = Driver::kOpaque;
  binary.collection_hash = Hash().Add(name).value();
  finding.catalog.AddSuite(name, std::nullopt);
  finding.catalog.AddTest("main", "", 0);
  return finding;
}

// A file's own name, or its path where two share that.
std::vector<std::string> NamesOf(const std::vector<Target>& targets) {
  std::map<std::string, int> uses;
  for (const Target& target : targets) ++uses[os::BaseName(target.path)];
  std::vector<std::string> names;
  for (const Target& target : targets) {
    const std::string name = os::BaseName(target.path);
    names.push_back(uses[name] == 1 ? name : target.path);
  }
  return names;
}

absl::Status Add(Finding finding, const std::string& name,
                 std::vector<std::string> command, Job& job) {
  if (finding.processes > 1)
    return SeveralProcesses(job.launcher.empty() ? command.front()
                                                 : "--parallel_launcher");
  const auto id = static_cast<BinaryId>(job.catalog.binaries.size());
  Binary& binary = finding.catalog.binaries.front();
  binary.name = name;
  binary.path = command.front();
  binary.launcher = job.settings.launcher;
  binary.rerun_arguments.assign(command.begin() + 1, command.end());
  if (binary.driver == Driver::kStock)
    binary.googletest_minor = OwnGoogleTestMinor();
  Program& program = job.programs.emplace_back();
  program.path = binary.path;
  program.identity = os::FileIdentity(binary.path);
  program.arguments =
      binary.driver <= Driver::kBatch
          ? WorkerArguments(binary.path, binary.rerun_arguments, job.flags)
          : std::move(command);
  if (binary.driver == Driver::kStock && job.flags.also_run_disabled)
    program.variables["GTEST_ALSO_RUN_DISABLED_TESTS"] = "1";
  if (finding.must_act_stock)
    program.variables[kErrandVariable] = FormatErrand(ActStock());

  const absl::StatusOr<std::vector<Rule>> rules =
      ParseAnnotations(finding.annotations, id);
  if (!rules.ok()) return rules.status();
  job.annotations.insert(job.annotations.end(), rules->begin(), rules->end());
  if (finding.error)
    job.errors.emplace_back(*std::move(finding.error)).binary = name;
  Select(finding.catalog,
         job.flags.filter == "*" ? finding.default_filter : job.flags.filter,
         finding.runs_disabled || job.flags.also_run_disabled, job.flags);
  job.catalog.Append(std::move(finding.catalog));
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

// With no test to run, no binary is started that could obey these flags.
void FailIfNothingRuns(Job& job) {
  const Catalog& catalog = job.catalog;
  const auto fail_if_on = [&](const std::string& flag, const Binary& binary) {
    if (!IsOn(flag, binary, job)) return;
    RunError& error = job.errors.emplace_back();
    error.kind = RunError::Kind::kFailure;
    error.binary = binary.name;
    error.phase = PhaseName(Phase::kCollection);
    error.message = absl::StrCat("there is no test to run, which --gtest_",
                                 flag, " makes a failure");
  };
  if (!job.errors.empty()) return;
  for (BinaryId binary = 0; binary < catalog.binaries.size(); ++binary) {
    if (const auto [first, end] = catalog.TestsOf(binary); first == end)
      fail_if_on("fail_if_no_test_linked", catalog.binaries[binary]);
  }
  if (catalog.SelectedCount() == 0)
    fail_if_on("fail_if_no_test_selected", catalog.binaries.front());
}

}  // namespace

absl::StatusOr<std::vector<Target>> FindTargets(
    const std::vector<std::string>& names) {
  std::vector<Target> targets;
  std::set<std::string> seen;
  for (const std::string& name : names) {
    const absl::StatusOr<std::string> path = os::FindProgram(name);
    if (!path.ok()) return path.status();
    if (!seen.insert(os::AbsolutePath(*path)).second)
      return absl::InvalidArgumentError(
          absl::StrCat(name, " is named twice; --gtest_repeat repeats tests"));
    const absl::StatusOr<bool> is_googletest = IsGoogleTestBinary(*path);
    if (!is_googletest.ok()) return is_googletest.status();
    targets.push_back({*path, *is_googletest});
  }
  return targets;
}

absl::Status CollectTargets(const std::vector<Target>& targets,
                            const std::vector<std::string>& gtest_flags,
                            const std::vector<std::string>& arguments,
                            os::SignalWatch& signals, Job& job) {
  const auto is_listed = [&](const Target& target) {
    return target.is_googletest || job.settings.assume_gtest;
  };
  const auto command_of = [&](const Target& target, bool takes_flags) {
    std::vector<std::string> command = {target.path};
    if (takes_flags)
      command.insert(command.end(), gtest_flags.begin(), gtest_flags.end());
    command.insert(command.end(), arguments.begin(), arguments.end());
    return command;
  };
  std::vector<Candidate> candidates;
  for (const Target& target : targets) {
    if (is_listed(target))
      candidates.push_back({command_of(target, true), target.is_googletest});
  }
  absl::StatusOr<std::vector<Finding>> findings =
      Survey(candidates, SurveyOptionsOf(job), signals);
  if (!findings.ok()) return findings.status();

  const std::vector<std::string> names = NamesOf(targets);
  auto next = findings->begin();
  for (size_t i = 0; i < targets.size(); ++i) {
    Finding finding = is_listed(targets[i]) ? std::move(*next++) : Finding();
    const bool is_opaque = !is_listed(targets[i]) || finding.is_foreign;
    if (is_opaque) finding = OpaqueFinding(names[i]);
    if (absl::Status added = Add(std::move(finding), names[i],
                                 command_of(targets[i], !is_opaque), job);
        !added.ok())
      return added;
  }
  FailIfNothingRuns(job);
  return absl::OkStatus();
}

}  // namespace gtest_parallel::internal
