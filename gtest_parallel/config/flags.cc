#include "gtest_parallel/config/flags.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <iterator>
#include <map>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/config/flag_table.h"
#include "gtest_parallel/config/rule_keys.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {
namespace {

constexpr absl::string_view kFlagPrefix = "--parallel_";
constexpr absl::string_view kVariablePrefix = "GTEST_PARALLEL_";

// A flag, and one value that the user gave it.
struct Use {
  const Flag* flag;
  Given given;
};

std::string VariableOf(const Flag& flag) {
  return absl::StrCat(kVariablePrefix, absl::AsciiStrToUpper(flag.name));
}

std::string Usage(const Flag& flag) {
  return absl::StrCat(kFlagPrefix, flag.name, flag.MayBeBare() ? "" : "=",
                      flag.value);
}

// What follows the prefix, if the argument was meant as one of our flags. Were
// a misspelt one left to the user's main, it would be ignored without a word.
std::optional<absl::string_view> AfterPrefix(absl::string_view argument) {
  if (!absl::ConsumePrefix(&argument, "-")) return std::nullopt;
  absl::ConsumePrefix(&argument, "-");
  for (const absl::string_view prefix :
       {"parallel_", "parallel-", "gtest_parallel_"}) {
    if (absl::StartsWithIgnoreCase(argument, prefix))
      return argument.substr(prefix.size());
  }
  return std::nullopt;
}

std::vector<std::string> TakeOurFlags(std::vector<std::string>& arguments) {
  const auto end = std::find(arguments.begin(), arguments.end(), "--");
  const auto ours = std::stable_partition(
      arguments.begin(), end, [](const std::string& argument) {
        return !AfterPrefix(argument).has_value();
      });
  std::vector<std::string> taken(std::make_move_iterator(ours),
                                 std::make_move_iterator(end));
  arguments.erase(ours, end);
  return taken;
}

absl::Status UnknownFlag(absl::string_view typed) {
  std::vector<std::string> names;
  for (const Flag& flag : AllFlags()) names.emplace_back(flag.name);
  const std::vector<std::string> nearest = Nearest(
      absl::StrReplaceAll(AfterPrefix(typed).value_or(""), {{"-", "_"}}), names,
      1);
  return absl::InvalidArgumentError(absl::StrCat(
      "unknown flag ", Echo(typed), "; ",
      nearest.empty()
          ? "--help lists the flags"
          : absl::StrCat("did you mean ", kFlagPrefix, nearest.front(), "?")));
}

const Flag* FindFlag(absl::string_view argument) {
  const absl::string_view name = argument.substr(0, argument.find('='));
  for (const Flag& flag : AllFlags()) {
    if (name == absl::StrCat(kFlagPrefix, flag.name)) return &flag;
  }
  return nullptr;
}

absl::StatusOr<Use> ReadFlag(const std::string& argument) {
  const size_t equals = argument.find('=');
  const std::string name = argument.substr(0, equals);
  const Flag* const flag = FindFlag(name);
  if (flag == nullptr) return UnknownFlag(name);
  const bool bare = equals == std::string::npos;
  if (bare && flag->MayBeBare()) return Use{flag, {name, "true"}};
  const std::string value = bare ? "" : argument.substr(equals + 1);
  if (value.empty() && !flag->value.empty())
    return BadInput(name, "it needs a value, as in " + Usage(*flag));
  return Use{flag, {name, value}};
}

bool IsRulesFile(const Use& use) { return use.flag->name == "rules"; }

// One output would replace the other, or a rules file.
absl::Status CheckFilesDiffer(const std::vector<Use>& uses) {
  std::map<std::string, const Use*> by_path;
  for (auto use = uses.begin(); use != uses.end(); ++use) {
    const Flag& flag = *use->flag;
    const bool is_file = absl::StartsWith(flag.value, "FILE") &&
                         !(flag.name == "history" &&
                           absl::EqualsIgnoreCase(use->given.value, "off"));
    if (!is_file) continue;
    const bool replaced =
        std::any_of(std::next(use), uses.end(),
                    [&](const Use& later) { return later.flag == &flag; });
    if (replaced && !IsRulesFile(*use)) continue;
    const std::filesystem::path path = os::AbsolutePath(use->given.value);
    const Use& other =
        *by_path.emplace(path.lexically_normal().string(), &*use).first->second;
    if (other.flag != &flag) {
      return absl::InvalidArgumentError(
          absl::StrCat(other.given.Words(), " and ", use->given.Words(),
                       " name the same file; give each its own"));
    }
  }
  return absl::OkStatus();
}

void AddIfJudging(const Use& use, std::vector<std::string>& flags) {
  constexpr std::array<absl::string_view, 10> kJudging = {
      "isolation",     "launcher",   "assume_gtest", "timeout", "setup_timeout",
      "timeout_scale", "max_output", "rule",         "rules",   "resources"};
  const Flag& flag = *use.flag;
  if (std::count(kJudging.begin(), kJudging.end(), flag.name) == 0) return;
  flags.push_back(absl::StrCat(kFlagPrefix, flag.name, "=",
                               flag.value == "FILE"
                                   ? os::AbsolutePath(use.given.value)
                                   : use.given.value));
}

void AppendWrapped(absl::string_view text, absl::string_view indent,
                   std::string& help) {
  constexpr size_t kColumns = 79;
  std::string line(indent);
  for (const absl::string_view word : absl::StrSplit(text, ' ')) {
    if (line.size() + 1 + word.size() > kColumns) {
      absl::StrAppend(&help, line, "\n");
      line = std::string(indent);
    }
    absl::StrAppend(&line, line.size() > indent.size() ? " " : "", word);
  }
  absl::StrAppend(&help, line, "\n");
}

}  // namespace

