// Timeouts, reruns and cancellation. Play checks the invariants of each run
// too.
#include <chrono>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/simulation/simulation_testing.h"

namespace gtest_parallel::internal {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using testing::Pair;

const Deed kFails = {Act::kFail, 10ms};

World WithTimeoutAndReruns() {
  World world;
  world.policy().timeout = 3s;
  world.policy().reruns = 2;
  world.record.settings.rerun_delay = 4s;
  return world;
}

TEST(Reruns, DelaysAreOutsideTheTimerAndOtherTestsRunDuringThem) {
  World world = WithTimeoutAndReruns();
  const TestId test = world.Add("A", {{Act::kFail, 2s}});
  const TestId other = world.Add("B", {{Act::kPass, 1s}}, 3);
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "3 passed + 1 failed: failed");
  ASSERT_EQ(story.ResultOf(test).attempts.size(), 3U);
  for (const Attempt& attempt : story.ResultOf(test).attempts)
    EXPECT_EQ(attempt.outcome, Outcome::kFailed);
  EXPECT_LT(story.BodiesOf(other + 2).at(0).end,
            story.BodiesOf(test).at(1).start);
  EXPECT_LT(story.record.elapsed, 3 * 2s + 2 * 4s + 100ms);
}

TEST(Reruns, AHangIsTimedOutEachTimeAndDoesNotBreakTheRun) {
  for (const Act hang : {Act::kHang, Act::kHangDeaf}) {
    World world = WithTimeoutAndReruns();
    const TestId test = world.Add("A", {{hang}});
    const Story story = Play(world);
    EXPECT_EQ(story.Tally(), "1 timed_out: failed");
    ASSERT_EQ(story.ResultOf(test).attempts.size(), 3U);
    for (const Attempt& attempt : story.ResultOf(test).attempts) {
      EXPECT_EQ(attempt.elapsed, 3s + world.latency);
      EXPECT_EQ(attempt.exit.signal,
                hang == Act::kHang ? "SIGTERM" : "SIGKILL");
    }
  }
}

TEST(Reruns, APassMakesTheTestFlaky) {
  for (const Act act : {Act::kFail, Act::kCrash, Act::kHang}) {
    World world = WithTimeoutAndReruns();
    world.Add("A", {{act}, kPasses});
    const Story story = Play(world);
    EXPECT_EQ(story.Tally(), "1 flaky: passed");
    EXPECT_EQ(story.lives.back().request.attempt, 2U);
    EXPECT_EQ(story.record.counts.reruns, 1U);
    world.record.fail_on_flaky = true;
    EXPECT_EQ(Play(world).Tally(), "1 flaky: failed");
  }
}

TEST(Reruns, ASkipExcusesNothing) {
  World world = WithTimeoutAndReruns();
  world.Add("A", {kFails, {Act::kSkip}});
  EXPECT_EQ(Play(world).Tally(), "1 failed: failed");
}

TEST(Reruns, AreOnlyForFailuresThatMatchRerunOn) {
  World world = WithTimeoutAndReruns();
  world.Add("A", {kFails, kPasses});
  world.Add("A", {{Act::kCrash}, kPasses});
  world.record.settings.rerun_on = "SIG(SEGV|BUS)";
  EXPECT_EQ(Play(world).Tally(), "1 flaky + 1 failed: failed");
  world.record.settings.rerun_on = "is not";
  EXPECT_EQ(Play(world).Tally(), "1 flaky + 1 crashed: failed");
}

TEST(Timeout, ARulesLimitHoldsAndIsExplained) {
  World world;
  world.policy().timeout = 60s;
  const TestId test = world.Add("A", {{Act::kPass, 11s}}, 2);
  Policy& rule = world.Rule(test);
  rule.timeout = 10s;
  rule.timeout_explained = "10s, from db_test.cc:12";
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "1 passed + 1 timed_out: failed");
  EXPECT_EQ(story.ResultOf(test).attempts.at(0).cause,
            "timed out after 10s, from db_test.cc:12");
}

