// All that is known of a run. Every report is a function of it.

#ifndef GTEST_PARALLEL_MODEL_RECORD_H_
#define GTEST_PARALLEL_MODEL_RECORD_H_

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/model/result.h"
#include "gtest_parallel/model/settings.h"
#include "gtest_parallel/model/time.h"
#include "gtest_parallel/model/verdict.h"

namespace gtest_parallel::internal {

// One process of a worker, with its hooks.
struct ProcessRecord {
  int worker = 0;
  BinaryId binary = 0;
  std::string uuid;
  Duration start{};
  Duration end{};
  std::string temp_folder = {};  // If it outlives the run.
  // In a merged run, where each shard had its gw0: into RunRecord::lanes.
  std::optional<int> lane = {};
};

// A stretch of a process's life outside tests. kBetweenTests is not recorded.
struct PhaseSpan {
  ProcessId process = 0;
  Phase phase = Phase::kCollection;
  std::optional<SuiteId> suite;
  Duration start{};
  Duration end{};
};

// Something that went wrong outside any test.
struct RunError {
  enum class Kind : uint8_t {
    kWorkerError,  // Breaks the run.
    kFailure,      // An assertion outside any test: fails the run.
  };

  Kind kind = Kind::kWorkerError;
  std::string worker;  // "gw1"; empty if it is no worker's.
  std::string binary;  // Binary::name; empty if it is no binary's.
  // A PhaseName, or "protocol", "restart budget", "report", "merge".
  std::string phase;
  std::optional<SuiteId> suite;  // For the two suite phases.
  std::optional<ProcessId> process;
  std::string message;       // What happened and what to do next.
  std::optional<Part> part;  // The assertion, for kFailure.
  std::string output;        // What the phase printed, with any stack.
  std::vector<std::string> sanitizer_reports;
  std::vector<Stack> stacks;
  // The same error in several processes is recorded once, for the first.
  uint64_t occurrences = 1;
  std::optional<Diagnosis> diagnosis;
};

RunError FailureInCollection(const std::string& binary, std::string message);

// The last word on a test, kept even where its TestResult is not.
struct LastResult {
  std::optional<Verdict> verdict;   // A failing one, if any iteration had one.
  std::optional<Duration> elapsed;  // Of its last attempt.
  bool was_blocked = false;         // By a fixture's set-up.

  // It passed, but another test hid the checks at its process's exit.
  bool exit_is_unchecked = false;
};

// What an entry that ran by its own command spent its time on.
struct EntryTime {
  TestId entry = 0;
  Duration whole{};
  std::optional<Duration> in_tests;  // If its tests were heard.
  Duration longest_test{};
};

struct RunRecord {
  Catalog catalog;
  // A catalog that was read from reports lacks the tests that did not run. Only
  // then are these set: its whole hash, and each test's place in its binary.
  std::string collection_hash;
  std::vector<int64_t> positions;
  size_t unlisted = 0;  // So many of its binaries are yet to be listed.
  // Whether more tests may be heard inside its entries.
  bool hears_entries = false;
  bool KnowsAllTests() const { return unlisted == 0 && !hears_entries; }
  Settings
      settings;  // Here, every layer can read a flag. No report keeps them.
  std::string run_id;
  std::chrono::system_clock::time_point started;
  Duration elapsed{};
  Shard shard;
  // Under --parallel_balance: of its file, and of which shard has which test.
  std::string balance_hash;
  std::string split_hash;
  // How many tests all shards have between them, unless GoogleTest's sharding
  // of each binary has split them.
  std::optional<uint64_t> tests_in_all_shards;
  std::string bazel_target;
  // A test that the catalog lacks may exist all the same.
  bool is_partial = false;
  std::string filter = "*";
  bool also_run_disabled = false;
  bool shuffled = false;
  int seed = 0;
  int64_t repeat = 1;  // Negative: until interrupted.
  bool fail_on_flaky = false;
  int workers = 1;  // How many could run at once.

  RunStatus status = RunStatus::kBroken;
  std::string interrupted_by;  // "SIGINT".
  // Some process's main has said, by kExitSkipped, that it skipped its tests.
  bool says_skipped = false;
  // The binaries or entries that --parallel_only_changed has left out.
  std::vector<std::string> left_out;
  // The tests of those, and the spread tests that it has left out.
  uint64_t tests_left_out = 0;
  // The files and functions for whose changes tests ran.
  std::vector<std::string> changed;
  // What ran for another reason, under the words that complete "it ran, since".
  std::map<std::string, std::vector<std::string>> why_run;
  bool HasLeftOut() const { return tests_left_out > 0 || !left_out.empty(); }
  std::string kept_folder;  // It holds the temporary folders that are kept.
  std::vector<EntryTime> entry_times;  // Of the first iteration.
  std::vector<std::string> hints;      // How the run could have been faster.
  // The paths of the programs whose entries fail only when they are forked.
  std::set<std::string> not_forked;

  Counts counts;
  // Once the run has ended, ordered by iteration and test. Plain passes are
  // left out when no report or diagnosis needs them, and an endless run stops
  // at kMaxEndlessResults; `counts` covers all.
  std::vector<TestResult> results;
  std::vector<LastResult> last_results;  // By TestId.
  // By SuiteId: how long set-up and tear-down took, where they ran.
  std::vector<std::optional<Duration>> suite_overheads;
  std::vector<RunError> errors;
  std::vector<std::string> warnings;
  std::vector<ProcessRecord> processes;
  std::vector<std::string> lanes;  // "shard 2 gw0".
  std::vector<PhaseSpan> spans;    // Only where plain passes are kept.
  Properties properties;           // Recorded outside any suite.
  std::map<SuiteId, Properties> suite_properties;
};

// The status that the counts and errors amount to. Counts that do not
// reconcile break the run.
RunStatus Judge(const RunRecord& record);

// Once the run has ended: renumbers suites and tests in the order of their
// binaries, and sorts the results. So reports do not depend on timing.
void SortByBinary(RunRecord& record);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_RECORD_H_
