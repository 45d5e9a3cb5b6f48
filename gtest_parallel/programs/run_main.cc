// gtest_parallel_run: runs GoogleTest binaries that nobody has relinked.
#include <algorithm>
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/code/reader.h"
#include "gtest_parallel/config/flagfile.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/coordinator/collection.h"
#include "gtest_parallel/coordinator/debugging.h"
#include "gtest_parallel/coordinator/listing.h"
#include "gtest_parallel/coordinator/session.h"
#include "gtest_parallel/coordinator/starts.h"
#include "gtest_parallel/coordinator/unchanged.h"
#include "gtest_parallel/discovery/ctest/custom_commands.h"
#include "gtest_parallel/discovery/ctest/real_ctest.h"
#include "gtest_parallel/discovery/inputs.h"
#include "gtest_parallel/discovery/launcher.h"
#include "gtest_parallel/drivers/command/command_driver.h"
#include "gtest_parallel/drivers/linked/linked_driver.h"
#include "gtest_parallel/drivers/stock/stock_driver.h"
#include "gtest_parallel/entry/command_line.h"
#include "gtest_parallel/entry/rounds.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/model/version.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/program.h"
#include "gtest_parallel/os/started_under.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/preload/image.h"
#include "gtest_parallel/programs/arguments.h"
#include "gtest_parallel/programs/hand_over.h"
#include "gtest_parallel/programs/tree_job.h"
#include "gtest_parallel/programs/tree_outputs.h"
#include "gtest_parallel/programs/tree_request.h"
#include "gtest_parallel/programs/usage.h"
#include "gtest_parallel/report/console/github.h"

namespace gtest_parallel::internal {
namespace {

absl::StatusOr<std::vector<Target>> FindTargets(
    const std::vector<std::string>& names) {
  std::vector<Target> targets;
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (os::IsFolder(name))
      return absl::InvalidArgumentError(absl::StrCat(
          name, " is a folder; a build tree must be the only operand"));
    absl::StatusOr<Target> target = TargetAt(name);
    if (!target.ok()) return target.status();
    if (!seen.insert(os::AbsolutePath(target->path)).second)
      return absl::InvalidArgumentError(
          absl::StrCat(name, " is named twice; --gtest_repeat repeats tests"));
    targets.push_back(*std::move(target));
  }
  return targets;
}

// Becomes the one program, if it is no GoogleTest binary and nothing says
// otherwise.
absl::Status PassOnIfForeign(const WrapperArguments& sorted,
                             const std::vector<Target>& targets) {
  if (targets.size() != 1 || targets.front().LinksGoogleTest())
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
  if (!settings.ok() || settings->assume_gtest ||
      !settings->debugger.value.empty())
    return settings.status();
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
    if (!target.LinksGoogleTest() && !command_line.settings.assume_gtest)
      continue;
    os::Command command;
    command.arguments = *launcher;
    command.arguments.push_back(target.path);
    for (const auto* more : {&command_line.arguments, &arguments})
      command.arguments.insert(command.arguments.end(), more->begin(),
                               more->end());
    if (targets.size() == 1) return Refuse(os::Exec(command.arguments));
    command.program = command.arguments.front();
    command.variables = os::AllVariables();
    command.output = 1;
    const absl::StatusOr<os::Process> process = os::Process::Spawn(command);
    if (!process.ok()) return Refuse(process.status());
    if (const ExitStatus status = ExitStatusOf(process->Await());
        !status.ok()) {
      Refuse(absl::AbortedError(absl::StrCat(
          target.path,
          ": it died while it was listing its tests: ", status.Describe())));
      return kExitBroken;
    }
  }
  return kExitPassed;
}

// Null where nothing can be preloaded.
std::shared_ptr<const os::Descriptor> OpenLibrary() {
  if (!os::CanForkWorkers()) return nullptr;
  absl::StatusOr<os::Descriptor> file = os::NamelessMemory(os::TempRoot());
  return file.ok() && os::WriteAll(file->get(), preload::Image()).ok()
             ? std::make_shared<os::Descriptor>(*std::move(file))
             : nullptr;
}

