// The run-wide settings, as flags and variables gave them.

#ifndef GTEST_PARALLEL_MODEL_SETTINGS_H_
#define GTEST_PARALLEL_MODEL_SETTINGS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gtest_parallel/model/equipment.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/rule.h"
#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

enum class Launch : uint8_t { kAuto, kExec, kFork };
enum class KeepTemp : uint8_t { kFailed, kAll, kNone };
enum class CiKind : uint8_t { kAuto, kGithub, kNone };
enum class ConsoleKind : uint8_t { kAuto, kProgress, kGtest, kLive, kEntries };

// A value, and the words that set it: "--parallel_timeout=60s",
// "GTEST_PARALLEL_TIMEOUT=60s". The source is empty for a default.
template <typename T>
struct Sourced {
  T value;
  std::string source;
};

// --parallel_ flags. Limits are as given: timeout_scale is not yet applied.
struct Settings {
  std::optional<int> jobs;         // Absent: the usable CPUs, or 1 under Bazel.
  std::optional<bool> in_process;  // Absent: on under a debugger.
  Sourced<Duration> timeout = {kNever, ""};
  std::optional<Duration> setup_timeout;  // Absent: 5m once `timeout` is set.
  Duration run_timeout = kNever;
  Sourced<double> timeout_scale = {1, ""};
  Sourced<int> reruns = {0, ""};
  Duration rerun_delay{};
  std::string rerun_on;  // A valid RE2, or empty.
  bool fail_on_flaky = false;
  int64_t max_restarts = INT64_MAX;
  uint64_t max_output = kRunawayOutputBytes;
  // From --parallel_rules, --parallel_serial and --parallel_rule, weakest
  // first.
  std::vector<Rule> rules;
  Sourced<Isolation> isolation = {Isolation::kWorker, ""};
  Launch launch = Launch::kAuto;
  std::vector<std::string> launcher;  // Its words.
  ConsoleKind console = ConsoleKind::kAuto;
  // CTest's until-fail: each entry has all its iterations in a row, up to one
  // that fails.
  bool repeats_until_failure = false;
  std::string junit;  // CTest's --output-junit.
  std::string report;
  std::string trace;
  std::string html;
  std::string history;  // A path, "off", or empty for the default.
  CiKind ci = CiKind::kAuto;
  std::string balance;  // A path.
  std::optional<std::vector<Resource>> resources;
  int slowest = 0;
  std::optional<KeepTemp> keep_temp;  // Absent: kFailed, or none under Bazel.
  bool only_failed = false;
  bool only_changed = false;
  std::optional<std::string> build;  // A shell command; empty for CMake's.
  bool watch = false;
  bool is_watched = false;  // This is one of the runs of a watch.
  bool explain = false;
  bool diagnose = false;
  Sourced<std::vector<std::string>> debugger;  // Its words, if there is one.
  std::string replay;                          // "REPORT:TEST".
  bool assume_gtest = false;  // The wrapper's binaries are launcher scripts.

  // Only in a build tree: of all its entries, as filters and rules spell them.
  std::shared_ptr<const std::set<std::string>> entry_names;
  // For rerun commands: those of our flags that can change a verdict, and the
  // words that start gtest_parallel_run again, if that is what runs.
  std::vector<std::string> judging_flags;
  std::vector<std::string> runner;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_SETTINGS_H_
