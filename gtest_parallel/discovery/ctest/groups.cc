#include "gtest_parallel/discovery/ctest/groups.h"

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
#include "gtest_parallel/discovery/launcher.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/file.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

constexpr absl::string_view kFilterFlag = "--gtest_filter=";
// What CMake gives each discovered test.
constexpr absl::string_view kSkipLine = R"(\[  SKIPPED \])";
// Each group lists its whole binary, which so many lone entries do not repay.
constexpr size_t kMostLoneEntries = 16;

bool IsFilter(const std::string& word) {
  return absl::StartsWith(word, kFilterFlag);
}

// By the command's shape alone.
const std::string& LikelyBinary(const std::vector<std::string>& command) {
  const auto filter =
      std::find_if(command.begin() + 1, command.end(), IsFilter);
  return filter != command.end() && absl::StartsWith(filter[-1], "/")
             ? filter[-1]
             : command.front();
}

bool IsTreatedAsAWhole(const Entry& entry) {
  const EntryProperties& has = *entry.properties;
  const bool has_filter = FilterOf(entry).has_value();
  const std::vector<std::string>& skips = has.skip_regular_expression;
  const bool is_judged =
      has.will_fail || has.skip_return_code ||
      !has.pass_regular_expression.empty() ||
      !has.fail_regular_expression.empty() || !has.timeout_match.empty() ||
      !has.timeout_signal_name.empty() ||
      !(skips.empty() ||
        (has_filter && skips.size() == 1 && skips.front() == kSkipLine));
  // Its tests may not even be known before what it waits for has run.
  const bool waits = !has.depends.empty() || !has.fixtures_required.empty();
  return is_judged || !has.fixtures_setup.empty() ||
         !has.fixtures_cleanup.empty() || (waits && !has_filter) ||
         MissingFile(has) || (waits && !has.required_files.empty());
}

// Sorts the binary's arguments into the target. False for one that asks of the
// process what only its own command can do, such as a report.
bool TakeArguments(const std::vector<std::string>& words, Target& target) {
  std::vector<std::string> ours;
  for (const std::string& word : words) {
    const std::optional<std::string> name = GoogleTestFlagName(word);
    if (IsParallelFlag(word)) {
      if (!RE2::PartialMatch(word,
                             "^--parallel_(jobs|run_timeout|rule|serial|"
                             "timeout|reruns|isolation)="))
        return false;
      ours.push_back(word);
    } else if (!name) {
      target.arguments.push_back(word);
    } else if (!ArgumentsOfEveryProcess({word}).empty()) {
      target.gtest_flags.push_back(word);
    } else if (!IsFilter(word) && name != "color" && name != "print_time" &&
               name != "brief") {
      return false;
    }
  }
  Rule run_wide = {"*", "the entry's arguments", std::nullopt, {}};
  for (const std::string& word : ours) {
    if (std::string key, value; RE2::FullMatch(
            word, "--parallel_(timeout|reruns|isolation)=(.*)", &key, &value))
      run_wide.keys.emplace_back(key, value);
  }
  const absl::StatusOr<Settings> settings = ParseSettings(ours, {});
  if (!settings.ok()) return false;
  target.rules = settings->rules;
  if (!run_wide.keys.empty())
    target.rules.insert(target.rules.begin(), run_wide);
  return true;
}

}  // namespace

std::optional<std::string> FilterOf(const Entry& entry) {
  return FlagValue(entry.command, "filter");
}

