#include "gtest_parallel/config/gtest_arguments.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/model/order.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {
namespace {

constexpr std::array kFlagsOfTheRun = {"brief",
                                       "color",
                                       "fail_fast",
                                       "filter",
                                       "flagfile",
                                       "list_tests",
                                       "output",
                                       "print_time",
                                       "recreate_environments_when_repeating",
                                       "repeat",
                                       "shard_index",
                                       "shuffle",
                                       "stream_result_to",
                                       "total_shards"};
constexpr std::array kFlagsOfEveryProcess = {"also_run_disabled_tests",
                                             "break_on_failure",
                                             "catch_exceptions",
                                             "death_test_style",
                                             "death_test_use_fork",
                                             "print_utf8",
                                             "random_seed",
                                             "stack_trace_depth",
                                             "throw_on_failure"};

constexpr std::array kWithheldVariables = {
    "GTEST_OUTPUT",       "XML_OUTPUT_FILE",          "GTEST_STREAM_RESULT_TO",
    "GTEST_FLAGFILE",     "TEST_PREMATURE_EXIT_FILE", "GTEST_SHARD_INDEX",
    "GTEST_TOTAL_SHARDS", "GTEST_SHARD_STATUS_FILE",  "TEST_SHARD_INDEX",
    "TEST_TOTAL_SHARDS",  "TEST_SHARD_STATUS_FILE"};

template <typename Names>
bool IsAmong(absl::string_view name, const Names& names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// -1, as in GoogleTest, where it is not set.
absl::StatusOr<Sourced<int>> ShardNumber(
    const std::vector<std::string>& arguments, const os::Variables& variables,
    absl::string_view flag, const std::string& variable) {
  std::optional<std::string> text = FlagValue(arguments, flag);
  const std::string name = text ? absl::StrCat("--gtest_", flag) : variable;
  if (const auto set = variables.find(variable);
      !text && set != variables.end())
    text = set->second;
  if (!text) return Sourced<int>{-1, absl::StrCat("no ", name)};
  Sourced<int> number = {0, absl::StrCat(name, "=", ShellWord(*text))};
  if (absl::SimpleAtoi(*text, &number.value)) return number;
  return absl::InvalidArgumentError(
      absl::StrCat(number.source, ": not a whole number"));
}

absl::StatusOr<Shard> ShardOf(const std::vector<std::string>& arguments,
                              const os::Variables& variables) {
  const auto index =
      ShardNumber(arguments, variables, "shard_index", "GTEST_SHARD_INDEX");
  const auto total =
      ShardNumber(arguments, variables, "total_shards", "GTEST_TOTAL_SHARDS");
  if (!index.ok()) return index.status();
  if (!total.ok()) return total.status();
  if (index->value == -1 && total->value == -1) return Shard();
  if (index->value >= 0 && index->value < total->value)
    return Shard{index->value, total->value};
  return absl::InvalidArgumentError(absl::StrCat(
      index->source, " with ", total->source,
      ": sharding needs both, and an index from 0 to the total less one"));
}

// In a folder, the file is named after the program, and overwrites none.
std::string OutputPath(const GoogleTestFlags& flags, const std::string& program,
                       const std::string& folder) {
  const std::string extension = "." + flags.output_format;
  std::string path = std::filesystem::path(folder) /
                     (flags.output_path.empty() ? "test_detail" + extension
                                                : flags.output_path);
  if (!absl::EndsWith(path, "/")) return path;
  const std::string stem = path + os::BaseName(program);
  path = stem + extension;
  for (int number = 1; os::Exists(path); ++number)
    path = absl::StrCat(stem, "_", number, extension);
  return path;
}

}  // namespace

std::optional<std::string> GoogleTestFlagName(absl::string_view argument) {
  if (!absl::ConsumePrefix(&argument, "--") &&
      !absl::ConsumePrefix(&argument, "-"))
    return std::nullopt;
  if (!absl::ConsumePrefix(&argument, "gtest_") &&
      !absl::ConsumePrefix(&argument, "gtest-"))
    return std::nullopt;
  return std::string(argument.substr(0, argument.find('=')));
}

bool IsCommonGoogleTestFlag(absl::string_view name) {
  return IsAmong(name, kFlagsOfTheRun) || IsAmong(name, kFlagsOfEveryProcess);
}

bool AsksForHelp(const std::string& argument) {
  return argument == "--help" || argument == "--gtest_help";
}

absl::Status BadGoogleTestFlag(absl::string_view argument) {
  const std::string name = GoogleTestFlagName(argument).value_or("");
  std::string cause = "this GoogleTest has no such flag";
  if (IsCommonGoogleTestFlag(name) && absl::StartsWith(argument, "--gtest_")) {
    cause = absl::StrContains(argument, '=')
                ? "GoogleTest cannot read the value"
                : "it needs a value, after '='";
  } else {
    std::vector<std::string> names(kFlagsOfTheRun.begin(),
                                   kFlagsOfTheRun.end());
    names.insert(names.end(), kFlagsOfEveryProcess.begin(),
                 kFlagsOfEveryProcess.end());
    for (const std::string& near : Nearest(name, names, 1))
      absl::StrAppend(&cause, "; did you mean --gtest_", near, "?");
  }
  return absl::InvalidArgumentError(
      absl::StrCat(PrintableLine(argument), ": ", cause));
}

std::optional<std::string> FlagValue(const std::vector<std::string>& arguments,
                                     absl::string_view name) {
  const std::string prefix = absl::StrCat("--gtest_", name, "=");
  for (auto argument = arguments.rbegin(); argument != arguments.rend();
       ++argument) {
    if (absl::StartsWith(*argument, prefix))
      return argument->substr(prefix.size());
  }
  return std::nullopt;
}

void RemoveFlag(std::vector<std::string>& arguments, absl::string_view name) {
  const std::string prefix = absl::StrCat("--gtest_", name, "=");
  arguments.erase(std::remove_if(arguments.begin(), arguments.end(),
                                 [&](const std::string& argument) {
                                   return absl::StartsWith(argument, prefix);
                                 }),
                  arguments.end());
}

std::vector<std::string> ArgumentsOfEveryProcess(
    std::vector<std::string> arguments) {
  const auto is_of_the_run = [](const std::string& argument) {
    return IsAmong(GoogleTestFlagName(argument).value_or(""), kFlagsOfTheRun);
  };
  arguments.erase(
      std::remove_if(arguments.begin(), arguments.end(), is_of_the_run),
      arguments.end());
  return arguments;
}

os::Variables VariablesOfEveryProcess(os::Variables variables) {
  for (const char* name : kWithheldVariables) variables.erase(name);
  variables.erase(kRoundVariable);
  variables.erase(kDataListVariable);
  for (const std::string& name : SettingVariables()) variables.erase(name);
  return variables;
}

absl::Status CompleteFlags(GoogleTestFlags& flags,
                           const std::vector<std::string>& arguments,
                           const os::Variables& variables,
                           const std::string& program,
                           const std::string& folder) {
  const absl::StatusOr<Shard> shard = ShardOf(arguments, variables);
  if (!shard.ok()) return shard.status();
  flags.shard = *shard;
  const auto now = std::chrono::system_clock::now().time_since_epoch() /
                   std::chrono::milliseconds(1);
  flags.seed =
      NormalisedSeed(static_cast<uint32_t>(flags.seed == 0 ? now : flags.seed));
  const std::pair<std::string, std::string> output = absl::StrSplit(
      std::exchange(flags.output_path, ""), absl::MaxSplits(':', 1));
  // GoogleTest has warned of any other format.
  if (output.first == "xml" || output.first == "json") {
    std::tie(flags.output_format, flags.output_path) = output;
    flags.output_path = OutputPath(flags, program, folder);
  }
  flags.color_was_passed = FlagValue(arguments, "color").has_value();
  return absl::OkStatus();
}

}  // namespace gtest_parallel::internal
