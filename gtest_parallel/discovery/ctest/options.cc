#include "gtest_parallel/discovery/ctest/options.h"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/discovery/ctest/regex.h"
#include "gtest_parallel/os/machine.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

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

// The next time that the clock shows "HH:MM" or "HH:MM:SS".
absl::StatusOr<absl::Time> NextTimeOfDay(const std::string& text) {
  absl::Time parsed;
  if (!absl::ParseTime("%H:%M:%S", text, &parsed, nullptr) &&
      !absl::ParseTime("%H:%M", text, &parsed, nullptr))
    parsed = absl::InfiniteFuture();
  if (parsed == absl::InfiniteFuture() || parsed == absl::InfinitePast())
    return absl::InvalidArgumentError(absl::StrCat(
        "\"", Echo(text), "\" is not a time of day, such as 18:30:00"));
  const absl::TimeZone zone = absl::LocalTimeZone();
  const absl::CivilSecond now = absl::ToCivilSecond(absl::Now(), zone);
  const absl::CivilSecond today =
      absl::CivilSecond(absl::CivilDay(now)) + absl::ToUnixSeconds(parsed);
  return absl::FromCivil(
      today < now ? today + absl::ToInt64Seconds(absl::Hours(24)) : today,
      zone);
}

// As CMake's if() takes a constant.
bool IsOff(const std::string& value) {
  return RE2::FullMatch(value, "(?i)0|off|no?|false|ignore|(.*-)?notfound");
}

absl::Status CheckValue(const CtestFlag& flag) {
  const auto& [name, value, place] = flag;
  const auto refuse = [&flag](const char* cause) {
    return BadInput(flag.place,
                    absl::StrCat("\"", Echo(flag.value), "\" is ", cause));
  };
  for (const char* regex : {"-R", "-E", "-L", "-LE", "-FA", "-FS", "-FC"}) {
    if (name == regex && !CmakeRegex(value).ok())
      return refuse("not one of CMake's regular expressions");
  }
  if (name == "--no-tests" && value != "error" && value != "ignore")
    return refuse("neither error nor ignore");
  if (name == "-N" && !value.empty() && value != "human" && value != "json-v1")
    return refuse("neither human nor json-v1");
  if (name == "--test-output-truncation" && value != "tail" &&
      value != "middle" && value != "head")
    return refuse("not tail, middle or head");
  if (name == "--overwrite" && !absl::StrContains(value, '='))
    return refuse("not NAME=VALUE");
  if (name == "--timeout" && !ParseDelay(value).ok() &&
      !ParseTimeLimit(value).ok())
    return refuse("not a number of seconds");
  if ((name == "-T" && !absl::EqualsIgnoreCase(value, "test")) ||
      (name == "-D" && value != "ExperimentalTest") ||
      (name == "-M" && !absl::EqualsIgnoreCase(value, "experimental")))
    return LeftToCtest(absl::StrCat(place, " ", value));
  return absl::OkStatus();
}

// For the flags whose value is kept as it is, or that have none.
void StoreFlag(const CtestFlag& flag, CtestOptions& options) {
  const auto& [name, value, place] = flag;
  for (const auto& [key, field] :
       {std::pair("--test-dir", &options.folder),
        std::pair("--preset", &options.preset),
        std::pair("--presets-file", &options.presets_file),
        std::pair("-C", &options.configuration),
        std::pair("-R", &options.names),
        std::pair("-E", &options.excluded_names),
        std::pair("-I", &options.numbers),
        std::pair("--tests-from-file", &options.names_file),
        std::pair("--exclude-from-file", &options.excluded_names_file),
        std::pair("-FA", &options.without_fixtures),
        std::pair("-FS", &options.without_set_ups),
        std::pair("-FC", &options.without_clean_ups),
        std::pair("--no-tests", &options.without_tests),
        std::pair("--resource-spec-file", &options.resource_file),
        std::pair("-O", &options.log_file),
        std::pair("--output-junit", &options.junit_file),
        std::pair("--group", &options.group),
        std::pair("--test-output-truncation", &options.truncation)}) {
    if (name == key) *field = value;
  }
  for (const auto& [key, field] :
       {std::pair("-U", &options.is_union),
        std::pair("--rerun-failed", &options.reruns_failed),
        std::pair("-F", &options.resumes),
        std::pair("--schedule-random", &options.is_random),
        std::pair("-Q", &options.is_quiet),
        std::pair("-V", &options.is_verbose),
        std::pair("-VV", &options.is_verbose),
        std::pair("-T", &options.is_dashboard),
        std::pair("-D", &options.is_dashboard),
        std::pair("-D", &options.has_model),
        std::pair("-M", &options.has_model)}) {
    *field |= name == key;
  }
  if (name == "-L" && !value.empty()) options.labels.push_back(value);
  if (name == "-LE" && !value.empty()) options.excluded_labels.push_back(value);
  if (name == "--") options.arguments.push_back(value);
  if (name == "--overwrite") {
    const size_t equals = value.find('=');
    options.overwritten[value.substr(0, equals)] = value.substr(equals + 1);
  }
  options.sums_up_labels &= name != "--no-label-summary";
  options.shows_failed_output |= name == "--output-on-failure" && !IsOff(value);
  if (name == "--interactive-debug-mode")
    options.is_interactive = !IsOff(value);
  for (const auto& [is_asked, shown] :
       {std::pair(name == "-N", Shown::kEntries),
        std::pair(name == "-N" && value == "json-v1", Shown::kJson),
        std::pair(name == "--print-labels", Shown::kLabels),
        std::pair(name == "--list-presets", Shown::kPresets)}) {
    if (is_asked) options.shown = std::max(options.shown, shown);
  }
}