absl::StatusOr<Settings> ParseSettings(
    std::vector<std::string>& arguments, const os::Variables& variables,
    const std::vector<PlacedFlag>& defaults) {
  std::vector<Use> uses;
  for (const auto& [flag, place] : defaults) {
    if (!IsParallelFlag(flag)) continue;
    absl::StatusOr<Use> use = ReadFlag(flag);
    if (!use.ok()) return BadInput(place, use.status().message());
    use->given.name = absl::StrCat(place, ": ", use->given.name);
    uses.push_back(*std::move(use));
  }
  std::vector<Use> flags;
  for (const std::string& argument : TakeOurFlags(arguments)) {
    absl::StatusOr<Use> use = ReadFlag(argument);
    if (!use.ok()) return use.status();
    flags.push_back(*std::move(use));
  }
  const size_t default_count = uses.size();
  for (const Flag& flag : AllFlags()) {
    const std::string name = VariableOf(flag);
    const std::string value = os::ValueOf(variables, name);
    // A flag hides its variable.
    if (!value.empty() &&
        std::none_of(flags.begin(), flags.end(),
                     [&](const Use& use) { return use.flag == &flag; }))
      uses.push_back({&flag, {name, value}});
  }
  uses.insert(uses.end(), flags.begin(), flags.end());
  Settings settings;
  // The defaults will be there again by themselves.
  for (size_t index = default_count; index < uses.size(); ++index)
    AddIfJudging(uses[index], settings.judging_flags);
  // Rules are added weakest first.
  std::stable_partition(uses.begin(), uses.end(), IsRulesFile);

  for (const Use& use : uses) {
    absl::Status status = use.flag->apply(use.given, settings);
    if (!status.ok()) return status;
  }
  if (absl::Status status = CheckFilesDiffer(uses); !status.ok()) return status;
  if (settings.watch && !settings.debugger.value.empty()) {
    return absl::InvalidArgumentError(
        "--parallel_debug does not go with --parallel_watch, which would end "
        "the debugger at each change");
  }
  if (std::string round = os::ValueOf(variables, kRoundVariable);
      !round.empty()) {
    round.resize(std::min(round.size(), round.find(' ')));
    settings.build.reset();
    settings.watch = false;
    settings.is_watched = round != kOnlyRound;
    settings.only_changed |= round == kLaterRound;
    if (round == kRoundOfAll || round == kRoundOfFailed) {
      settings.only_changed = false;
      settings.only_failed = round == kRoundOfFailed;
    }
  }
  return settings;
}

bool IsParallelFlag(absl::string_view argument) {
  return AfterPrefix(argument).has_value();
}

bool IsKnownParallelFlag(absl::string_view argument) {
  return FindFlag(argument) != nullptr;
}

void RemoveParallelFlags(std::vector<std::string>& arguments) {
  TakeOurFlags(arguments);
}

std::optional<std::string> TakeJobsFlag(const char* const* words, int count,
                                        int& at) {
  absl::string_view jobs = words[at];
  if (!absl::ConsumePrefix(&jobs, "-j") ||
      jobs.find_first_not_of("0123456789") == 0)
    return std::nullopt;
  if (jobs.empty() && at + 1 < count) jobs = words[++at];
  return absl::StrCat("--parallel_jobs=", jobs);
}

std::vector<std::string> SettingVariables() {
  std::vector<std::string> names;
  for (const Flag& flag : AllFlags()) names.push_back(VariableOf(flag));
  return names;
}

std::string FlagHelp(absl::string_view opening) {
  const std::string keys = absl::StrJoin(
      AllRuleKeys(), ", ", [](std::string* out, const RuleKey& key) {
        absl::StrAppend(out, key.name);
      });
  std::string help;
  AppendWrapped(
      absl::StrCat(
          opening,
          "A DURATION reads like 1.5s, 200ms or 2m; a bare number "
          "is seconds, and a limit may be none. TESTS is a --gtest_filter "
          "pattern, "
          "or re: and a regular expression for the whole of Suite.Name."),
      "", help);
  for (const Flag& flag : AllFlags()) {
    if (!flag.heading.empty())
      absl::StrAppend(&help, "\n", flag.heading, ":\n");
    absl::StrAppend(&help, "  ", Usage(flag), "\n");
    AppendWrapped(absl::StrReplaceAll(flag.help, {{"KEYS", keys}}), "      ",
                  help);
  }
  help += "\n";
  AppendWrapped(
      "A flag without a value also takes =true or =false. Each flag has a "
      "variable, which holds unless the flag is given: for --parallel_jobs it "
      "is GTEST_PARALLEL_JOBS.",
      "", help);
  return help;
}

}  // namespace gtest_parallel::internal
