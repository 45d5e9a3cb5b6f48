// Runs the core against simulated processes on a fake clock. The processes keep
// their own account of what happened, against which the run's record is
// checked.

#ifndef GTEST_PARALLEL_TESTS_SIMULATION_SIMULATION_TESTING_H_
#define GTEST_PARALLEL_TESTS_SIMULATION_SIMULATION_TESTING_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gtest_parallel/schedule/pool.h"
#include "tests/simulation/world_testing.h"

namespace gtest_parallel::internal {

// One run of a test's body. Times here are on the active clock.
struct Body {
  TestId test = 0;
  uint32_t life = 0;  // An index into Story::lives.
  int64_t iteration = 0;
  Duration start{};
  Duration end{};
  std::optional<Outcome> outcome;  // Absent if its process ended first.
  // Word of its start came only after the core had begun to stop its process.
  bool unheeded = false;
  // GoogleTest's fail-fast passed over it: it was only announced, as a skip.
  bool passed_over = false;
  // The core has had this run for exit checks or as a lead-in, not as an
  // attempt.
  bool uncounted = false;
};

struct LifeStory {
  StartRequest request;
  // From the core's request until it lets go of the last stage.
  Duration requested{};
  Duration released = kNever;
  int64_t iteration = 0;  // The last that had begun.
  std::optional<TestId> first_leased;
  // Of an entry's own command: it died or failed outside its inner tests.
  bool is_red_outside = false;
  Duration start = kNever;  // Of its worker process.
  Duration end{};
  Duration stopped = kNever;  // When the core first asked for that.
  std::vector<std::pair<Force, Duration>> forces;
  // When the core could first know of a failure, death or hang outside a test.
  Duration trouble_known = kNever;
  bool killed_by_core = false;
  std::optional<int> exit_code;  // If it went through its exit.
  bool provisioned = false;  // The hook returned; without one, a worker began.
  int clean_ups = 0;         // Starts of the worker-down hook.
  int releases = 0;
  bool corrupted = false;  // A message was missing, duplicate or garbled.
};

// It has the world's ids, in whatever order the run has learnt of the tests.
struct Story {
  // Of the first iteration.
  const TestResult& ResultOf(TestId test) const;
  std::vector<Body> BodiesOf(TestId test) const;
  int WorkerOf(const Body& body) const {
    return lives[body.life].request.worker;
  }
  // "2 passed + 1 crashed: failed".
  std::string Tally() const;
  // "phase: message", for each error.
  std::vector<std::string> Errors() const;

  RunRecord record;
  std::vector<Body> bodies;  // In the order of their starts.
  std::deque<LifeStory> lives;
  std::vector<std::pair<Duration, std::string>> notices;
  // By the name of a binary: when its processes first had an error.
  std::map<std::string, int64_t> error_iterations;
  // When the core asked for the listing of each binary that was to run.
  std::vector<std::pair<BinaryId, Duration>> listings;
  // Ways in which the core broke its contract with the pool or the reporter.
  std::vector<std::string> breaches;
  int faults = 0;  // That struck.
  uint64_t steps = 0;
  uint64_t events = 0;
  uint64_t leases = 0;
  uint64_t rounds = 0;    // Calls of Run::Advance.
  double core_share = 0;  // Of the real time that the simulation took.
  std::string log;
};

Story Simulate(const World& world, bool with_log = false);

// Each way in which the story breaks an invariant.
std::vector<std::string> Breaches(const World& world, const Story& story);

// Simulates, and fails the calling test with a log if an invariant is broken.
Story Play(const World& world);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_TESTS_SIMULATION_SIMULATION_TESTING_H_
