#include "gtest_parallel/discovery/ctest/entry_targets.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/config/policies.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/discovery/ctest/options.h"
#include "gtest_parallel/discovery/launcher.h"
#include "gtest_parallel/discovery/program_kind.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/file.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

constexpr absl::string_view kFilterFlag = "--gtest_filter=";
// What CMake gives each discovered test.
constexpr absl::string_view kSkipLine = R"(\[  SKIPPED \])";

bool IsFilter(const std::string& word) {
  return absl::StartsWith(word, kFilterFlag);
}

bool IsJudgedByProperties(const Entry& entry) {
  const EntryProperties& has = *entry.properties;
  const std::vector<std::string>& skips = has.skip_regular_expression;
  return has.will_fail || has.skip_return_code ||
         !has.pass_regular_expression.empty() ||
         !has.fail_regular_expression.empty() || !has.timeout_match.empty() ||
         !has.timeout_signal_name.empty() ||
         !has.generated_resource_spec_file.empty() ||
         !(skips.empty() || (FilterOf(entry) && skips.size() == 1 &&
                             skips.front() == kSkipLine));
}

// Any program may be given a test binary's path, so what stands before one is
// taken for a launcher only by its name, or if a filter follows.
std::optional<size_t> PlaceOfBinary(const std::vector<std::string>& command) {
  const std::string first = os::BaseName(command.front());
  const bool launches = first == "valgrind" || absl::StartsWith(first, "qemu-");
  for (size_t at = 0; at < command.size(); ++at) {
    const bool may_be = at == 0 || launches ||
                        (at + 1 < command.size() && IsFilter(command[at + 1]));
    if (may_be && absl::StartsWith(command[at], "/") &&
        KindOfProgram(command[at]).links_googletest)
      return at;
  }
  return std::nullopt;
}

// Sorts the binary's arguments into the target. False if one asks of the
// process what only its own command can do.
bool TakeArguments(const std::vector<std::string>& words, Target& target) {
  bool are_plain = true;
  std::vector<std::string> ours;
  Rule run_wide = {"*", "the entry's arguments", std::nullopt, {}};
  for (const std::string& word : words) {
    const std::optional<std::string> name = GoogleTestFlagName(word);
    if (IsParallelFlag(word)) {
      ours.push_back(word);
      if (std::string key, value;
          RE2::FullMatch(word, "--parallel_(timeout|reruns|isolation)=(.*)",
                         &key, &value)) {
        run_wide.keys.emplace_back(key, value);
      } else {
        are_plain &= RE2::PartialMatch(
            word, "^--parallel_(jobs|run_timeout|rule|serial)=");
      }
    } else if (!name) {
      target.arguments.push_back(word);
    } else if (!ArgumentsOfEveryProcess({word}).empty()) {
      target.gtest_flags.push_back(word);
    } else {
      are_plain &= IsFilter(word) || name == "color" || name == "print_time" ||
                   name == "brief";
    }
  }
  if (ours.empty() || !are_plain) return are_plain;
  const absl::StatusOr<Settings> settings = ParseSettings(ours, {});
  if (!settings.ok()) return false;
  target.rules = settings->rules;
  if (!run_wide.keys.empty())
    target.rules.insert(target.rules.begin(), run_wide);
  for (Rule& rule : target.rules) rule.is_programs_own = true;
  return true;
}

}  // namespace

std::optional<std::string> FilterOf(const Entry& entry) {
  return FlagValue(entry.command, "filter");
}

Sourced<Duration> EntryTargets::TimeoutOf(
    const EntryProperties& properties) const {
  if (properties.timeout) return {*properties.timeout, "CTest's TIMEOUT"};
  if (!surroundings_.settings.timeout.source.empty() ||
      !surroundings_.default_timeout)
    return {kNever, ""};
  return {*surroundings_.default_timeout, "DartConfiguration.tcl"};
}

// A mistake in them fails the entry when its turn comes.
VariableChanges EntryTargets::AllChanges(
    const EntryProperties& properties) const {
  VariableChanges changes = ChangesOf(properties, surroundings_.variables)
                                .value_or(VariableChanges());
  changes.insert(surroundings_.preset.begin(), surroundings_.preset.end());
  return changes;
}

