#include "gtest_parallel/own_run.h"

#include <algorithm>
#include <cstdio>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/bridge/flags.h"
#include "gtest_parallel/bridge/inventory.h"
#include "gtest_parallel/bridge/listener.h"
#include "gtest_parallel/bridge/runner.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/config/rules.h"
#include "gtest_parallel/coordinator/launcher.h"
#include "gtest_parallel/coordinator/session.h"
#include "gtest_parallel/in_process.h"
#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/program.h"
#include "gtest_parallel/os/started_under.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/protocol/messages.h"
#include "gtest_parallel/worker/hooks.h"

namespace gtest_parallel::internal {
namespace {

Catalog OwnCatalog(const Inventory& inventory) {
  Catalog catalog = CatalogOf(inventory);
  catalog.binaries.front().has_provision_hook =
      !RegisteredHooks().provision.empty();
  catalog.binaries.front().has_down_hook = !RegisteredHooks().down.empty();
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

absl::StatusOr<bool> ChooseInProcess(const Job& job, Remarks& remarks) {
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
  if (!reason.empty()) remarks.notes.push_back("running in process " + reason);
  return !reason.empty();
}

Program OwnProgram(const CommandLine& command_line, const os::OwnImage& image,
                   const Job& job) {
  // GoogleTest starts a threadsafe death test from argv[0], as a path.
  const bool is_path = absl::StrContains(command_line.program, '/');
  // A launcher could not open our descriptor.
  const bool is_held = image.is_held() && job.launcher.empty();
  return {
      is_held ? image.path() : image.file(),
      WorkerArguments(is_path ? command_line.program : image.file(),
                      job.catalog.binaries.front().rerun_arguments, job.flags),
      {},
      is_held ? std::nullopt : os::FileIdentity(image.file())};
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
void HandResultsToMain(const RunRecord& record, const Inventory& inventory) {
  const bool is_shown = ShowResults(record, inventory);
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

RunError FailureInCollection(const std::string& binary, std::string message) {
  RunError error;
  error.kind = RunError::Kind::kFailure;
  error.binary = binary;
  error.phase = PhaseName(Phase::kCollection);
  error.message = std::move(message);
  return error;
}

// Fills in the job's catalog, and what has failed so far.
void Collect(const CommandLine& command_line, const Inventory& inventory,
             Job& job) {
  const std::vector<Part> parts = PartsOutsideSuites();
  bool agrees = false;
  {
    const os::MutedStdout muted;
    agrees = LetGoogleTestSelect();
  }
  job.catalog = OwnCatalog(inventory);
  Binary& binary = job.catalog.binaries.front();
  binary.name = os::BaseName(command_line.program);
  binary.path = command_line.program;
  binary.launcher = job.settings.launcher;
  binary.rerun_arguments = ArgumentsOfEveryProcess(command_line.arguments);

  // Workers report the same again, if they do the same; the ledger keeps one.
  for (const Part& part : parts) {
    if (part.is_skip) continue;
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

int CoordinateOwnTests(const CommandLine& command_line,
                       const std::vector<Annotation>& annotations) {
  if (ReadGoogleTestFlags().list_tests) return RunAsStock();
  absl::StatusOr<Job> opened = OpenJob(command_line, command_line.program);
  if (!opened.ok()) return Refuse(opened.status());
  Job& job = *opened;
  absl::StatusOr<std::vector<Rule>> rules = ParseAnnotations(annotations, 0);
  if (!rules.ok()) return Refuse(rules.status());
  job.annotations = *std::move(rules);
  job.folder = OriginalFolder();

  const Inventory inventory = TakeInventory();
  Collect(command_line, inventory, job);
  if (job.settings.explain) return PrintExplanation(job);

  const os::OwnImage image(command_line.program, job.folder);
  job.programs = {OwnProgram(command_line, image, job)};
  Remarks remarks;
  const absl::StatusOr<bool> in_process = ChooseInProcess(job, remarks);
  if (!in_process.ok()) return Refuse(in_process.status());
  const auto session =
      Session::Open(std::move(job), *in_process, std::move(remarks));
  if (!session.ok()) return Refuse(session.status());
  if (*in_process) return RunInProcess(**session, inventory);
  const auto signals = os::SignalWatch::Start();
  if (!signals.ok()) return Refuse(signals.status());
  const int status = RunWorkers(**session, **signals);
  HandResultsToMain((*session)->record(), inventory);
  return status;
}

int DescribeOwnTests(const std::string& path,
                     const std::vector<Annotation>& annotations) {
  std::string bytes;
  const GoogleTestFlags flags = ReadGoogleTestFlags();
  Encode(Description{OwnCatalog(TakeInventory()), annotations, flags.filter,
                     flags.also_run_disabled},
         bytes);
  const absl::Status written = os::WriteAtomically(
      path, os::Access::kOwnerOnly, [&](std::ostream& out) { out << bytes; });
  return written.ok() ? kExitPassed : Refuse(written);
}

}  // namespace gtest_parallel::internal