// An error gives the cause alone.
absl::Status StoreNumber(const CtestFlag& flag, CtestOptions& options) {
  for (const auto& [key, field] :
       {std::pair("--test-load", &options.test_load),
        std::pair("--max-width", &options.name_width),
        std::pair("--test-output-size-passed", &options.passed_output_bytes),
        std::pair("--test-output-size-failed", &options.failed_output_bytes)}) {
    if (flag.name == key)
      return Assign(ParseCount(flag.value, 0, INT_MAX), *field);
  }
  if (flag.name == "--schedule-random-seed") {
    // GoogleTest's seeds go from 1 to this.
    constexpr uint64_t kSeeds = 99999;
    uint64_t seed = 0;
    if (!absl::SimpleAtoi(flag.value, &seed))
      return absl::InvalidArgumentError(
          absl::StrCat("\"", Echo(flag.value), "\" is not a whole number"));
    options.random_seed = static_cast<int>((seed + kSeeds - 1) % kSeeds + 1);
  }
  return flag.name == "--stop-time"
             ? Assign(NextTimeOfDay(flag.value), options.stop_time)
             : absl::OkStatus();
}

absl::Status AddOurFlags(const CtestFlag& flag, CtestOptions& options) {
  const auto& [name, value, place] = flag;
  const auto add = [&](const std::string& ours) {
    options.ours.push_back({ours, flag.place});
  };
  if (name == "-j") {
    const bool is_open = value.empty() || value == "0";
    add(absl::StrCat("--parallel_jobs=",
                     is_open ? absl::StrCat(os::UsableCpus()) : value));
  }
  if (name == "-V" || name == "-VV") add("--parallel_console=live");
  if (name == "--stop-on-failure") add("--gtest_fail_fast");
  if (name == "--schedule-random") add("--gtest_shuffle");
  // CTest takes 0 for no word on the matter.
  if (name == "--timeout" && ParseTimeLimit(value).ok()) {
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

absl::Status ApplyFlag(const CtestFlag& flag, CtestOptions& options) {
  if (absl::Status status = CheckValue(flag); !status.ok()) return status;
  StoreFlag(flag, options);
  if (absl::Status status = StoreNumber(flag, options); !status.ok())
    return BadInput(flag.place, status.message());
  return AddOurFlags(flag, options);
}

}  // namespace

absl::StatusOr<CtestOptions> ReadCtestOptions(
    const std::vector<CtestFlag>& flags) {
  CtestOptions options;
  for (const CtestFlag& flag : flags) {
    if (absl::Status status = ApplyFlag(flag, options); !status.ok())
      return status;
  }
  if (options.has_model && !options.is_dashboard)
    return LeftToCtest("-M without -T test");
  if (options.is_random && options.random_seed) {
    options.ours.push_back(
        {absl::StrCat("--gtest_random_seed=", *options.random_seed),
         "--schedule-random-seed"});
  }
  return options;
}

}  // namespace gtest_parallel::internal
