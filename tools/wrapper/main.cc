// gtest_parallel_run: runs GoogleTest binaries that nobody has relinked.
#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/bridge/flags.h"
#include "gtest_parallel/command_line.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/coordinator/child.h"
#include "gtest_parallel/coordinator/launcher.h"
#include "gtest_parallel/coordinator/session.h"
#include "gtest_parallel/model/version.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/started_under.h"
#include "gtest_parallel/os/terminal.h"
#include "tools/wrapper/arguments.h"
#include "tools/wrapper/collection.h"
#include "tools/wrapper/opaque_link.h"
#include "tools/wrapper/stock_link.h"

namespace gtest_parallel::internal {
namespace {

// Becomes the one program, if it is no GoogleTest binary and nothing says
// otherwise.
absl::Status PassOnIfForeign(const WrapperArguments& sorted,
                             const std::vector<Target>& targets) {
  if (targets.size() != 1 || targets.front().is_googletest)
    return absl::OkStatus();
  const os::Variables variables = os::AllVariables();
  // An unknown --parallel_ flag among the program's arguments is its own.
  std::vector<std::string> flags;
  for (const std::string& flag : sorted.flags) {
    if (!IsParallelFlag(flag) || IsKnownParallelFlag(flag) ||
        std::count(sorted.unwrapped.begin(), sorted.unwrapped.end(), flag) == 0)
      flags.push_back(flag);
  }
  const absl::StatusOr<Settings> settings = ParseSettings(flags, variables);
  if (!settings.ok() || settings->assume_gtest) return settings.status();
  if (!os::IsUnderBazel(variables)) {
    if (settings->explain ||
        std::count(flags.begin(), flags.end(), "--gtest_list_tests") > 0)
      return absl::OkStatus();
    os::WriteStderr(absl::StrCat(
        "gtest_parallel: ", sorted.binaries.front(),
        " is not a GoogleTest binary, so it runs once, unchanged, and no flag "
        "applies; if it launches one, pass --parallel_assume_gtest\n"));
  }
  if (absl::Status status = CheckWorkersCanFollow(*settings);
      !status.ok() && !os::MpiRanks())
    return status;
  absl::StatusOr<std::vector<std::string>> command = FindLauncher(*settings);
  if (!command.ok()) return command.status();
  command->push_back(targets.front().path);
  command->insert(command->end(), sorted.unwrapped.begin() + 1,
                  sorted.unwrapped.end());
  return os::Exec(*command);
}

// Each binary prints its own listing, so the bytes are GoogleTest's.
int List(const std::vector<Target>& targets, const CommandLine& command_line,
         const std::vector<std::string>& arguments) {
  const absl::StatusOr<std::vector<std::string>> launcher =
      FindLauncher(command_line.settings);
  if (!launcher.ok()) return Refuse(launcher.status());
  for (const Target& target : targets) {
    if (!target.is_googletest && !command_line.settings.assume_gtest) continue;
    os::Command command;
    command.arguments = *launcher;
    command.arguments.push_back(target.path);
    command.program = command.arguments.front();
    command.arguments.insert(command.arguments.end(),
                             command_line.arguments.begin(),
                             command_line.arguments.end());
    command.arguments.insert(command.arguments.end(), arguments.begin(),
                             arguments.end());
    if (targets.size() == 1) return Refuse(os::Exec(command.arguments));
    command.variables = os::AllVariables();
    command.output = 1;
    const absl::StatusOr<os::Process> process = os::Process::Spawn(command);
    if (!process.ok()) return Refuse(process.status());
    if (const ExitStatus status = ExitStatusOf(process->Await());
        !status.ok()) {
      Refuse(absl::AbortedError(absl::StrCat(
          target.path, ": the listing died: ", status.Describe())));
      return kExitBroken;
    }
  }
  return kExitPassed;
}

int RunTargets(const std::vector<Target>& targets,
               const CommandLine& command_line,
               const std::vector<std::string>& arguments) {
  if (command_line.settings.in_process.value_or(false)) {
    return Refuse(absl::InvalidArgumentError(
        "--parallel_in_process: the wrapper cannot run a binary's tests in "
        "itself; run the binary"));
  }
  if (absl::Status status = CheckWorkersCanFollow(command_line.settings);
      !status.ok())
    return Refuse(status);
  absl::StatusOr<Job> job = OpenJob(command_line, targets.front().path);
  if (!job.ok()) return Refuse(job.status());
  job->open_foreign_link =
      [wants_properties = job->outputs.HasReports()](
          LinkSetup setup) -> absl::StatusOr<std::unique_ptr<Link>> {
    if (setup.catalog.binaries[setup.request.binary].driver == Driver::kOpaque)
      return OpenOpaqueLink(std::move(setup));
    return OpenStockLink(std::move(setup), wants_properties);
  };
  const auto signals = os::SignalWatch::Start();
  if (!signals.ok()) return Refuse(signals.status());
  job->outputs.Begin();
  const absl::Status collected =
      CollectTargets(targets, ArgumentsOfEveryProcess(command_line.arguments),
                     arguments, **signals, *job);
  if (!collected.ok()) return Refuse(collected);
  if (job->settings.explain) {
    for (const RunError& error : job->errors)
      Refuse(absl::AbortedError(error.message));
    if (os::EndWasRequested()) os::DieBySignal(os::EndSignal());
    return job->errors.empty() ? PrintExplanation(*job) : kExitBroken;
  }
  const auto session = Session::Open(*std::move(job), /*in_process=*/false, {});
  return session.ok() ? RunWorkers(**session, **signals)
                      : Refuse(session.status());
}

int Main(const std::string& program,
         const std::vector<std::string>& arguments) {
  os::OpenClosedStandardStreams();
  const absl::StatusOr<WrapperArguments> sorted =
      SortArguments(arguments, os::IsUnderBazel(os::AllVariables()));
  if (!sorted.ok()) return Refuse(sorted.status());
  if (sorted->wants_help) {
    os::WriteStdout(Usage());
    return ReadCommandLine(program, {"--help"}).ok() ? kExitPassed
                                                     : kExitBadInput;
  }
  if (sorted->wants_version) {
    os::WriteStdout(absl::StrCat("gtest_parallel_run ", kVersion, "\n"));
    return kExitPassed;
  }
  if (sorted->binaries.empty()) {
    return Refuse(absl::InvalidArgumentError(
        "name a test binary: gtest_parallel_run [FLAGS] BINARY... [-- "
        "ARGUMENTS]; --help lists the flags"));
  }
  const absl::StatusOr<std::vector<Target>> targets =
      FindTargets(sorted->binaries);
  if (!targets.ok()) return Refuse(targets.status());
  if (absl::Status passed_on = PassOnIfForeign(*sorted, *targets);
      !passed_on.ok())
    return Refuse(passed_on);

  const absl::StatusOr<CommandLine> command_line =
      ReadCommandLine(program, sorted->flags);
  if (!command_line.ok()) return Refuse(command_line.status());
  return ReadGoogleTestFlags().list_tests
             ? List(*targets, *command_line, sorted->for_binaries)
             : RunTargets(*targets, *command_line, sorted->for_binaries);
}

}  // namespace
}  // namespace gtest_parallel::internal

int main(int argc, char** argv) {
  return gtest_parallel::internal::Main(argv[0], {argv + 1, argv + argc});
}
