#include "gtest_parallel/discovery/ctest/options.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/discovery/ctest/regex.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/machine.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

enum class Takes : uint8_t { kNothing, kValue, kMaybeNumber };

struct Spelling {
  absl::string_view name;
  absl::string_view other_name;
  Takes takes;
};

constexpr std::array<Spelling, 21> kSpellings = {{
    {"--test-dir", "", Takes::kValue},
    {"--preset", "", Takes::kValue},
    {"-C", "--build-config", Takes::kValue},
    {"-j", "--parallel", Takes::kMaybeNumber},
    {"-R", "--tests-regex", Takes::kValue},
    {"-E", "--exclude-regex", Takes::kValue},
    {"-LE", "--label-exclude", Takes::kValue},
    {"-L", "--label-regex", Takes::kValue},
    {"-N", "--show-only", Takes::kNothing},
    {"-V", "--verbose", Takes::kNothing},
    {"-VV", "--extra-verbose", Takes::kNothing},
    {"--output-on-failure", "", Takes::kNothing},
    {"--rerun-failed", "", Takes::kNothing},
    {"--stop-on-failure", "", Takes::kNothing},
    {"--timeout", "", Takes::kValue},
    {"--repeat", "", Takes::kValue},
    {"--repeat-until-fail", "", Takes::kValue},
    {"--schedule-random", "", Takes::kNothing},
    {"--output-junit", "", Takes::kValue},
    {"--no-tests", "", Takes::kValue},
    {"--resource-spec-file", "", Takes::kValue},
}};

bool IsAnotherOfCtests(const std::string& word) {
  return RE2::PartialMatch(
      word,
      "^(-(F[ASC]?|SP|[QODMTSAIU])$|-D.|--(presets-file|list-presets|progress|"
      "debug|quiet|test-|output-log|show-only=|fixture-exclude-|dashboard|"
      "source-dir|build-|group|track|script|add-notes|tests-|union|exclude-"
      "from-file|"
      "max-width|interactive-debug-mode|no-(label|"
      "subproject|compress)-|"
      "tomorrow-tag|overwrite|extra-submit|http|schedule-random-seed|submit-"
      "index|"
      "stop-time|print-labels|force-new-ctest-process|collect-instrumentation)"
      ")");
}

// What follows the name in "--name=value" or "-Nvalue".
std::optional<absl::string_view> AttachedValue(absl::string_view word,
                                               absl::string_view name) {
  if (name.empty() || !absl::ConsumePrefix(&word, name)) return std::nullopt;
  if (absl::ConsumePrefix(&word, "=") || !absl::StartsWith(name, "--"))
    return word;
  return std::nullopt;
}

absl::Status AddRepeat(const std::string& value, const std::string& place,
                       std::vector<PlacedFlag>& ours) {
  std::string mode;
  int count = 0;
  if (!RE2::FullMatch(value,
                      R"((until-fail|until-pass|after-timeout):([1-9]\d*))",
                      &mode, &count))
    return BadInput(
        place, absl::StrCat(
                   "\"", Echo(value),
                   "\" is not until-fail:N, until-pass:N or after-timeout:N"));
  ours.push_back({mode == "until-fail"
                      ? absl::StrCat("--gtest_repeat=", count)
                      : absl::StrCat("--parallel_reruns=", count - 1),
                  place});
  if (mode == "after-timeout")
    ours.push_back({"--parallel_rerun_on=(?m)^timed out after ", place});
  return absl::OkStatus();
}

