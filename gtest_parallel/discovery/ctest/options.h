// What CTest's flags ask for.

#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_OPTIONS_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_OPTIONS_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "gtest_parallel/config/flagfile.h"
#include "gtest_parallel/discovery/ctest/flags.h"

namespace gtest_parallel::internal {

// Under CTest these variables are for the entries, and select or repeat nothing
// in the run as a whole. Each has the flag that undoes it for our own part.
inline constexpr std::array<std::pair<const char*, const char*>, 7>
    kVariablesForEntries = {{
        {"GTEST_FILTER", "--gtest_filter=*"},
        {"TESTBRIDGE_TEST_ONLY", "--gtest_filter=*"},
        {"GTEST_REPEAT", "--gtest_repeat=1"},
        {"GTEST_SHUFFLE", "--gtest_shuffle=0"},
        {"GTEST_FAIL_FAST", "--gtest_fail_fast=0"},
        {"TESTBRIDGE_TEST_RUNNER_FAIL_FAST", "--gtest_fail_fast=0"},
        {"GTEST_ALSO_RUN_DISABLED_TESTS", "--gtest_also_run_disabled_tests=0"},
    }};

// What is printed in place of a run.
enum class Shown : uint8_t { kNothing, kEntries, kJson, kLabels, kPresets };

struct CtestOptions {
  std::string folder;
  std::string preset;
  std::string presets_file;
  std::string configuration;
  // In place of the values in DartConfiguration.tcl.
  std::map<std::string, std::string> overwritten;

  std::string names;
  std::string excluded_names;
  std::vector<std::string> labels;
  std::vector<std::string> excluded_labels;
  std::string numbers;  // -I.
  bool is_union = false;
  std::string names_file;
  std::string excluded_names_file;
  // The fixtures whose entries are not added: -FA, -FS and -FC.
  std::string without_fixtures;
  std::string without_set_ups;
  std::string without_clean_ups;
  bool reruns_failed = false;
  bool resumes = false;       // -F.
  std::string without_tests;  // "error", "ignore" or empty.

  std::vector<std::string> arguments;  // A preset's, for each entry.
  std::string resource_file;
  std::optional<int> test_load;
  std::optional<absl::Time> stop_time;
  std::optional<int> random_seed;
  bool is_random = false;
  bool has_timeout = false;
  bool repeats_until_failure = false;
  bool is_interactive = true;

  Shown shown = Shown::kNothing;
  bool is_quiet = false;
  bool is_verbose = false;
  bool shows_failed_output = false;
  bool sums_up_labels = true;
  std::optional<int> name_width;
  std::string log_file;
  std::string junit_file;

  // The test step of a dashboard, which writes Test.xml.
  bool is_dashboard = false;
  bool has_model = false;
  std::string group;
  std::optional<int> passed_output_bytes;
  std::optional<int> failed_output_bytes;
  std::string truncation;  // "tail", "middle", "head" or empty.

  std::vector<PlacedFlag> ours;  // What the other flags come to.
};

// A later flag wins.
absl::StatusOr<CtestOptions> ReadCtestOptions(
    const std::vector<CtestFlag>& flags);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_OPTIONS_H_
