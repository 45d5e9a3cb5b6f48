// How good the schedules are, on a fake clock: a process starts in 5 ms, and a
// message takes 50 us. The workloads are the benchmark's.
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <iostream>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "gtest_parallel/schedule/pool.h"
#include "gtest_parallel/supervise/run.h"
#include "tests/simulation/simulation_testing.h"

namespace gtest_parallel::internal {
namespace {

constexpr Duration kEmpty = 4us;

void AddSuites(World& world, int suites, int size, Duration each) {
  for (int i = 0; i < suites; ++i) {
    world.Add(absl::StrCat("S", world.record.catalog.suites.size()),
              {{Act::kPass, each}}, size);
  }
}

// Log-normal durations that add up to `total`.
void AddUneven(World& world, int suites, int size, Duration total,
               uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<double> shares(static_cast<size_t>(suites * size));
  for (double& share : shares) {
    // Twelve uniform numbers add up to about a normal one.
    double normal = -6;
    for (int i = 0; i < 12; ++i)
      normal += static_cast<double>(random() % 1000) / 1000;
    share = std::exp(1.5 * normal);
  }
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (size_t test = 0; test < shares.size(); ++test) {
    world.Add(
        absl::StrCat("S", test / static_cast<size_t>(size)),
        {{Act::kPass, FromSeconds(ToSeconds(total) * shares[test] / sum)}});
  }
}

void AddCostlySuites(World& world, int suites) {
  AddSuites(world, suites, 200 / suites, 1ms);
  world.In(Phase::kEnvironmentSetUp) = {{Act::kPass, 300ms}};
  for (int suite = 0; suite < suites; ++suite) {
    world.In(Phase::kSuiteSetUp,
             static_cast<SuiteId>(suite)) = {{Act::kPass, 200ms}};
  }
}

// Gives the world the history that an earlier run of it leaves.
void Remember(World& world) {
  const RunRecord record = Simulate(world).record;
  for (const LastResult& last : record.last_results)
    world.plan.hints.durations.push_back(last.elapsed);
  world.plan.hints.suite_overheads = record.suite_overheads;
}

// The run's length over the ideal: the larger of an even share and the longest
// test, plus one start-up.
double OverIdeal(const World& world, const Story& story) {
  Duration total{};
  Duration longest{};
  for (const Body& body : story.bodies) {
    total += body.end - body.start;
    longest = std::max(longest, body.end - body.start);
  }
  EXPECT_EQ(story.record.status, RunStatus::kPassed);
  return ToSeconds(story.record.elapsed) /
         ToSeconds(std::max(total / world.plan.workers, longest) +
                   world.start_up);
}
double OverIdeal(const World& world) { return OverIdeal(world, Play(world)); }

int64_t SetUps(const Story& story) {
  return std::count_if(
      story.record.spans.begin(), story.record.spans.end(),
      [](const PhaseSpan& span) { return span.phase == Phase::kSuiteSetUp; });
}

TEST(Schedule, EmptyTestsTakeFewLeases) {
  World world(2);
  AddSuites(world, 100, 100, kEmpty);
  const Story story = Play(world);
  EXPECT_LE(story.leases, 40U);
  EXPECT_LE(OverIdeal(world, story), 1.1);
}

TEST(Schedule, UnevenTestsNeedNoHistory) {
  for (const int workers : {2, 8}) {
    World world(workers);
    AddUneven(world, 233, 28, 10s, 1);
    EXPECT_LE(OverIdeal(world), 1.02) << workers;
  }
}

TEST(Schedule, SuitesWithCostlySetUpsAreNotSplit) {
  World world(2);
  AddCostlySuites(world, 4);
  for (const bool with_history : {false, true}) {
    if (with_history) Remember(world);
    const Story story = Play(world);
    EXPECT_EQ(SetUps(story), 4);
    // The best is 805 ms; static shards take 1.2 s.
    EXPECT_LE(story.record.elapsed, 810ms);
  }
}

TEST(Schedule, ASuiteIsSplitWhenThatGainsMoreThanItsSetUpCosts) {
  World world(4);
  AddSuites(world, 1, 100, 100ms);
  world.In(Phase::kSuiteSetUp) = {{Act::kPass, 200ms}};
  const Story story = Play(world);
  EXPECT_EQ(SetUps(story), 4);
  EXPECT_LE(OverIdeal(world, story), 1.1);
}

TEST(Schedule, HistoryStartsALongTestFirst) {
  World world(2);
  AddSuites(world, 10, 20, 10ms);
  AddSuites(world, 1, 1, 2s);
  EXPECT_GE(OverIdeal(world), 1.4);
  Remember(world);
  EXPECT_LE(OverIdeal(world), 1.01);
}

TEST(Schedule, HistoryEvensOutAFewLongTests) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    World world(4);
    AddUneven(world, 12, 30, 37s, seed);
    Remember(world);
    EXPECT_LE(OverIdeal(world), 1.02) << seed;
  }
}