absl::Status ApplyFlag(const CtestFlag& flag, CtestOptions& options) {
  const auto& [name, value, place] = flag;
  const auto add = [&](const std::string& ours) {
    options.ours.push_back({ours, flag.place});
  };
  const bool is_regex =
      name == "-R" || name == "-E" || name == "-L" || name == "-LE";
  if (is_regex && !CmakeRegex(value).ok())
    return BadInput(
        place, absl::StrCat("\"", Echo(value),
                            "\" is not one of CMake's regular expressions"));
  if (name == "--no-tests" && value != "error" && value != "ignore")
    return BadInput(place, absl::StrCat("\"", Echo(value),
                                        "\" is neither error nor ignore"));
  for (const auto& [key, field] :
       {std::pair("--test-dir", &options.folder),
        std::pair("--preset", &options.preset),
        std::pair("-C", &options.configuration),
        std::pair("-R", &options.names),
        std::pair("-E", &options.excluded_names),
        std::pair("--output-junit", &options.junit_file),
        std::pair("--resource-spec-file", &options.resource_file),
        std::pair("--no-tests", &options.without_tests)}) {
    if (name == key) *field = value;
  }
  if (name == "-L" && !value.empty()) options.labels.push_back(value);
  if (name == "-LE" && !value.empty()) options.excluded_labels.push_back(value);
  options.shows_only |= name == "-N";
  options.reruns_failed |= name == "--rerun-failed";
  options.is_random |= name == "--schedule-random";
  if (name == "-j") {
    const bool is_open = value.empty() || value == "0";
    add(absl::StrCat("--parallel_jobs=",
                     is_open ? absl::StrCat(os::UsableCpus()) : value));
  }
  if (name == "-V" || name == "-VV") add("--parallel_console=live");
  if (name == "--rerun-failed") add("--parallel_only_failed");
  if (name == "--stop-on-failure") add("--gtest_fail_fast");
  if (name == "--schedule-random") add("--gtest_shuffle");
  // CTest takes 0 for no word on the matter.
  if (name == "--timeout" && value != "0") {
    add("--parallel_timeout=" + value);
    options.has_timeout = true;
  }
  options.repeats_until_failure |=
      name == "--repeat-until-fail" ||
      (name == "--repeat" && absl::StartsWith(value, "until-fail:"));
  if (name == "--repeat-until-fail")
    return AddRepeat("until-fail:" + value, place, options.ours);
  return name == "--repeat" ? AddRepeat(value, place, options.ours)
                            : absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::optional<CtestFlag>> TakeCtestFlag(const char* const* words,
                                                       int count, int& at) {
  const std::string word = words[at];
  for (const auto& [name, other_name, takes] : kSpellings) {
    CtestFlag flag = {std::string(name), "", word};
    if (word == name || word == other_name) {
      const bool has_next = at + 1 < count;
      if (takes == Takes::kValue && !has_next)
        return BadInput(word, "it needs a value");
      if (takes == Takes::kValue || (takes == Takes::kMaybeNumber && has_next &&
                                     RE2::FullMatch(words[at + 1], R"(\d+)")))
        flag.value = words[++at];
      return std::optional(flag);
    }
    for (const absl::string_view typed : {name, other_name}) {
      const std::optional<absl::string_view> value = AttachedValue(word, typed);
      if (!value || takes == Takes::kNothing) continue;
      flag.value = std::string(*value);
      flag.place = std::string(typed);
      return std::optional(flag);
    }
  }
  if (!IsAnotherOfCtests(word)) return std::optional<CtestFlag>();
  return BadInput(
      PrintableLine(word),
      "this flag of CTest's is not supported; --help lists those that are");
}

std::vector<CtestFlag> CtestFlagsOf(const os::Variables& variables) {
  std::vector<CtestFlag> flags;
  for (const auto& [variable, name] :
       {std::pair("CTEST_PARALLEL_LEVEL", "-j"),
        std::pair("CTEST_NO_TESTS_ACTION", "--no-tests")}) {
    const std::string value(
        absl::StripAsciiWhitespace(os::ValueOf(variables, variable)));
    if (!value.empty()) flags.push_back({name, value, variable});
  }
  return flags;
}

absl::StatusOr<CtestOptions> ReadCtestOptions(
    const std::vector<CtestFlag>& flags) {
  CtestOptions options;
  for (const CtestFlag& flag : flags) {
    if (absl::Status status = ApplyFlag(flag, options); !status.ok())
      return status;
  }
  return options;
}

}  // namespace gtest_parallel::internal