Target EntryTargets::AsCommand(const Entry& entry) const {
  const EntryProperties& properties = *entry.properties;
  Target target;
  target.launcher = surroundings_.launcher;
  if (!entry.command.empty()) {
    target.program = target.path = entry.command.front();
    target.arguments.assign(entry.command.begin() + 1, entry.command.end());
  }
  target.folder = properties.working_directory;
  target.variables = surroundings_.added_by_ctest;
  for (const auto& [name, value] : AllChanges(properties)) {
    if (value) {
      target.variables[name] = *value;
    } else {
      target.withheld.insert(name);
    }
  }
  // As under CTest, an entry counts for no more CPUs than the run has jobs.
  if (properties.processor_affinity)
    target.own_cpus =
        std::max(1, std::min(properties.processors,
                             surroundings_.settings.jobs.value_or(1)));
  target.policy.cost = properties.cost;
  target.policy.grace = properties.timeout_signal_grace_period;
  const Sourced<Duration> limit = TimeoutOf(properties);
  target.policy.entry_limit =
      Scaled(limit.source.empty() && surroundings_.has_timeout_flag
                 ? surroundings_.settings.timeout.value
                 : limit.value,
             surroundings_.settings);
  target.policy.is_of_entries = true;
  return target;
}

std::optional<EntryTargets::GoogleTestEntry> EntryTargets::AsGoogleTest(
    const Entry& entry) const {
  const std::vector<std::string>& command = entry.command;
  const EntryProperties& has = *entry.properties;
  if (command.empty() || !entry.refusal.empty() ||
      IsJudgedByProperties(entry) || MayStartSeveral(command) ||
      !ChangesOf(has, {}).ok())
    return std::nullopt;
  const std::optional<size_t> place = PlaceOfBinary(command);
  if (!place) return std::nullopt;

  const auto binary = command.begin() + static_cast<ptrdiff_t>(*place);
  GoogleTestEntry found = {AsCommand(entry),
                           KindOfProgram(*binary).has_our_main};
  Target& target = found.target;
  target.launcher.insert(target.launcher.end(), command.begin(), binary);
  target.program = target.path = *binary;
  target.arguments.clear();
  target.links_googletest = true;
  found.may_be_shared = TakeArguments({binary + 1, command.end()}, target) &&
                        !MissingFile(has) && !has.processor_affinity &&
                        (has.depends.empty() || has.required_files.empty());
  found.may_be_listed =
      has.fixtures_setup.empty() && has.fixtures_cleanup.empty();

  const auto consider = [&](const std::string& name) {
    if (name == "GTEST_FILTER" || name == "TESTBRIDGE_TEST_ONLY")
      found.may_be_listed &= !FilterOf(entry);
    found.may_be_shared = false;
  };
  for (const auto& [name, value] : AllChanges(has)) {
    if ((absl::StartsWith(name, "GTEST_") && name != "GTEST_COLOR") ||
        absl::StartsWith(name, "TESTBRIDGE_") || name == "XML_OUTPUT_FILE")
      consider(name);
  }
  for (const auto& [name, neutral] : kVariablesForEntries) {
    if (surroundings_.variables.count(name) > 0) consider(name);
  }
  return found;
}

std::vector<Rule> EntryTargets::RulesOf(const Entry& entry,
                                        bool has_our_main) const {
  const EntryProperties& properties = *entry.properties;
  std::vector<Rule> rules;
  const auto add = [&](const std::string& source, const char* key,
                       const std::string& value) {
    rules.push_back({"*", source, std::nullopt, {{key, value}}});
  };
  if (const Sourced<Duration> limit = TimeoutOf(properties);
      !limit.source.empty())
    add(limit.source, "timeout", FormatDuration(limit.value));
  // With one worker it would only move the entry to the end.
  if (properties.run_serial && surroundings_.settings.jobs != 1)
    add("CTest's RUN_SERIAL", "serial", "true");
  for (const std::string& lock : properties.resource_lock)
    add("CTest's RESOURCE_LOCK", "lock",
        absl::StrReplaceAll(lock, {{",", "%2C"}}));
  if (!properties.resource_groups.empty()) {
    rules.push_back({"*", "CTest's RESOURCE_GROUPS", std::nullopt, {}});
    for (const std::vector<Requirement>& group : properties.resource_groups)
      rules.back().keys.emplace_back("uses", FormatUses({group}));
  }
  // Those of gtest_parallel_add_test are for workers, which are now the pool's.
  const std::string own_jobs =
      absl::StrCat("--parallel_jobs=", properties.processors);
  if (properties.processors > 1 &&
      !(has_our_main &&
        std::count(entry.command.begin(), entry.command.end(), own_jobs) > 0))
    add("CTest's PROCESSORS", "cpus",
        absl::StrCat(std::min(properties.processors, kMaxWorkers)));
  return rules;
}

std::vector<std::string> EntryTargets::EnvironmentOf(const Entry& entry) const {
  std::vector<std::string> words;
  for (const auto& [name, value] : surroundings_.added_by_ctest) {
    if (name == "CMAKE_CONFIG_TYPE")
      words.push_back(absl::StrCat(name, "=", value));
  }
  for (const auto& [name, value] : AllChanges(*entry.properties)) {
    if (value) {
      words.push_back(absl::StrCat(name, "=", *value));
    } else {
      words.insert(words.begin(), {"-u", name});
    }
  }
  return words;
}

}  // namespace gtest_parallel::internal
