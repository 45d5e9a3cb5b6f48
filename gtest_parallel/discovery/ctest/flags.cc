#include "gtest_parallel/discovery/ctest/flags.h"

#include <array>
#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/model/text.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

enum class Takes : uint8_t { kNothing, kValue, kMaybeValue };

struct Spelling {
  absl::string_view name;
  absl::string_view other_name;
  Takes takes;
  // For kMaybeValue: the next word is the flag's if it matches this.
  const char* pattern = nullptr;
};

constexpr std::array<Spelling, 55> kSpellings = {{
    // Where the tests are.
    {"--test-dir", "--build-dir", Takes::kValue},
    {"--preset", "", Takes::kValue},
    {"--presets-file", "", Takes::kValue},
    {"-C", "--build-config", Takes::kValue},
    // Which of them run.
    {"-R", "--tests-regex", Takes::kValue},
    {"-E", "--exclude-regex", Takes::kValue},
    {"-LE", "--label-exclude", Takes::kValue},
    {"-L", "--label-regex", Takes::kValue},
    {"-I", "--tests-information", Takes::kValue},
    // CTest 4 wants a value here, whichever it is, and CTest 3 wants none.
    {"-U", "--union", Takes::kMaybeValue, "(?i)[01]|on|off|true|false|yes|no"},
    {"-FA", "--fixture-exclude-any", Takes::kValue},
    {"-FS", "--fixture-exclude-setup", Takes::kValue},
    {"-FC", "--fixture-exclude-cleanup", Takes::kValue},
    {"--tests-from-file", "", Takes::kValue},
    {"--exclude-from-file", "", Takes::kValue},
    {"--rerun-failed", "", Takes::kNothing},
    {"-F", "", Takes::kNothing},
    {"--no-tests", "", Takes::kValue},
    // How they run.
    {"-j", "--parallel", Takes::kMaybeValue, R"(\d+)"},
    {"--test-load", "", Takes::kValue},
    {"--timeout", "", Takes::kValue},
    {"--stop-time", "", Takes::kValue},
    {"--stop-on-failure", "", Takes::kNothing},
    {"--repeat", "", Takes::kValue},
    {"--repeat-until-fail", "", Takes::kValue},
    {"--schedule-random", "", Takes::kNothing},
    {"--schedule-random-seed", "", Takes::kValue},
    {"--resource-spec-file", "", Takes::kValue},
    {"--interactive-debug-mode", "", Takes::kValue},
    {"--overwrite", "", Takes::kValue},
    // What is shown in place of a run.
    {"-N", "--show-only", Takes::kMaybeValue, "human|json-v1"},
    {"--print-labels", "", Takes::kNothing},
    {"--list-presets", "", Takes::kNothing},
    // What is written of a run.
    {"-V", "--verbose", Takes::kNothing},
    {"-VV", "--extra-verbose", Takes::kNothing},
    {"-Q", "--quiet", Takes::kNothing},
    {"-O", "--output-log", Takes::kValue},
    {"--output-on-failure", "", Takes::kNothing},
    {"--output-junit", "", Takes::kValue},
    {"--max-width", "-W", Takes::kValue},
    {"--no-label-summary", "", Takes::kNothing},
    {"-T", "--test-action", Takes::kValue},
    {"-D", "--dashboard", Takes::kValue},
    {"-M", "--test-model", Takes::kValue},
    {"--group", "--track", Takes::kValue},
    {"--test-output-size-passed", "", Takes::kValue},
    {"--test-output-size-failed", "", Takes::kValue},
    {"--test-output-truncation", "", Takes::kValue},
    // These change nothing here.
    {"--progress", "--debug", Takes::kNothing},
    {"--no-subproject-summary", "--show-line-numbers", Takes::kNothing},
    {"--no-compress-output", "", Takes::kNothing},
    {"--force-new-ctest-process", "", Takes::kNothing},
    {"--http1.0", "", Takes::kNothing},
    {"--http-header", "", Takes::kValue},
    {"--test-timeout", "", Takes::kValue},  // It is for --build-and-test.
}};

// Scripts, builds, submissions and CTest's manuals.
bool AsksForMoreThanTests(const std::string& word) {
  return RE2::PartialMatch(
      word,
      "^(-(S[PR]?|A|H|help|usage|version)($|=)|--(script|build-|test-command|"
      "source-dir|add-notes|extra-submit|submit-index|tomorrow-tag|launch|"
      "[a-z-]*instrument|help-|version=))");
}

// What follows the name in "--name=value" or "-Nvalue".
std::optional<absl::string_view> AttachedValue(absl::string_view word,
                                               absl::string_view name) {
  if (name.empty() || !absl::ConsumePrefix(&word, name)) return std::nullopt;
  if (absl::ConsumePrefix(&word, "=") || !absl::StartsWith(name, "--"))
    return word;
  return std::nullopt;
}

}  // namespace

absl::Status LeftToCtest(const std::string& words) {
  return absl::UnimplementedError(
      absl::StrCat(PrintableLine(words),
                   ": only CTest itself does that; gtest_parallel_ctest "
                   "passes such a command on to it"));
}

absl::StatusOr<std::optional<CtestFlag>> TakeCtestFlag(const char* const* words,
                                                       int count, int& at) {
  const std::string word = words[at];
  for (const auto& [name, other_name, takes, pattern] : kSpellings) {
    CtestFlag flag = {std::string(name), "", word};
    if (word == name || word == other_name) {
      const bool has_next = at + 1 < count;
      if (takes == Takes::kValue && !has_next)
        return BadInput(word, "it needs a value");
      if (takes == Takes::kValue || (takes == Takes::kMaybeValue && has_next &&
                                     RE2::FullMatch(words[at + 1], pattern)))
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
  if (AsksForMoreThanTests(word)) return LeftToCtest(word);
  return std::optional<CtestFlag>();
}

std::vector<CtestFlag> CtestFlagsOf(const os::Variables& variables) {
  std::vector<CtestFlag> flags;
  for (const auto& [variable, name] :
       {std::pair("CTEST_PARALLEL_LEVEL", "-j"),
        std::pair("CTEST_NO_TESTS_ACTION", "--no-tests"),
        std::pair("CTEST_OUTPUT_ON_FAILURE", "--output-on-failure")}) {
    const std::string value(
        absl::StripAsciiWhitespace(os::ValueOf(variables, variable)));
    if (!value.empty()) flags.push_back({name, value, variable});
  }
  return flags;
}

}  // namespace gtest_parallel::internal
