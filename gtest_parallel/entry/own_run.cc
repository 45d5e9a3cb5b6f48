#include "gtest_parallel/entry/own_run.h"

#include <algorithm>
#include <cstdio>
#include <optional>
#include <ostream>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/config/rules.h"
#include "gtest_parallel/coordinator/collection.h"
#include "gtest_parallel/coordinator/debugging.h"
#include "gtest_parallel/coordinator/unchanged.h"
#include "gtest_parallel/discovery/launcher.h"
#include "gtest_parallel/drivers/linked/linked_driver.h"
#include "gtest_parallel/entry/in_process.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/os/program.h"
#include "gtest_parallel/os/started_under.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/protocol/messages.h"
#include "gtest_parallel/worker/own_tests.h"

namespace gtest_parallel::internal {
namespace {

Catalog CatalogWithHooks(const Bridge& bridge, const Hooks& hooks) {
  Catalog catalog = OwnCatalog(bridge);
  catalog.binaries.front().has_provision_hook = !hooks.provision.empty();
  catalog.binaries.front().has_down_hook = !hooks.down.empty();
  return catalog;
}

// Empty if workers are to run the tests.
std::string ReasonToRunInProcess(const Job& job) {
  constexpr const char* kWorkers =
      "; --parallel_in_process=false starts workers";
  if (os::UnderDebugger()) return absl::StrCat("under a debugger", kWorkers);
  if (os::MpiRanks()) return "under MPI, whose ranks must keep in step";
  if (!job.launcher.empty()) return "";
  if (job.flags.break_on_failure)
    return absl::StrCat("for --gtest_break_on_failure", kWorkers);
  const std::string tool = os::ToolThatChildrenEscape();
  if (tool.empty()) return "";
  return absl::StrCat("under ", tool,
                      "; --parallel_launcher starts workers under it");
}

absl::StatusOr<bool> ChooseInProcess(const Job& job, Notes& notes) {
  const Settings& settings = job.settings;
  if (settings.in_process == true && !job.launcher.empty()) {
    return absl::InvalidArgumentError(
        "--parallel_in_process starts no process for --parallel_launcher to "
        "launch; put the launcher before the binary instead");
  }
  if (settings.in_process == false) {
    if (absl::Status status = CheckWorkersCanFollow(settings); !status.ok())
      return status;
  }
  if (settings.in_process) return *settings.in_process;
  if (!settings.replay.empty() && job.launcher.empty()) return true;
  const std::string reason = ReasonToRunInProcess(job);
  if (!reason.empty()) notes.lines.push_back("running in process " + reason);
  return !reason.empty();
}

Target OwnTarget(const CommandLine& command_line, const os::OwnImage& image,
                 const Job& job) {
  // A launcher could not open our descriptor.
  const bool is_held = image.is_held() && job.launcher.empty();
  Target target;
  target.launcher = job.launcher;
  target.program = is_held ? image.path() : image.file();
  // GoogleTest starts a threadsafe death test from argv[0], as a path.
  target.path = absl::StrContains(command_line.program, '/')
                    ? command_line.program
                    : image.file();
  target.arguments = job.catalog.binaries.front().rerun_arguments;
  if (!is_held) target.identity = os::FileIdentity(image.file());
  return target;
}

bool OnlyAssertionsFailed(const RunRecord& record) {
  const auto was_cut_off = [](const TestResult& result) {
    return result.verdict != Verdict::kFlaky &&
           std::any_of(result.attempts.begin(), result.attempts.end(),
                       [](const Attempt& attempt) {
                         return attempt.outcome == Outcome::kCrashed ||
                                attempt.outcome == Outcome::kTimedOut;
                       });
  };
  return record.status == RunStatus::kFailed &&
         record.counts[Verdict::kCancelled] == 0 &&
         std::none_of(record.results.begin(), record.results.end(),
                      was_cut_off);
}

// Whatever main returns counts, as under the stock main. But there a crash or a
// leak ends the program whatever main would say, and main can read every
// result.
void HandResultsToMain(const RunRecord& record, Runner& runner) {
  const bool is_shown = runner.Show(ResultsOf(record));
  if (record.status == RunStatus::kPassed ||
      (is_shown && OnlyAssertionsFailed(record)))
    return;
  static const int run_status = ExitCode(record.status);
  static const pid_t owner = os::OwnProcessId();
  os::CallAtExit([](std::optional<int> status) {
    if (status.value_or(0) != 0 || os::OwnProcessId() != owner) return;
    if (status) {
      os::WriteStderr(
          "gtest_parallel: main returned 0, but the run did not pass; return "
          "the result of RunAllTests()\n");
    }
    std::fflush(nullptr);
    os::ExitNow(run_status);
  });
}

// Fills in the job's catalog, and what has failed so far.
void Collect(const CommandLine& command_line, const Bridge& bridge,
             const Hooks& hooks, Job& job) {
  bridge.inventory.Take();
  const std::vector<Assertion> early =
      bridge.listener.AssertionsOutsideSuites();
  bool agrees = false;
  {
    const os::MutedStdout muted;
    agrees = bridge.startup.Select();
  }
  job.catalog = CatalogWithHooks(bridge, hooks);
  if (job.balance) {
    SelectTests(job.catalog, job.flags.filter, job.flags.also_run_disabled,
                job.ShardToCollect());
  }
  Binary& binary = job.catalog.binaries.front();
  binary.name = os::BaseName(command_line.program);
  binary.path = command_line.program;
  binary.launcher = job.settings.launcher;
  binary.rerun_arguments = ArgumentsOfEveryProcess(command_line.arguments);

  // Workers report the same again, if they do the same; the ledger keeps one.
  for (const Assertion& assertion : early) {
    if (assertion.is_skip) continue;
    const Part part = PartOf(assertion);
    job.errors.push_back(FailureInCollection(binary.name, part.message));
    job.errors.back().part = part;
  }
  if (!agrees && job.errors.empty()) {
    job.errors.push_back(FailureInCollection(
        binary.name,
        "there is no test to run, which --gtest_fail_if_no_test_linked or "
        "--gtest_fail_if_no_test_selected makes a failure"));
  }
}

}  // namespace

int CoordinateOwnTests(const CommandLine& command_line, const Bridge& bridge,
                       Hooks& hooks,
                       const std::vector<Annotation>& annotations) {
  if (bridge.startup.Flags().list_tests) return bridge.startup.RunAsStock();
  absl::StatusOr<Job> opened =
      OpenJob(bridge.startup, command_line, command_line.program);
  if (!opened.ok()) return Refuse(opened.status());
  Job& job = *opened;
  absl::StatusOr<std::vector<Rule>> rules = ParseAnnotations(annotations);
  if (!rules.ok()) return Refuse(rules.status());
  Collect(command_line, bridge, hooks, job);
  const std::string folder = bridge.startup.OriginalFolder();
  const os::OwnImage image(command_line.program, folder);
  Target& target =
      job.targets.emplace_back(OwnTarget(command_line, image, job));
  target.folder = folder;
  target.rules = *std::move(rules);
  target.driver = MakeLinkedDriver(job.settings, job.flags);
  Notes notes;
  job.unchanged = Unchanged::For(job, nullptr, notes.lines);
  if (job.unchanged && job.unchanged->LeavesOut(target)) {
    for (Test& test : job.catalog.tests) test.selection = Selection::kExcluded;
  }
  if (job.settings.explain) return PrintExplanation(job);
  if (!job.settings.debugger.value.empty()) {
    absl::StatusOr<EventLoop> loop = EventLoop::Open();
    return loop.ok() ? Debug(job, *loop) : Refuse(loop.status());
  }

  const absl::StatusOr<bool> in_process = ChooseInProcess(job, notes);
  if (!in_process.ok()) return Refuse(in_process.status());
  if (job.unchanged && !*in_process) job.unchanged->Observe(target);
  const auto session = Session::Open(job, *in_process, std::move(notes));
  if (!session.ok()) return Refuse(session.status());
  if (*in_process) return RunInProcess(**session, bridge, hooks);
  absl::StatusOr<EventLoop> loop = EventLoop::Open();
  if (!loop.ok()) return Refuse(loop.status());
  const int status = RunWorkers(**session, *loop);
  HandResultsToMain((*session)->record(), bridge.runner);
  return status;
}

int DescribeOwnTests(const std::string& path, const Bridge& bridge,
                     const Hooks& hooks,
                     const std::vector<Annotation>& annotations) {
  std::string bytes;
  const GoogleTestFlags flags = bridge.startup.Flags();
  bridge.inventory.Take();
  Encode(Description{CatalogWithHooks(bridge, hooks), annotations, flags.filter,
                     flags.also_run_disabled},
         bytes);
  const absl::Status written = os::WriteAtomically(
      path, os::Access::kOwnerOnly, [&](std::ostream& out) { out << bytes; });
  return written.ok() ? kExitPassed : Refuse(written);
}

}  // namespace gtest_parallel::internal