TEST(Schedule, HistoryStartsARecentFailureFirst) {
  World world(2);
  AddSuites(world, 10, 20, 10ms);
  world.plan.hints.failed.resize(200);
  world.plan.hints.failed[157] = true;
  EXPECT_EQ(Play(world).bodies.front().test, 157U);
}

TEST(Schedule, LongTestsAreTakenBackFromABusyWorker) {
  for (const bool same_suite : {false, true}) {
    World world(2);
    AddSuites(world, 50, 100, kEmpty);
    world.Add(same_suite ? "S49" : "Long", {{Act::kPass, 500ms}}, 8);
    EXPECT_LE(OverIdeal(world), 1.02) << same_suite;
  }
}

TEST(Schedule, ManyWorkersAreKeptBusyToTheEnd) {
  World world(256);
  AddSuites(world, 160, 160, 100ms);
  EXPECT_LE(OverIdeal(world, Simulate(world)), 1.03);
}

class CountingPool final : public Pool {
 public:
  std::string NewUuid(BinaryId /*binary*/) override {
    return absl::StrCat(starts);
  }
  void Start(const StartRequest& /*request*/) override { ++starts; }
  void Give(ProcessId /*process*/, const Lease& /*lease*/) override {}
  void Dismiss(ProcessId /*process*/) override {}
  size_t TakeBack(ProcessId /*process*/, size_t keep) override { return keep; }
  void Stop(ProcessId /*process*/, Force /*force*/) override {}
  void Release(ProcessId /*process*/) override {}

  int starts = 0;
};

TEST(Schedule, WorkersAreHeardWhileOthersAreStillToBeStarted) {
  World world(64);
  AddSuites(world, 64, 10, 100ms);
  CountingPool pool;
  Reporter reporter;
  internal::Run run(world.record, world.plan, pool, reporter);
  EXPECT_EQ(run.Advance({}), 0s);
  EXPECT_EQ(pool.starts, 4);
  for (int turn = 1; turn < 16; ++turn) run.Advance({});
  EXPECT_EQ(pool.starts, 64);
}

TEST(Schedule, OneSelectedTestStartsOneWorker) {
  World world(16);
  AddSuites(world, 1, 50, 1s);
  for (TestId test = 1; test < 50; ++test)
    world.record.catalog.tests[test].selection = Selection::kExcluded;
  const Story story = Play(world);
  EXPECT_EQ(story.lives.size(), 1U);
  EXPECT_LE(story.record.elapsed, 1s + world.start_up + 1ms);
}

TEST(Schedule, AFewLongTestsOfOneSuiteAllStartAtOnce) {
  for (const Main driver : {Main::kLasting, Main::kUnlinked}) {
    World world(8, driver);
    AddSuites(world, 1, 8, 1s);
    EXPECT_LE(OverIdeal(world), 1.01);
  }
}

TEST(Schedule, OneWorkerKeepsTheStockOrderWhateverTheHistory) {
  World world(1);
  AddUneven(world, 5, 5, 1s, 1);
  Remember(world);
  const std::vector<Body> bodies = Play(world).bodies;
  ASSERT_EQ(bodies.size(), 25U);
  for (TestId test = 0; test < 25; ++test) EXPECT_EQ(bodies[test].test, test);
}

TEST(Batches, EmptyTestsTakeFewProcesses) {
  World world(2, Main::kUnlinked);
  AddSuites(world, 100, 100, kEmpty);
  const Story story = Play(world);
  EXPECT_LE(story.lives.size(), 8U);
}

TEST(Batches, ACostlyStartIsPaidFewTimes) {
  World world(2, Main::kUnlinked);
  AddCostlySuites(world, 4);
  const Story story = Play(world);
  EXPECT_LE(story.lives.size(), 4U);
  // One process would take 1.3 s.
  EXPECT_LE(story.record.elapsed, 1150ms);
}

