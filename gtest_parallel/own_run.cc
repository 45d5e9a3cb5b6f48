#include "gtest_parallel/own_run.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/bridge/flags.h"
#include "gtest_parallel/bridge/inventory.h"
#include "gtest_parallel/bridge/listener.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/config/rules.h"
#include "gtest_parallel/coordinator/session.h"
#include "gtest_parallel/in_process.h"
#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/os/process.h"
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

bool ChooseInProcess(const Job& job, Remarks& remarks) {
  if (job.settings.in_process) return *job.settings.in_process;
  if (!job.settings.replay.empty()) return true;
  if (!job.flags.break_on_failure && !os::UnderDebugger()) return false;
  remarks.notes.push_back(
      absl::StrCat("running in process ",
                   job.flags.break_on_failure ? "for --gtest_break_on_failure"
                                              : "under a debugger",
                   "; --parallel_in_process=false starts workers"));
  return true;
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
  job.programs = {
      {image.path(),
       WorkerArguments(command_line.program,
                       job.catalog.binaries.front().rerun_arguments, job.flags),
       {},
       image.is_held() ? std::nullopt : os::FileIdentity(image.path())}};
  Remarks remarks;
  const bool in_process = ChooseInProcess(job, remarks);
  const auto session =
      Session::Open(std::move(job), in_process, std::move(remarks));
  if (!session.ok()) return Refuse(session.status());
  if (in_process) return RunInProcess(**session, inventory);
  const auto signals = os::SignalWatch::Start();
  return signals.ok() ? RunWorkers(**session, **signals)
                      : Refuse(signals.status());
}

int DescribeOwnTests(const std::string& path,
                     const std::vector<Annotation>& annotations) {
  std::string bytes;
  Encode(Description{OwnCatalog(TakeInventory()), annotations,
                     ReadGoogleTestFlags().filter},
         bytes);
  const absl::Status written = os::WriteAtomically(
      path, os::Access::kOwnerOnly, [&](std::ostream& out) { out << bytes; });
  return written.ok() ? kExitPassed : Refuse(written);
}

}  // namespace gtest_parallel::internal
