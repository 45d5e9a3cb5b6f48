#include "gtest_parallel/entry/command_line.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "gtest_parallel/config/flagfile.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/coordinator/shards.h"
#include "gtest_parallel/discovery/launcher.h"
#include "gtest_parallel/os/terminal.h"

namespace gtest_parallel::internal {
namespace {

bool IsDoubtful(const std::string& argument) {
  const std::optional<std::string> name = GoogleTestFlagName(argument);
  return name &&
         (!IsCommonGoogleTestFlag(*name) || argument.rfind("--gtest_", 0) != 0);
}

std::vector<char*> PassToGoogleTest(Startup& startup,
                                    const CommandLine& command_line) {
  std::vector<std::string> arguments = command_line.arguments;
  RemoveFlag(arguments, "stream_result_to");
  // An older GoogleTest has only the variables for these.
  for (const char* flag : {"shard_index", "total_shards"}) {
    const std::optional<std::string> value = FlagValue(arguments, flag);
    if (!value || startup.MinorVersion() >= 18) continue;
    os::SetVariable("GTEST_" + absl::AsciiStrToUpper(flag), *value);
    RemoveFlag(arguments, flag);
  }
  const std::string filter = FlagValue(arguments, "filter").value_or("");
  if (filter.size() > kLongestFilterArgument) {
    RemoveFlag(arguments, "filter");
    startup.SetFilter(filter);
  }
  // GoogleTest answers a flag that it does not know with all of its help.
  std::optional<os::MutedStdout> muted;
  if (!command_line.wants_help &&
      std::any_of(arguments.begin(), arguments.end(), IsDoubtful))
    muted.emplace();
  arguments.insert(arguments.begin(), command_line.program);
  return startup.Init(arguments);
}

void PrintOurHelp() {
  os::WriteStdout("\n" + FlagHelp("gtest_parallel runs these tests in worker "
                                  "processes, and adds the following flags. "));
}

}  // namespace

absl::StatusOr<CommandLine> ReadCommandLine(
    Startup& startup, std::string program, std::vector<std::string> arguments,
    const std::vector<PlacedFlag>& defaults) {
  for (auto last = defaults.rbegin(); last != defaults.rend(); ++last) {
    if (!IsParallelFlag(last->flag))
      arguments.insert(arguments.begin(), last->flag);
  }
  if (absl::Status expanded = ExpandFlagFiles(arguments); !expanded.ok())
    return expanded;
  absl::StatusOr<Settings> settings =
      ParseSettings(arguments, os::AllVariables(), defaults);
  if (!settings.ok()) return settings.status();

  CommandLine command_line;
  command_line.program = std::move(program);
  command_line.settings = *std::move(settings);
  command_line.stream_target = FlagValue(arguments, "stream_result_to")
                                   .value_or(startup.TakeStreamTarget());
  command_line.wants_help =
      std::any_of(arguments.begin(), arguments.end(), AsksForHelp);
  command_line.arguments = std::move(arguments);
  // Abseil's parser exits after its help, and may drop a flag it does not know.
  for (const std::string& argument : command_line.arguments) {
    if (argument == "--" || command_line.wants_help) break;
    if (GoogleTestFlagName(argument) && startup.IsUnknownToAbseil(argument))
      return BadGoogleTestFlag(argument);
  }
  if (command_line.wants_help && startup.HasAbseilFlags()) PrintOurHelp();
  command_line.unread = PassToGoogleTest(startup, command_line);
  if (command_line.wants_help) {
    if (!startup.HasAbseilFlags()) PrintOurHelp();
    return command_line;
  }
  for (const char* argument : command_line.unread) {
    if (GoogleTestFlagName(argument)) return BadGoogleTestFlag(argument);
  }
  return command_line;
}

absl::StatusOr<Job> OpenJob(Startup& startup, const CommandLine& command_line,
                            const std::string& program) {
  // A replay runs what its report says, whatever GoogleTest would select.
  if (!command_line.settings.replay.empty()) startup.SelectEverything();
  Job job;
  job.settings = command_line.settings;
  job.variables = os::AllVariables();
  job.flags = startup.Flags();
  job.flags.stream_result_to = command_line.stream_target;
  const absl::Status completed =
      CompleteFlags(job.flags, command_line.arguments, job.variables, program,
                    startup.OriginalFolder());
  if (!completed.ok()) return completed;
  if (absl::Status loaded = LoadBalance(job); !loaded.ok()) return loaded;
  if (job.settings.explain) return job;
  absl::StatusOr<std::vector<std::string>> launcher =
      FindLauncher(job.settings);
  if (!launcher.ok()) return launcher.status();
  job.launcher = *std::move(launcher);
  if (!job.settings.debugger.value.empty()) return job;  // It writes no report.
  absl::StatusOr<Outputs> outputs =
      Outputs::Claim(job.settings, job.flags, job.variables);
  if (!outputs.ok()) return outputs.status();
  job.outputs = *std::move(outputs);
  return job;
}

}  // namespace gtest_parallel::internal