TEST(Batches, ShrinkSoThatUnevenTestsEndTogether) {
  for (uint64_t seed = 0; seed < 2; ++seed) {
    World world(2, Main::kUnlinked);
    world.start_up = 20ms;
    AddUneven(world, 233, 28, 10s, seed);
    EXPECT_LE(OverIdeal(world), 1.08) << seed;
  }
}

TEST(Batches, TheLastAreDealtOutSoThatASlowSuiteIsShared) {
  World world(2, Main::kUnlinked);
  AddSuites(world, 50, 100, kEmpty);
  AddSuites(world, 1, 8, 500ms);
  EXPECT_LE(OverIdeal(world), 1.05);
}

TEST(Batches, SlowNeighboursInOneSuiteAreShared) {
  for (int before = 0; before <= 2000; before += 125) {
    World world(2, Main::kUnlinked);
    world.Add("S", {{Act::kPass, kEmpty}}, before);
    world.Add("S", {{Act::kPass, 500ms}}, 8);
    world.Add("S", {{Act::kPass, kEmpty}}, 2000 - before);
    EXPECT_LE(OverIdeal(world), 1.25) << before;
  }
}

TEST(Batches, ASlowStartIsPaidOnceForQuickTests) {
  for (const Main driver : {Main::kLasting, Main::kUnlinked}) {
    World world(2, driver);
    world.listing_time = 300ms;
    for (int binary = 0; binary < 12; ++binary) {
      if (binary > 0) world.AddBinary(driver);
      world.binary().load_time = 300ms;
      AddSuites(world, 2, 10, kEmpty);
    }
    EXPECT_EQ(Play(world).lives.size(), 12U);
  }
}

TEST(Schedule, SlowTestsGetASecondProcessAfterASlowStart) {
  World world(2);
  world.binary().load_time = 300ms;
  AddSuites(world, 2, 10, 1s);
  EXPECT_LE(OverIdeal(world), 1.12);
}

TEST(Batches, HistoryStartsALongTestFirst) {
  World world(2, Main::kUnlinked);
  AddSuites(world, 10, 20, 10ms);
  AddSuites(world, 1, 1, 2s);
  Remember(world);
  EXPECT_LE(OverIdeal(world), 1.05);
}

TEST(Batches, TestsRememberedAsNoTimeAreStillShared) {
  World world(2, Main::kUnlinked);
  AddSuites(world, 2, 10, 10ms);
  AddSuites(world, 40, 100, 900us);
  Remember(world);
  for (auto& duration : world.plan.hints.durations)
    duration = std::chrono::floor<std::chrono::milliseconds>(duration.value());
  EXPECT_LE(OverIdeal(world), 1.15);
}

// Prints the core's share of the processor time, which includes the calls that
// it makes on the simulated pool. Build it optimised, and run it by itself.
TEST(Scale, DISABLED_AThousandWorkersRunAMillionTests) {
  std::vector<double> costs;
  for (const int suites : {1000, 10000}) {
    World world(1000);
    AddUneven(world, suites, 100, suites * 100 * 10ms, 1);
    rusage before{};
    getrusage(RUSAGE_SELF, &before);
    const std::clock_t began = std::clock();
    const Story story = Simulate(world);
    const double seconds = story.core_share *
                           static_cast<double>(std::clock() - began) /
                           CLOCKS_PER_SEC;
    rusage after{};
    getrusage(RUSAGE_SELF, &after);
    const auto tests = static_cast<double>(story.bodies.size());
    // Linux counts in KiB. The simulation's own account is in it too.
    const double bytes =
        1024 * static_cast<double>(after.ru_maxrss - before.ru_maxrss) / tests;
    std::cout << story.bodies.size() << " tests, " << story.events
              << " events, " << story.leases << " leases: " << seconds
              << " s in the core, "
              << 1e6 * seconds / static_cast<double>(story.events)
              << " us an event, at most " << bytes << " bytes a test, "
              << OverIdeal(world, story) << " times the ideal\n";
    EXPECT_EQ(story.record.counts[Verdict::kPassed],
              story.record.catalog.tests.size());
    EXPECT_LT(bytes, 1000);
    costs.push_back(seconds / tests);
  }
  EXPECT_LT(costs[1], 2 * costs[0]);
}

}  // namespace
}  // namespace gtest_parallel::internal
