#ifndef GTEST_PARALLEL_DISCOVERY_TARGET_H_
#define GTEST_PARALLEL_DISCOVERY_TARGET_H_

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/entry.h"
#include "gtest_parallel/model/policy.h"
#include "gtest_parallel/model/rule.h"
#include "gtest_parallel/os/log_file.h"
#include "gtest_parallel/os/process.h"

namespace gtest_parallel::internal {

class Driver;
class Standby;

// What a listing has found in a program.
struct Listed {
  Catalog catalog;
  std::string default_filter = "*";  // What its main selects by itself.
  bool runs_disabled = false;        // Its main has switched that on.
};

// What is learnt of how a program's processes start. Targets share one if their
// entries may be forks of the same start-up.
struct Starts {
  // Of entries that run by their own commands.
  size_t entries = 0;
  size_t entries_left = 0;
  size_t afresh = 0;  // Processes.
  bool takes_library = false;

  bool forks_workers = true;  // Our main's template has not refused.
  bool has_forked = false;
  bool is_kept = false;  // The process that listed it is to run it.
  // Completes "it starts afresh, since". The first that is found stays.
  std::string obstacle;
  Duration time_to_main{};  // If that was measured when it was.

  void NoteObstacle(const std::string& why, Duration time) {
    if (!obstacle.empty()) return;
    obstacle = why;
    time_to_main = time;
  }
};

inline constexpr const char* kNeedsGlibc = "forks need Linux and glibc";

// A program whose tests are to be run, and all that is particular to it.
struct Target {
  std::string name;                   // Of its binary.
  std::vector<std::string> launcher;  // From its program's whole path.
  std::string program;                // The file to start.
  std::string path;                   // Its argv[0].
  std::vector<std::string> arguments;
  // These come before the arguments, if it is a GoogleTest binary.
  std::vector<std::string> gtest_flags;
  // Its main refuses to find a flag where its first argument should be.
  bool takes_flags_last = false;
  std::string folder;              // Empty for this process's.
  os::Variables variables;         // Besides the run's.
  std::set<std::string> withheld;  // Variables that it does not get.
  std::vector<Rule> rules;         // Weaker than those of the command line.
  // If set, the file must still have this os::FileIdentity.
  std::optional<std::string> identity;
  // Reading a large file takes time, so it waits until this is asked.
  bool LinksGoogleTest() const;
  mutable std::optional<bool> links_googletest = false;

  BinaryPolicy policy;
  int own_cpus = 0;  // If not 0, each of its processes keeps to so many.
  bool has_own_temp = true;  // Each of our processes gets a TEST_TMPDIR.
  bool needs_listing = true;
  bool is_spread = true;     // Its tests may run in workers.
  bool may_stand_by = true;  // The process that lists it may go on to run it.
  // If set, it makes the binary's catalog of what a listing has found, if there
  // was one. A listing that fails is then no error.
  std::function<Catalog(const Target&, std::optional<Listed>)> arrange;

  // For an entry's own command: whether to hear GoogleTest's tests in it, and
  // the flags that the user has asked us to add.
  bool hears_tests = false;
  std::vector<std::string> entry_flags;
  // False in a diagnosis, whose trials must not replace the run's own.
  bool writes_entry_reports = true;
  std::shared_ptr<const os::Descriptor>
      entry_library;  // To preload, if it can.
  // For an entry whose program one of so many earlier entries may have built.
  using CommandFinder =
      std::function<std::vector<std::string>(const Entry&, uint64_t ended)>;
  CommandFinder find_command;

  std::shared_ptr<Driver> driver;  // Once it has been listed.
  // What a stock binary's processes are to preload, so as to write stacks.
  std::shared_ptr<const os::Descriptor> library;
  std::shared_ptr<Starts> starts = std::make_shared<Starts>();
  std::weak_ptr<Standby> standby;  // The process that was started to list it.
  os::Observing observing;         // For all its processes but entries' own.
  // Each process of its spread tests has a footprint of its own.
  bool records_each_test = false;
  os::Variables coverage_variables;  // They differ from run to run.

  // A path as its processes take it, from the root.
  std::string PathOf(const std::string& relative) const;
  // Without `gtest_flags`. Its variables are `base`, and then the target's.
  os::Command Command(os::Variables base) const;
  // Call this once all flags have been put before the arguments.
  void PlaceFlags(os::Command& command) const;
};

// The error names a program that cannot run.
absl::StatusOr<Target> TargetAt(const std::string& path);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_TARGET_H_