// `collect` gives the job its targets and its catalog.
int RunJob(Startup& startup, const CommandLine& command_line,
           const std::string& subject,
           const std::function<absl::Status(Listing&, Job&, Notes&)>& collect) {
  if (command_line.settings.in_process.value_or(false)) {
    return Refuse(absl::InvalidArgumentError(
        "--parallel_in_process: gtest_parallel_run cannot run tests in its own "
        "process; start the test binary itself"));
  }
  if (absl::Status status = CheckWorkersCanFollow(command_line.settings);
      !status.ok())
    return Refuse(status);
  absl::StatusOr<Job> job = OpenJob(startup, command_line, subject);
  if (!job.ok()) return Refuse(job.status());
  absl::StatusOr<EventLoop> loop = EventLoop::Open();
  if (!loop.ok()) return Refuse(loop.status());
  job->outputs.Begin();
  Notes notes;
  const std::shared_ptr<const os::Descriptor> library = OpenLibrary();
  auto listing = std::make_unique<Listing>(
      Drivers{
          MakeLinkedDriver(job->settings, job->flags),
          MakeStockDriver({job->settings, job->flags, job->outputs.HasReports(),
                           startup.MinorVersion()}),
          MakeCommandDriver()},
      library, *job, *loop);
  job->unchanged = Unchanged::For(*job, MakeCodeReader(library), notes.lines);
  const absl::Status collected = collect(*listing, *job, notes);
  if (!collected.ok()) return Refuse(collected);
  if (job->settings.explain) {
    if (!job->flags.list_tests) TryStarts(*job, *listing, *loop);
    listing.reset();
    for (const RunError& error : job->errors)
      Refuse(absl::AbortedError(error.message));
    if (os::EndWasRequested()) os::DieBySignal(os::EndSignal());
    if (!job->errors.empty()) return kExitBroken;
    if (!job->flags.list_tests) return PrintExplanation(*job);
    os::WriteStdout(AsLogText(ShowTests(job->catalog)));
    return kExitPassed;
  }
  if (!job->settings.debugger.value.empty()) {
    listing.reset();
    return Debug(*job, *loop);
  }
  const auto session =
      Session::Open(*job, /*in_process=*/false, std::move(notes));
  return session.ok() ? RunWorkers(**session, *loop, std::move(listing))
                      : Refuse(session.status());
}

// Before the binaries are looked at, since they may not be built yet.
std::optional<int> RunRoundsIfWanted(const os::Command& self,
                                     const WrapperArguments& sorted) {
  std::vector<std::string> flags = sorted.flags;
  const absl::StatusOr<Settings> settings =
      ExpandFlagFiles(flags).ok() ? ParseSettings(flags, self.variables)
                                  : Settings();
  if (!settings.ok() || !WantsRounds(*settings)) return std::nullopt;
  const auto programs = [&] {
    std::vector<Target> targets;
    for (const std::string& name : sorted.binaries)
      targets.emplace_back().path = os::FindProgram(name).value_or(name);
    return ProgramsOf(targets);
  };
  return RunRounds(*settings, {self, sorted.binaries.front(), "", programs});
}

// For a command that may be pasted in any folder.
std::string OwnName(const os::Command& self) {
  const std::string& typed = self.arguments.front();
  return absl::StrContains(typed, '/') ? os::AbsolutePath(typed) : typed;
}

int RunBinaries(Startup& startup, const os::Command& self,
                const WrapperArguments& sorted) {
  if (!sorted.ctest_flags.empty()) {
    const CtestFlag& flag = sorted.ctest_flags.front();
    return Refuse(absl::InvalidArgumentError(
        flag.name == "-j"
            ? "-j needs a number of workers above 0"
            : flag.place + ": this flag of CTest's is only for a build tree; "
                           "the binaries' own arguments go after --"));
  }
  if (const std::optional<int> status = RunRoundsIfWanted(self, sorted))
    return *status;
  const absl::StatusOr<std::vector<Target>> targets =
      FindTargets(sorted.binaries);
  if (!targets.ok()) return Refuse(targets.status());
  if (absl::Status passed_on = PassOnIfForeign(sorted, *targets);
      !passed_on.ok())
    return Refuse(passed_on);
  absl::StatusOr<CommandLine> command_line =
      ReadCommandLine(startup, self.arguments.front(), sorted.flags);
  if (!command_line.ok()) return Refuse(command_line.status());
  command_line->settings.runner = {OwnName(self)};
  if (startup.Flags().list_tests)
    return List(*targets, *command_line, sorted.for_binaries);
  return RunJob(startup, *command_line, targets->front().path,
                [&](Listing& listing, Job& job, Notes& /*notes*/) {
                  job.passes_skip_status = true;
                  job.targets = *targets;
                  for (Target& target : job.targets) {
                    target.launcher = job.launcher;
                    target.gtest_flags =
                        ArgumentsOfEveryProcess(command_line->arguments);
                    target.arguments = sorted.for_binaries;
                  }
                  return CollectNamedTargets(listing, job);
                });
}

// Says why not.
bool Succeeded(const absl::Status& status) {
  if (!status.ok()) Refuse(status);
  return status.ok();
}

int ShowTree(const Settings& settings, const TreeOutputs& outputs,
             TreeRequest& request) {
  if (settings.only_failed) KeepOnlyFailedEntries(settings, request);
  for (const std::string& warning : request.warnings)
    os::WriteStderr(AsLogText("gtest_parallel: warning: " + warning + "\n"));
  const absl::StatusOr<std::string> text = ShowEntries(request);
  if (!text.ok()) return Refuse(text.status());
  outputs.Print(request.options.shown == Shown::kJson ? *text
                                                      : AsLogText(*text));
  return kExitPassed;
}

