// The input of a simulated run: what is to be run, how each test and phase
// behaves, what things cost, and what goes wrong.

#ifndef GTEST_PARALLEL_TESTS_SIMULATION_WORLD_TESTING_H_
#define GTEST_PARALLEL_TESTS_SIMULATION_WORLD_TESTING_H_

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gtest_parallel/model/record.h"
#include "gtest_parallel/schedule/plan.h"

namespace gtest_parallel::internal {

using std::chrono_literals::operator""us;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

enum class Act : uint8_t {
  kPass,
  kSkip,
  kFail,
  kCrash,
  kExit,   // exit(0).
  kThrow,  // From a listener: the run unwinds, and main returns 1.
  kHang,
  kHangDeaf,  // It ignores SIGTERM too.
  kFlood,     // It prints without end.
};

// A test's body or a phase takes its time, and then acts.
struct Deed {
  Act act = Act::kPass;
  Duration takes{};
};

inline constexpr Deed kPasses = {Act::kPass, 10ms};

// What happens the first time, the second, and so on. The last deed repeats.
using Script = std::vector<Deed>;

// What can strike a process between any two of its steps.
enum class Fault : uint8_t {
  kKilled,
  kKilledSoon,  // Wherever it is by then: in a test, or idle.
  kQuits,
  kFreezes,
  kGoesDeaf,  // To SIGTERM.
  // Its next message.
  kLate,
  kMissing,
  kDuplicate,
  kGarbled,
  // The next process to be started.
  kCannotExec,
  kOutOfResources,
  // The coordinator.
  kSigint,
  kSigterm,
  kSuspended,
};
inline constexpr int kFaultKinds = static_cast<int>(Fault::kSuspended) + 1;

enum class Main : uint8_t { kLasting, kBatch, kUnlinked, kOpaque };

inline Abilities AbilitiesOf(Main main) {
  return std::vector{kLinked, kLinkedBatch, kStock,
                     kCommand}[static_cast<size_t>(main)];
}

inline Main MainOf(const Binary& binary) {
  if (!binary.abilities.is_batch) return Main::kLasting;
  if (binary.abilities.shows_stacks) return Main::kBatch;
  return binary.abilities.takes_filter ? Main::kUnlinked : Main::kOpaque;
}

struct World {
  explicit World(int workers = 1, Main driver = Main::kLasting) {
    plan.workers = workers;
    AddBinary(driver);
  }

  // The last one, to which tests are added.
  Binary& binary() { return record.catalog.binaries.back(); }
  void AddBinary(Main driver = Main::kLasting) {
    record.catalog.binaries.emplace_back().abilities = AbilitiesOf(driver);
    binary().name = "binary" + std::to_string(record.catalog.binaries.size());
  }
  // The policy of the tests that have none of their own.
  Policy& policy() { return plan.policies.distinct[0]; }

  // Adds `count` tests to the suite, which is the last one or a new one.
  // Returns the first.
  TestId Add(const std::string& suite, const Script& script, int count = 1) {
    Catalog& catalog = record.catalog;
    if (catalog.suites.empty() || catalog.suites.back().name != suite ||
        catalog.suites.back().binary + 1 != catalog.binaries.size()) {
      catalog.AddSuite(suite, std::nullopt);
    }
    const auto first = static_cast<TestId>(catalog.tests.size());
    for (int i = 0; i < count; ++i) {
      catalog.AddTest("T" + std::to_string(catalog.tests.size()), "a.cc", 1);
    }
    scripts.push_back(script);
    script_of.resize(catalog.tests.size(),
                     static_cast<uint32_t>(scripts.size() - 1));
    plan.policies.by_test.resize(catalog.tests.size());
    return first;
  }

  // Gives `count` tests a policy of their own, for the caller to change.
  Policy& Rule(TestId first, int count = 1) {
    std::vector<Policy>& distinct = plan.policies.distinct;
    std::fill_n(plan.policies.by_test.begin() + first, count,
                static_cast<uint32_t>(distinct.size()));
    return distinct.emplace_back(Policy(policy()));
  }

  // `owner` is a suite for the two suite phases, and else a binary.
  Script& In(Phase phase, uint32_t owner = 0) { return phases[{phase, owner}]; }

  // The tests that the entry's own command runs, in their order.
  std::vector<TestId> Inside(TestId entry) const;
  // What a run learns by listing the binary.
  Catalog ListingOf(BinaryId binary) const;

  RunRecord record;
  Plan plan;
  std::vector<Script> scripts;
  std::vector<uint32_t> script_of;  // By TestId.
  std::map<std::pair<Phase, uint32_t>, Script> phases;
  // Workers other than gw0 give these suites' parameters to other names.
  std::vector<SuiteId> shifted_suites;

  // The tests inside their entries are not listed, and only heard.
  std::set<BinaryId> unlisted_inside;

  Duration start_up = 5ms;
  // If set, all binaries but the first are listed during the run, each in so
  // long. In a graph, those are the ones that wait, and some others.
  std::optional<Duration> listing_time;
  Duration latency = 50us;  // Of a message or signal.
  Duration lateness = 300ms;
  // How long the coordinator takes to act, while more events gather.
  Duration sloth{};
  int most_processes = INT_MAX;  // That the machine has room for at once.
  // By step, counted over all processes.
  std::map<uint64_t, Fault> faults;
  Duration sigint_at = kNever;
};

// A small world of random suites, rules and faults.
World GenerateWorld(uint64_t seed);
// The same as a build tree, with edges or turns, and entries.
World GenerateGraph(uint64_t seed);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_TESTS_SIMULATION_WORLD_TESTING_H_
