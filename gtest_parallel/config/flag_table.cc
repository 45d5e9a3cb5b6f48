#include "gtest_parallel/config/flag_table.h"

#include <climits>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/config/resources.h"
#include "gtest_parallel/config/rules.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/config/words.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {
namespace {

constexpr absl::string_view kLaunches = "auto|exec|fork";
constexpr absl::string_view kKeptFolders = "failed|all|none";
constexpr absl::string_view kCiKinds = "auto|github|none";
constexpr absl::string_view kConsoles = "auto|progress|gtest|live|entries";

template <typename Value, typename Field>
void Store(Value value, const Given& /*given*/, Field& field) {
  field = static_cast<Field>(std::move(value));
}

template <typename Value>
void Store(Value value, const Given& given, Sourced<Value>& field) {
  field = {value, given.Words()};
}

template <auto kParse, auto kField>
absl::Status Set(const Given& given, Settings& settings) {
  const auto parsed = kParse(given.value);
  if (!parsed.ok()) return BadInput(given.name, parsed.status().message());
  Store(*parsed, given, settings.*kField);
  return absl::OkStatus();
}

template <typename Enum, const absl::string_view& kChoices>
absl::StatusOr<Enum> ParseEnum(absl::string_view text) {
  const absl::StatusOr<int> choice = ParseChoice(text, kChoices);
  if (!choice.ok()) return choice.status();
  return static_cast<Enum>(*choice);
}

absl::Status SetResources(const Given& given, Settings& settings) {
  const absl::StatusOr<std::string> text =
      os::ReadFile(given.value, kMaxTextFileBytes);
  if (!text.ok()) return BadInput(given.name, text.status().message());
  const absl::Status status =
      Assign(ParseResourceFile(*text), settings.resources);
  return status.ok() ? status : BadInput(given.Words(), status.message());
}

absl::Status SetBuild(const Given& given, Settings& settings) {
  const absl::StatusOr<bool> is_on = ParseBool(given.value);
  settings.build = is_on.ok() ? "" : given.value;
  if (!is_on.value_or(true)) settings.build.reset();
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> ParseDebugger(
    const std::string& text) {
  const absl::StatusOr<bool> is_on = ParseBool(text);
  if (!is_on.value_or(true)) return std::vector<std::string>();
  return SplitWords(is_on.ok() ? "gdb --args" : text);
}

absl::StatusOr<std::string> ParsePath(const std::string& text) { return text; }

absl::StatusOr<std::string> ParseHistoryPath(const std::string& text) {
  return absl::EqualsIgnoreCase(text, "off") ? std::string("off") : text;
}

absl::StatusOr<std::string> ParseRegex(const std::string& text) {
  if (absl::Status status = CheckRegex(text); !status.ok()) return status;
  return text;
}

absl::StatusOr<std::string> ParseReplay(const std::string& text) {
  if (text.find(':', 1) != std::string::npos && text.back() != ':') return text;
  return absl::InvalidArgumentError(
      absl::StrCat("\"", Echo(text),
                   "\" is not REPORT:TEST, such as report.json:Suite.Name"));
}

absl::Status AddSerial(const Given& given, Settings& settings) {
  if (absl::Status status = CheckTests(given.value); !status.ok())
    return BadInput(given.name, status.message());
  Rule& rule = settings.rules.emplace_back();
  rule.tests = given.value;
  rule.source = given.name;
  rule.keys = {{"serial", "true"}};
  return absl::OkStatus();
}

absl::Status AddRule(const Given& given, Settings& settings) {
  absl::StatusOr<Rule> rule = ParseRule(given.value, given.name);
  if (!rule.ok()) return rule.status();
  settings.rules.push_back(*std::move(rule));
  return absl::OkStatus();
}

absl::Status AddRulesFile(const Given& given, Settings& settings) {
  const absl::StatusOr<std::string> text =
      os::ReadFile(given.value, kMaxTextFileBytes);
  if (!text.ok()) return BadInput(given.name, text.status().message());
  absl::StatusOr<std::vector<Rule>> rules = ParseRules(*text, given.value);
  if (!rules.ok()) return rules.status();
  std::move(rules->begin(), rules->end(), std::back_inserter(settings.rules));
  return absl::OkStatus();
}

}  // namespace

std::string Given::Words() const {
  return absl::StrCat(name, "=", Echo(value));
}

const std::vector<Flag>& AllFlags() {
  static const auto& flags = *new std::vector<Flag>{
      {"Workers", "jobs", "N",
       "Run up to N workers. The default is the number of usable CPUs, or 1 "
       "under Bazel. One worker still contains crashes.",
       Set<ParseWithin<1, kMaxWorkers>, &Settings::jobs>},
      {"", "in_process", "",
       "Run the tests in this process, with no workers. This is the default "
       "under a debugger, Valgrind, an emulator or mpirun, and with "
       "--gtest_break_on_failure.",
       Set<ParseBool, &Settings::in_process>},
      {"", "isolation", "worker|suite|test|entry",
       "Which tests share a process: all that a worker runs, those of one "
       "suite, none, or those of one CTest entry. The default is worker, but "
       "in a build tree it is entry.",
       Set<ParseIsolation, &Settings::isolation>},
      {"", "launch", kLaunches,
       "How processes start. With exec, each loads its program anew. The "
       "default, auto, saves start-ups where that is safe: a program that many "
       "CTest entries run is started once and forked for each. fork (Linux) "
       "also forks workers, which is fastest with --parallel_isolation=test.",
       Set<ParseEnum<Launch, kLaunches>, &Settings::launch>},
      {"", "launcher", "'COMMAND...'",
       "Start every process of a test binary through this command, such as "
       "Valgrind or an emulator. Its error status fails the run.",
       Set<SplitWords, &Settings::launcher>},
      {"", "max_restarts", "N|unlimited",
       "Replace at most N crashed workers, and then give up. By default each "
       "is replaced.",
       Set<ParseCap, &Settings::max_restarts>},
      {"", "assume_gtest", "",
       "Tell gtest_parallel_run that its binaries are scripts which launch "
       "GoogleTest binaries.",
       Set<ParseBool, &Settings::assume_gtest>},

      {"Limits", "timeout", "DURATION",
       "Stop a test after this long, and show its stacks. The default is none.",
       Set<ParseTimeLimit, &Settings::timeout>},
      {"", "setup_timeout", "DURATION",
       "Limit each step outside a test, such as listing the tests or setting a "
       "suite up. The default is none, or 5m once --parallel_timeout is set.",
       Set<ParseTimeLimit, &Settings::setup_timeout>},
      {"", "run_timeout", "DURATION",
       "Cancel what is left of the run after this long. The default is none.",
       Set<ParseTimeLimit, &Settings::run_timeout>},
      {"", "timeout_scale", "FACTOR",
       "Multiply every time limit, those in rules too, as for a sanitizer "
       "build.",
       Set<ParseFactor, &Settings::timeout_scale>},
      {"", "max_output", "SIZE",
       "Stop a test that has printed this much: bytes, a number with K, M or "
       "G, or none. The default is 4G.",
       Set<ParseSizeLimit, &Settings::max_output>},

      {"Reruns", "reruns", "N",
       "Try a test that fails, crashes or times out up to N more times, each "
       "in a fresh process. If it then passes, it is flaky.",
       Set<ParseReruns, &Settings::reruns>},
      {"", "rerun_delay", "DURATION",
       "Wait this long before a rerun. Other tests run meanwhile.",
       Set<ParseDelay, &Settings::rerun_delay>},
      {"", "rerun_on", "REGEX",
       "Rerun only if this regular expression is found in the failure's text.",
       Set<ParseRegex, &Settings::rerun_on>},
      {"", "fail_on_flaky", "", "Let a flaky test fail the run.",
       Set<ParseBool, &Settings::fail_on_flaky>},

      {"Rules", "serial", "TESTS",
       "Run these tests after all others, one at a time. Repeatable.",
       AddSerial},
      {"", "rule", "'TESTS KEY=VALUE...'",
       "Give these tests settings of their own, as in 'Db.* timeout=10s "
       "lock=db'. The keys are KEYS. A rule beats the flag for the whole run. "
       "Repeatable.",
       AddRule},
      {"", "rules", "FILE", "Read rules from FILE, one a line. Repeatable.",
       AddRulesFile},
      {"", "resources", "FILE",
       "Share out resources, such as GPUs, among the tests whose rules have "
       "the key uses. "
       "FILE is in CTest's resource specification format.",
       SetResources},
      {"", "explain", "",
       "Run nothing, and print each selected test's settings and where they "
       "come from. With --parallel_only_changed, also print why it would run.",
       Set<ParseBool, &Settings::explain>},

      {"Reports", "console", kConsoles,
       "Show one progress line, GoogleTest's own lines, output as workers "
       "write it, or a line for each CTest entry. The default, auto, is "
       "progress on a "
       "terminal; elsewhere it is gtest, or entries for a build tree.",
       Set<ParseEnum<ConsoleKind, kConsoles>, &Settings::console>},
      {"", "report", "FILE", "Write a JSON report that holds every attempt.",
       Set<ParsePath, &Settings::report>},
      {"", "trace", "FILE", "Write a timeline that Perfetto opens.",
       Set<ParsePath, &Settings::trace>},
      {"", "html", "FILE", "Write the report as one self-contained page.",
       Set<ParsePath, &Settings::html>},

      {"", "slowest", "N", "List the N slowest tests and suites.",
       Set<ParseWithin<0, INT_MAX>, &Settings::slowest>},

      {"In CI", "balance", "FILE",
       "Split shards by the times in this history file or JSON report.",
       Set<ParsePath, &Settings::balance>},
      {"", "ci", kCiKinds,
       "Write GitHub's annotations and job summary. The default, auto, follows "
       "GITHUB_ACTIONS.",
       Set<ParseEnum<CiKind, kCiKinds>, &Settings::ci>},

      {"While You Edit", "only_changed", "",
       "Record what each test uses: functions, files and variables. Leave out "
       "a test that has passed with this flag, if none of that has changed.",
       Set<ParseBool, &Settings::only_changed>},
      {"", "build", "[=COMMAND]",
       "Build first, with this shell command or with cmake --build. If that "
       "fails, nothing runs.",
       SetBuild},
      {"", "watch", "",
       "Keep running: after each change to the binaries, or with "
       "--parallel_build to the sources, run the tests that it can affect. "
       "Keys: r runs the same again, a all, "
       "f what failed, and q quits.",
       Set<ParseBool, &Settings::watch>},

      {"After a Failure", "keep_temp", kKeptFolders,
       "Which workers' temporary folders outlive the run. The default is "
       "failed, or none under Bazel.",
       Set<ParseEnum<KeepTemp, kKeptFolders>, &Settings::keep_temp>},
      {"", "history", "FILE|off",
       "Keep durations and last verdicts in FILE. The default is a file in the "
       "user's cache, or off under Bazel.",
       Set<ParseHistoryPath, &Settings::history>},
      {"", "only_failed", "",
       "Run only the tests that failed last time; with no history, all.",
       Set<ParseBool, &Settings::only_failed>},
      {"", "diagnose", "",
       "After the run, find out whether each failure happens alone, is flaky, "
       "or depends on other tests.",
       Set<ParseBool, &Settings::diagnose>},
      {"", "debug", "[=COMMAND]",
       "Run the one selected test or entry under this debugger, with its "
       "folder, variables and fixtures. The default is 'gdb --args'.",
       Set<ParseDebugger, &Settings::debugger>},
      {"", "replay", "REPORT:TEST",
       "Run TEST in this process, after the tests that came before it in its "
       "process according to the JSON report REPORT.",
       Set<ParseReplay, &Settings::replay>},
  };
  return flags;
}

}  // namespace gtest_parallel::internal
