#ifndef GTEST_PARALLEL_COORDINATOR_JOB_H_
#define GTEST_PARALLEL_COORDINATOR_JOB_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "gtest_parallel/coordinator/outputs.h"
#include "gtest_parallel/discovery/target.h"
#include "gtest_parallel/drivers/run_clock.h"
#include "gtest_parallel/history/format.h"
#include "gtest_parallel/model/reporter.h"
#include "gtest_parallel/os/machine.h"

namespace gtest_parallel::internal {

class Unchanged;

// The file of --parallel_balance.
struct Balance {
  BinaryHistories times;
  std::string hash;
};

// What the linked main or the wrapper hands to the coordinator. The catalog has
// a binary for each target, and the tests of those that have been listed.
struct Job {
  Settings settings;
  GoogleTestFlags flags;
  Outputs outputs;
  std::string run_id = os::NewUuid();
  RunClock clock;                     // From before the tests were collected.
  std::vector<std::string> launcher;  // From its program's path.
  os::Variables variables;            // As this process has them.
  Catalog catalog;
  std::vector<Target> targets;   // By BinaryId.
  std::vector<RunError> errors;  // What went wrong in collection.
  // Whether to exit with kExitSkipped where the binaries' mains did.
  bool passes_skip_status = false;
  // The build tree, whose targets have one history between them; or empty.
  std::string folder;
  bool is_narrowed = false;  // Some tests are in none of the targets.
  // Set if the shards are not GoogleTest's.
  std::optional<uint64_t> tests_in_all_shards;
  std::shared_ptr<Driver> entry_driver;  // Runs an entry's own command.
  std::shared_ptr<const os::Descriptor> entry_library;  // To preload, or null.
  // If set, it says how the run could have been faster.
  std::function<std::string(const RunRecord&)> advise;
  // If not 0, no process starts that would take the machine's load above it.
  int load_limit = 0;
  bool has_console = true;
  std::vector<std::shared_ptr<Reporter>> reporters;  // Besides the console.
  std::shared_ptr<Unchanged> unchanged;              // May be null.
  std::optional<Balance> balance;                    // Only in a shard.

  // What collection is to select. A balanced shard is taken from the whole.
  Shard ShardToCollect() const { return balance ? Shard() : flags.shard; }
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_JOB_H_