TEST(Timeout, TakesStacksThenTerminatesThenKills) {
  World world;
  world.policy().timeout = 1s;
  world.Add("A", {{Act::kHangDeaf}});
  const LifeStory life = Play(world).lives.at(0);
  EXPECT_THAT(life.forces,
              ElementsAre(Pair(Force::kStacks, life.stopped),
                          Pair(Force::kTerminate, life.stopped + 200ms),
                          Pair(Force::kKill, life.stopped + 1200ms)));
}

TEST(Timeout, CoversNeitherHooksNorSetUpsNorEarlierTests) {
  World world;
  world.policy().timeout = 1s;
  world.binary().has_provision_hook = true;
  for (const Phase phase : {Phase::kProvisionHook, Phase::kEnvironmentSetUp,
                            Phase::kSuiteSetUp, Phase::kSuiteTearDown}) {
    world.In(phase) = {{Act::kPass, 5s}};
  }
  world.Add("A", {{Act::kPass, 999ms}}, 5);
  EXPECT_EQ(Play(world).Tally(), "5 passed: passed");
}

TEST(Timeout, SparesATestInTimeWhateverIsLateOrSuspended) {
  for (const Main driver : {Main::kLasting, Main::kUnlinked}) {
    World world(1, driver);
    world.policy().timeout = 1s;
    world.lateness = 5s;
    world.Add("A", {{Act::kPass, 999ms}}, 2);
    const uint64_t steps = Simulate(world).steps;
    for (uint64_t step = 0; step < steps; ++step) {
      for (const Fault fault : {Fault::kLate, Fault::kSuspended}) {
        world.faults = {{step, fault}};
        EXPECT_EQ(Play(world).Tally(), "2 passed: passed") << step;
      }
    }
  }
}

TEST(Timeout, ThatRacesAFinishNeverHitsTheNextTest) {
  for (const Main driver : {Main::kLasting, Main::kBatch, Main::kUnlinked}) {
    for (Duration over = -100us; over <= 200us; over += 25us) {
      World world(1, driver);
      world.policy().timeout = 1s;
      world.Add("A", {{Act::kPass, 1s + over}});
      const TestId next = world.Add("A", {kPasses});
      const Story story = Play(world);
      EXPECT_EQ(story.ResultOf(next).verdict, Verdict::kPassed);
      EXPECT_THAT(story.Errors(), IsEmpty());
    }
  }
}

TEST(Timeout, WithNoneALongTestIsAnnouncedEachMinute) {
  World world;
  world.Add("A", {{Act::kPass, 59s}}, 2);
  world.Add("A", {{Act::kPass, 150s}});
  const Story story = Play(world);
  const Duration start = story.bodies.at(2).start + world.latency;
  EXPECT_THAT(
      story.notices,
      ElementsAre(Pair(start + 60s, "gw0: A.T2 is still running after 60s"),
                  Pair(start + 120s, "gw0: A.T2 is still running after 120s")));
  world.policy().timeout = 200s;
  EXPECT_THAT(Play(world).notices, IsEmpty());
}

TEST(Timeout, ARunawayPrinterIsStoppedAndTheRunGoesOn) {
  World world;
  const TestId test = world.Add("A", {{Act::kFlood}});
  world.Add("A", {kPasses});
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "1 passed + 1 crashed: failed");
  EXPECT_THAT(story.ResultOf(test).attempts.at(0).cause,
              HasSubstr("--parallel_max_output"));
}

TEST(FailFast, OnOneWorkerNoTestStartsAfterTheFailure) {
  World world;
  world.plan.fail_fast = true;
  world.Add("A", {{Act::kPass}});
  world.Add("A", {{Act::kFail}});
  world.Add("A", {{Act::kPass}}, 5);
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "1 passed + 1 failed + 5 cancelled: failed");
  EXPECT_EQ(story.bodies.size(), 2U);
}

TEST(FailFast, StopsALongTestButLetsTearDownsFinish) {
  World world(2);
  world.plan.fail_fast = true;
  world.Add("A", {kFails});
  const TestId hung = world.Add("B", {{Act::kHang}});
  world.In(Phase::kEnvironmentTearDown) = {{Act::kPass, 30s}};
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "1 failed + 1 cancelled: failed");
  EXPECT_LT(story.BodiesOf(hung).at(0).end, 2s);
  EXPECT_FALSE(story.lives.at(0).killed_by_core);
}

