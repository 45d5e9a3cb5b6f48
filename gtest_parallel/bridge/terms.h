// The plain values that both halves know. See interface.h.

#ifndef GTEST_PARALLEL_BRIDGE_TERMS_H_
#define GTEST_PARALLEL_BRIDGE_TERMS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace gtest_parallel::internal {

using SuiteId = uint32_t;
using TestId = uint32_t;

enum class Selection : uint8_t {
  kSelected,
  kDisabled,  // Matches the filter and belongs to this shard, but is DISABLED_.
  kExcluded,  // Filtered out, or another shard's.
};

// Whose a property or an assertion is.
enum class Owner : uint8_t { kTest, kSuite, kRun };

// How one attempt, or one subtest, ended.
enum class Outcome : uint8_t {
  kPassed,
  kSkipped,
  kFailed,
  kCrashed,
  kTimedOut,
  kCancelled
};

// What a worker is doing while no test runs.
enum class Phase : uint8_t {
  kProvisionHook,
  kCollection,  // From exec to the verified list of tests.
  kEnvironmentSetUp,
  kSuiteSetUp,
  kBetweenTests,
  kSuiteTearDown,
  kEnvironmentTearDown,
  kExit,  // The rest of main, static destructors, leak checks.
  kDownHook,
};

class Standby;

// How an entry's own process is to start.
enum class StartBy : uint8_t {
  kExec,
  kForkIfItPays,
  kFork,  // Of the lease's `parent`, or without one of a new template.
};

// A worker's share of the tests, to run in this order.
struct Lease {
  std::vector<TestId> tests;
  int64_t iteration = 0;
  uint32_t attempt = 1;
  // Tear the suite down before asking for more: a lock ends with the lease.
  bool leave_suite = false;
  // For a batch: any failure ends the run, so GoogleTest is to skip the rest.
  bool fail_fast = false;
  // For a batch: it is a `together` group, which is never shuffled.
  bool in_order = false;
  // For an entry's own command: if set, it replaces the entry's filter.
  std::string filter = {};
  StartBy start = StartBy::kExec;
  std::shared_ptr<Standby> parent = nullptr;
};

// What a provision hook returned.
using WorkerInputs = std::map<std::string, std::string>;

struct Shard {
  int index = 0;
  int total = 1;
};

// The GoogleTest flags that the coordinator carries out itself.
struct GoogleTestFlags {
  std::string filter = "*";
  bool also_run_disabled = false;
  bool list_tests = false;
  int64_t repeat = 1;
  bool recreate_environments = false;
  bool shuffle = false;
  int seed = 0;  // As GoogleTest normalises it: 1 to 99999.
  bool fail_fast = false;
  bool break_on_failure = false;
  bool brief = false;
  bool print_time = true;
  std::string color = "auto";
  bool color_was_passed = false;
  std::string output_format;  // "xml", "json" or empty.
  std::string output_path;    // Absolute.
  std::string stream_result_to;
  Shard shard;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_BRIDGE_TERMS_H_