std::vector<EntryGroup> GroupEntries(const Entries& entries) {
  std::vector<EntryGroup> groups;
  std::map<std::pair<const EntryProperties*, std::vector<std::string>>, size_t>
      places;
  for (size_t index = 0; index < entries.size(); ++index) {
    const Entry& entry = *entries[index];
    size_t place = groups.size();
    if (FilterOf(entry)) {
      std::vector<std::string> shape = entry.command;
      std::replace_if(shape.begin(), shape.end(), IsFilter, std::string());
      place =
          places.try_emplace({entry.properties.get(), std::move(shape)}, place)
              .first->second;
    }
    if (place == groups.size()) groups.push_back({entry.name, {}});
    groups[place].members.push_back(index);
  }
  std::map<std::string, size_t> lone_entries;
  for (const auto& [key, place] : places) {
    const std::string& binary =
        LikelyBinary(entries[groups[place].members.front()]->command);
    if (groups[place].members.size() == 1) {
      ++lone_entries[binary];
    } else {
      groups[place].name = os::BaseName(binary);
    }
  }
  for (const auto& [key, place] : places) {
    EntryGroup& group = groups[place];
    group.is_worth_listing =
        group.members.size() > 1 ||
        lone_entries[LikelyBinary(entries[group.members.front()]->command)] <=
            kMostLoneEntries;
  }
  return groups;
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
  target.variables["CTEST_INTERACTIVE_DEBUG_MODE"] = "1";
  for (const auto& [name, value] : AllChanges(properties)) {
    if (value) {
      target.variables[name] = *value;
    } else {
      target.withheld.insert(name);
    }
  }
  target.policy.cost = properties.cost;
  target.policy.grace = properties.timeout_signal_grace_period;
  target.policy.entry_limit =
      Scaled(TimeoutOf(properties).value, surroundings_.settings);
  return target;
}

const Target* EntryTargets::GoogleTestBinaryAt(const std::string& path) {
  if (!absl::StartsWith(path, "/")) return nullptr;
  const auto [known, is_new] = programs_.try_emplace(path);
  if (is_new) {
    if (absl::StatusOr<Target> target = TargetAt(path);
        target.ok() && target->LinksGoogleTest())
      known->second = *std::move(target);
  }
  return known->second ? &*known->second : nullptr;
}

// Any program may be given a test binary's path, so what stands before one is
// taken for a launcher only by its name, or if a filter follows.
std::optional<size_t> EntryTargets::PlaceOfBinary(
    const std::vector<std::string>& command) {
  const bool launches =
      RE2::PartialMatch(os::BaseName(command.front()), "^(qemu-|valgrind$)");
  for (size_t at = 0; at < command.size(); ++at) {
    const bool may_be = at == 0 || launches ||
                        (at + 1 < command.size() && IsFilter(command[at + 1]));
    if (may_be && GoogleTestBinaryAt(command[at]) != nullptr) return at;
  }
  return std::nullopt;
}

std::optional<Target> EntryTargets::AsTests(const Entry& entry) {
  const std::vector<std::string>& command = entry.command;
  if (command.empty() || IsTreatedAsAWhole(entry) || MayStartSeveral(command) ||
      !ChangesOf(*entry.properties, {}).ok())
    return std::nullopt;
  for (const auto& [name, value] : AllChanges(*entry.properties)) {
    if (RE2::FullMatch(name, "GTEST_.*|XML_OUTPUT_FILE|TESTBRIDGE_.*") &&
        name != "GTEST_COLOR")
      return std::nullopt;
  }
  const std::optional<size_t> place = PlaceOfBinary(command);
  if (!place) return std::nullopt;
  const auto binary = command.begin() + static_cast<ptrdiff_t>(*place);
  Target target = AsCommand(entry);
  target.launcher.insert(target.launcher.end(), command.begin(), binary);
  target.program = target.path = *binary;
  target.arguments.clear();
  target.links_googletest = true;
  target.identity = GoogleTestBinaryAt(*binary)->identity;
  if (!TakeArguments({binary + 1, command.end()}, target)) return std::nullopt;
  return target;
}

void EntryTargets::AddRules(const Entry& entry, Target& target) const {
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
  if (properties.run_serial && surroundings_.workers > 1)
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
      !(target.LinksGoogleTest() &&
        std::count(entry.command.begin(), entry.command.end(), own_jobs) > 0))
    add("CTest's PROCESSORS", "cpus",
        absl::StrCat(std::min(properties.processors, kMaxWorkers)));
  target.rules.insert(target.rules.begin(), rules.begin(), rules.end());
}

std::vector<std::string> EntryTargets::EnvironmentOf(const Entry& entry) const {
  std::vector<std::string> words;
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
