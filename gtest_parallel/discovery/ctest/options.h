// CTest's command line.

#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_OPTIONS_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_OPTIONS_H_

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/config/flagfile.h"
#include "gtest_parallel/os/environment.h"

namespace gtest_parallel::internal {

// One of CTest's flags, under its shortest name, and what gave it.
struct CtestFlag {
  std::string name;
  std::string value;
  std::string place;  // "--parallel", "CTEST_PARALLEL_LEVEL", "the preset dev".
};

// Reads the flag that starts at words[at], and leaves `at` at its last word.
// Nothing if it is none of CTest's; an error if it is one that we lack.
absl::StatusOr<std::optional<CtestFlag>> TakeCtestFlag(const char* const* words,
                                                       int count, int& at);

std::vector<CtestFlag> CtestFlagsOf(const os::Variables& variables);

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

struct CtestOptions {
  std::string folder;
  std::string preset;
  std::string configuration;
  std::string names;
  std::string excluded_names;
  std::vector<std::string> labels;
  std::vector<std::string> excluded_labels;
  std::string junit_file;
  std::string resource_file;
  bool shows_only = false;
  bool reruns_failed = false;
  bool is_random = false;
  bool has_timeout = false;
  bool repeats_until_failure = false;
  std::string without_tests;     // "error", "ignore" or empty.
  std::vector<PlacedFlag> ours;  // What the other flags come to.
};

// A later flag wins.
absl::StatusOr<CtestOptions> ReadCtestOptions(
    const std::vector<CtestFlag>& flags);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_OPTIONS_H_