int RunTree(Startup& startup, const os::Command& self,
            const WrapperArguments& sorted, TreeRequest* request) {
  const absl::StatusOr<std::vector<PlacedFlag>> defaults =
      DefaultFlags(*request);
  absl::StatusOr<CommandLine> command_line =
      defaults.ok() ? ReadCommandLine(startup, self.arguments.front(),
                                      sorted.flags, *defaults)
                    : defaults.status();
  if (!command_line.ok()) return Refuse(command_line.status());
  if (WantsRounds(command_line->settings)) {
    return RunRounds(
        command_line->settings,
        {self, request->tree.folder(), request->options.configuration,
         [&] { return FilesToWatch(*request); }});
  }
  const bool runs = request->options.shown == Shown::kNothing &&
                    !command_line->settings.explain &&
                    !startup.Flags().list_tests;
  absl::StatusOr<TreeOutputs> outputs = TreeOutputs::Open(
      *request, runs && command_line->settings.debugger.value.empty());
  if (!outputs.ok()) return Refuse(outputs.status());
  if (runs && !Succeeded(RunPreTestCommands(request->tree))) return kExitBroken;
  if (!Succeeded(ReadEntries(sorted.for_binaries, *request)))
    return sorted.is_as_ctest ? kExitBroken : kExitBadInput;
  if (request->options.shown != Shown::kNothing)
    return ShowTree(command_line->settings, *outputs, *request);
  Settings& settings = command_line->settings;
  settings.runner = {OwnName(self)};
  AddTreeSettings(*request, sorted.for_binaries, settings);
  settings.explain |= startup.Flags().list_tests;  // Neither runs anything.
  request->gtest_flags = ArgumentsOfEveryProcess(command_line->arguments);
  const int status = RunJob(startup, *command_line, request->tree.folder(),
                            [&](Listing& listing, Job& job, Notes& notes) {
                              outputs->Attach(*request, job);
                              return CollectTree(*request, listing, job, notes);
                            });
  if (!runs || os::EndWasRequested()) return status;
  const bool is_written = Succeeded(outputs->Written());
  const bool has_ended_well = Succeeded(RunPostTestCommands(request->tree));
  return (is_written && has_ended_well) || status != kExitPassed ? status
                                                                 : kExitBroken;
}

int RunTreeOrListPresets(Startup& startup, const os::Command& self,
                         const WrapperArguments& sorted) {
  // Presets lie with the sources, where there is no tree to open.
  const absl::StatusOr<CtestOptions> options =
      ReadCtestOptions(sorted.ctest_flags);
  if (options.ok() && options->shown == Shown::kPresets) {
    const absl::StatusOr<std::string> presets = ListPresets(*options);
    if (!presets.ok()) return Refuse(presets.status());
    os::WriteStdout(AsLogText(Printable(*presets)));
    return kExitPassed;
  }
  absl::StatusOr<TreeRequest> request = RequestTree(sorted);
  return request.ok() ? RunTree(startup, self, sorted, &*request)
                      : Refuse(request.status());
}

// gtest_parallel_ctest. Whatever we do not make of CTest's part of the command
// line, CTest will.
int RunAsCtest(Startup& startup, int argc, char** argv) {
  constexpr int kCtestRefuses = 1;
  constexpr int kCtestFails = 8;
  const os::Command self =
      OwnCommand({argv, argv + argc}, os::AbsolutePath("."));
  const absl::StatusOr<WrapperArguments> sorted =
      SortCtestArguments(argc, argv);
  absl::StatusOr<TreeRequest> request =
      sorted.ok() ? RequestTree(*sorted) : sorted.status();
  const absl::Status is_ours =
      request.ok() ? CheckIsOurs(*sorted, *request) : request.status();
  if (!is_ours.ok()) {
    Refuse(HandOver(is_ours, self.arguments, self.variables));
    return kCtestRefuses;
  }
  const int status = RunTree(startup, self, *sorted, &*request);
  if (status == kExitPassed) return status;
  return status == kExitBadInput ? kCtestRefuses : kCtestFails;
}

int Main(int argc, char** argv) {
  Startup& startup = OwnBridge().startup;
  const std::string program = argv[0];
  os::OpenClosedStandardStreams();
  if (IsNameOfCtest(program)) return RunAsCtest(startup, argc, argv);
  const absl::StatusOr<WrapperArguments> sorted =
      SortArguments(argc, argv, os::IsUnderBazel(os::AllVariables()));
  if (!sorted.ok()) return Refuse(sorted.status());
  if (sorted->wants_help) {
    os::WriteStdout(HelpOfRunner());
    return kExitPassed;
  }
  if (sorted->wants_version) {
    os::WriteStdout(absl::StrCat("gtest_parallel_run ", kVersion, "\n"));
    return kExitPassed;
  }
  const std::vector<std::string>& operands = sorted->binaries;
  const bool is_tree = operands.empty() ||
                       (operands.size() == 1 && os::IsFolder(operands.front()));
  const os::Command self =
      OwnCommand({argv, argv + argc}, os::AbsolutePath("."));
  return is_tree ? RunTreeOrListPresets(startup, self, *sorted)
                 : RunBinaries(startup, self, *sorted);
}

}  // namespace
}  // namespace gtest_parallel::internal

int main(int argc, char** argv) {
  return gtest_parallel::internal::Main(argc, argv);
}