TEST(FailFast, WhatABatchPassesOverIsCancelledWhateverHaltedIt) {
  for (const Main driver : {Main::kBatch, Main::kUnlinked}) {
    for (const Phase phase : {Phase::kSuiteSetUp, Phase::kSuiteTearDown}) {
      World world(1, driver);
      world.plan.fail_fast = true;
      world.Add("A", {{Act::kSkip}});
      world.Add("B", {kPasses}, 2);
      world.In(phase, 0) = {{Act::kFail}};
      const Story story = Play(world);
      EXPECT_EQ(story.Tally(), phase == Phase::kSuiteSetUp
                                   ? "3 cancelled: failed"
                                   : "1 skipped + 2 cancelled: failed");
      EXPECT_FALSE(story.lives.at(0).killed_by_core);
    }
    World world(1, driver);
    world.plan.fail_fast = true;
    world.Add("A", {{Act::kSkip}});
    world.Add("A", {{Act::kFail}});
    world.Add("A", {{Act::kSkip}}, 2);
    EXPECT_EQ(Play(world).Tally(),
              "1 skipped + 1 failed + 2 cancelled: failed");
  }
}

TEST(FailFast, WaitsForRerunsAndExcuses) {
  World world = WithTimeoutAndReruns();
  world.plan.fail_fast = true;
  world.Add("A", {kFails, kPasses});
  world.Rule(world.Add("A", {kFails})).xfail = true;
  world.Add("A", {{Act::kPass, 2s}}, 5);
  EXPECT_EQ(Play(world).Tally(), "5 passed + 1 flaky + 1 xfailed: passed");
}

TEST(RunTimeout, CancelsWhatIsLeftOfEveryIteration) {
  World world;
  world.plan.run_timeout = 2500ms;
  world.record.repeat = 3;
  const TestId first = world.Add("A", {{Act::kPass, 1s}}, 4);
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "2 passed + 10 cancelled: failed");
  EXPECT_THAT(story.ResultOf(first + 2).attempts.at(0).cause,
              HasSubstr("--parallel_run_timeout"));
  EXPECT_THAT(story.ResultOf(first + 3).attempts, IsEmpty());
  EXPECT_LT(story.record.elapsed, 3s);
}

TEST(RunTimeout, InATearDownIsNotAPass) {
  World world;
  world.plan.run_timeout = 1s;
  world.Add("A", {kPasses});
  world.In(Phase::kEnvironmentTearDown) = {{Act::kHang}};
  EXPECT_EQ(Play(world).Tally(), "1 passed: broken");
}

TEST(RunTimeout, DoesNotWaitForARerunsDelay) {
  World world = WithTimeoutAndReruns();
  world.plan.run_timeout = 1s;
  world.Add("A", {kFails});
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "1 failed: failed");
  EXPECT_EQ(story.record.elapsed, 1s);
}

TEST(Repeat, ZeroRunsNothing) {
  World world(2);
  world.record.repeat = 0;
  world.Add("A", {kFails});
  const Story story = Play(world);
  EXPECT_EQ(story.record.status, RunStatus::kPassed);
  EXPECT_THAT(story.lives, IsEmpty());
}

TEST(Repeat, SpreadsOneTestOverAllWorkers) {
  World world(4);
  world.record.repeat = 8;
  world.Add("A", {{Act::kPass, 1s}});
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "8 passed: passed");
  EXPECT_LT(story.record.elapsed, 2100ms);
}

TEST(Repeat, WithoutEndStopsAtTheFirstFailureUnderFailFast) {
  World world;
  world.record.repeat = -1;
  world.plan.fail_fast = true;
  world.Add("A", {kPasses, kPasses, kPasses, kFails});
  EXPECT_EQ(Play(world).Tally(), "3 passed + 1 failed: failed");
}

}  // namespace
}  // namespace gtest_parallel::internal
