// Crashes, and trouble outside tests. Play checks the invariants of each run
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

const Deed kCrashes = {Act::kCrash, 10ms};

TEST(Crash, CostsOneTestAndTheRestRunOnInOrderUnderTheSameName) {
  for (const Main driver : {Main::kLasting, Main::kBatch, Main::kUnlinked}) {
    World world(1, driver);
    world.Add("A", {kPasses});
    const TestId exits = world.Add("A", {{Act::kExit}});
    world.Add("A", {kPasses});
    world.Add("B", {kPasses});
    const Story story = Play(world);
    EXPECT_EQ(story.Tally(), "3 passed + 1 crashed: failed");
    EXPECT_EQ(story.ResultOf(exits).attempts.at(0).cause,
              "crashed while running this test: exited with status 0");
    for (TestId test = 0; test < 4; ++test)
      EXPECT_EQ(story.bodies.at(test).test, test);
    ASSERT_EQ(story.lives.size(), 2U);
    EXPECT_EQ(story.lives[1].request.worker, 0);
    EXPECT_NE(story.lives[1].request.uuid, story.lives[0].request.uuid);
  }
}

TEST(RestartCap, MayBeSpentInFull) {
  World world;
  world.Add("A", {kCrashes}, 4);
  world.Add("A", {kPasses});
  EXPECT_EQ(Play(world).Tally(), "1 passed + 4 crashed: failed");
}

TEST(RestartCap, PastItTheLeaseIsLostAndSurvivorsDrainTheQueue) {
  for (const Main driver : {Main::kLasting, Main::kBatch, Main::kUnlinked}) {
    World world(2, driver);
    world.plan.max_restarts = 0;
    world.Add("A", {kCrashes});
    const TestId leased = world.Add("A", {kPasses}, 9);
    for (const char* suite : {"B", "C", "D"}) world.Add(suite, {kPasses}, 10);
    const Story story = Play(world);
    EXPECT_EQ(story.Tally(), "30 passed + 1 crashed + 9 lost: broken");
    EXPECT_THAT(story.ResultOf(leased).reason, HasSubstr("leased to gw0"));
    EXPECT_THAT(story.Errors(),
                ElementsAre(HasSubstr("--parallel_max_restarts")));
  }
}

TEST(RestartCap, WithNoSurvivorTheQueueIsLostToo) {
  World world(2);
  world.plan.max_restarts = 4;
  world.Add("A", {kCrashes}, 203);
  world.Add("B", {kCrashes}, 203);
  EXPECT_EQ(Play(world).Tally(), "6 crashed + 400 lost: broken");
}

TEST(RestartCap, IsEachBinarysOwn) {
  World world(1, Main::kUnlinked);
  world.plan.max_restarts = 1;
  world.Add("A", {kCrashes}, 3);
  world.AddBinary(Main::kUnlinked);
  world.Add("B", {kCrashes});
  world.Add("B", {kPasses});
  EXPECT_EQ(Play(world).Tally(), "1 passed + 3 crashed + 1 lost: broken");
}

TEST(RestartCap, IsNotDrawnOnByTimeoutsOrPlannedChanges) {
  World world;
  world.plan.max_restarts = 0;
  world.policy().timeout = 1s;
  world.Add("A", {{Act::kHang}}, 6);
  world.Rule(world.Add("B", {kPasses}, 6), 6).isolation = Isolation::kTest;
  EXPECT_EQ(Play(world).Tally(), "6 passed + 6 timed_out: failed");
}

TEST(RestartCap, IsDrawnOnOnceByATestThatCrashesInEveryRerun) {
  World world;
  world.plan.max_restarts = 1;
  world.policy().reruns = 9;
  const TestId test = world.Add("A", {kCrashes});
  world.Add("A", {kPasses}, 5);
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "5 passed + 1 crashed: failed");
  EXPECT_EQ(story.ResultOf(test).attempts.size(), 10U);
}

TEST(Collection, ACrashIsNotRestarted) {
  World world(2);
  world.Add("A", {kPasses}, 10);
  world.In(Phase::kCollection) = {kCrashes};
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "10 lost: broken");
  EXPECT_EQ(story.lives.size(), 2U);
  EXPECT_THAT(story.Errors(), ElementsAre(HasSubstr("collection: ")));
}

TEST(Collection, ACrashInOneWorkerLosesNoTest) {
  World world(2);
  world.Add("A", {kPasses}, 10);
  world.In(Phase::kCollection) = {kCrashes, kPasses};
  EXPECT_EQ(Play(world).Tally(), "10 passed: broken");
}

TEST(Collection, AWorkerThatLeavesUnbiddenIsNotStartedForEver) {
  World world;
  world.Add("A", {kPasses});
  world.In(Phase::kEnvironmentSetUp) = {{Act::kThrow}};
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "1 lost: broken");
  EXPECT_EQ(story.lives.size(), 1U);
}

TEST(SuiteSetUp, ThatCrashesLosesItsOwnTestsAndBlamesNone) {
  World world;
  world.Add("A", {kPasses}, 3);
  world.Add("B", {kPasses}, 2);
  world.In(Phase::kSuiteSetUp, 0) = {kCrashes};
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "2 passed + 3 lost: broken");
  EXPECT_EQ(story.lives.size(), 2U);
  EXPECT_THAT(story.Errors(), ElementsAre(HasSubstr("SetUpTestSuite of A: ")));
}

TEST(SuiteSetUp, ThatHangsIsWaitedForOnce) {
  World world(2);
  world.plan.setup_timeout = 10s;
  world.Add("A", {kPasses}, 3);
  world.Add("B", {kPasses}, 3);
  world.In(Phase::kSuiteSetUp, 0) = {{Act::kHang}};
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "3 passed + 3 lost: broken");
  EXPECT_LT(story.record.elapsed, 11s);
  EXPECT_THAT(story.Errors(),
              ElementsAre(HasSubstr("--parallel_setup_timeout")));
}

TEST(SuiteSetUp, ThatFailsAnAssertionFailsTheRunUnderItsName) {
  World world;
  world.Add("A", {kPasses}, 2);
  world.In(Phase::kSuiteSetUp, 0) = {{Act::kFail}};
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "2 skipped: failed");
  EXPECT_THAT(story.Errors(), ElementsAre("SetUpTestSuite of A: 1 is not 2"));
}

TEST(Environment, ThatSkipsDoesSoInEveryIterationOfAGraph) {
  for (const Act first : {Act::kPass, Act::kSkip}) {
    World world;
    world.Add("A", {kPasses});
    world.AddBinary();
    world.Add("B", {kPasses});
    world.In(Phase::kEnvironmentSetUp, 0) = {{first}};
    world.In(Phase::kEnvironmentSetUp, 1) = {{Act::kSkip}};
    world.plan.binaries.resize(2);
    world.plan.binaries[1].after = {0};
    world.record.repeat = 2;
    EXPECT_EQ(Play(world).Tally(), first == Act::kPass
                                       ? "2 passed + 2 skipped: passed"
                                       : "4 skipped: passed");
  }
}

TEST(Environment, ThatSkipsSkipsEveryIteration) {
  for (const Main driver : {Main::kLasting, Main::kBatch}) {
    World world(2, driver);
    world.record.repeat = 5;
    world.Add("A", {kPasses}, 4);
    world.In(Phase::kEnvironmentSetUp) = {{Act::kSkip}};
    const Story story = Play(world);
    EXPECT_EQ(story.Tally(), "20 skipped: passed");
    EXPECT_THAT(story.record.results.back().reason, HasSubstr("not today"));
    EXPECT_LE(story.lives.size(), 2U);
  }
}

TEST(Environment, ThatSkipsInOneWorkerOnlyBreaksTheRun) {
  World world(2);
  world.Add("A", {kPasses}, 4);
  world.In(Phase::kEnvironmentSetUp) = {{Act::kSkip}, kPasses};
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "4 passed: broken");
  EXPECT_THAT(story.Errors(), ElementsAre(HasSubstr("in some workers")));
}

TEST(Environment, ThatFailsIsShownOnce) {
  World world(4);
  world.Add("A", {kPasses}, 4);
  world.In(Phase::kEnvironmentSetUp) = {{Act::kFail}};
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "4 skipped: failed");
  EXPECT_THAT(story.Errors(), ElementsAre("Environment set-up: 1 is not 2"));
}

TEST(Exit, ADeathAfterTheLastTestBreaksTheRunAndBlamesNoTest) {
  for (const Phase phase :
       {Phase::kSuiteTearDown, Phase::kEnvironmentTearDown, Phase::kExit}) {
    World world;
    world.plan.max_restarts = 0;
    world.Add("A", {kPasses}, 2);
    world.In(phase) = {kCrashes};
    const Story story = Play(world);
    EXPECT_EQ(story.Tally(), "2 passed: broken");
    EXPECT_THAT(story.Errors(), ElementsAre(HasSubstr(PhaseName(phase, "A"))));
  }
}

TEST(Machine, WithNoRoomForAProcessTheRunHasFewerWorkers) {
  World world(2);
  world.Add("A", {kPasses}, 10);
  world.policy().isolation = Isolation::kTest;
  world.faults[0] = Fault::kOutOfResources;
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "10 passed: passed");
  EXPECT_THAT(story.record.warnings, ElementsAre(HasSubstr("fewer workers")));
}

TEST(Machine, RoomForOneProcessIsEnoughHoweverLateAFailedStartIsHeard) {
  for (const Main driver : {Main::kLasting, Main::kBatch, Main::kUnlinked}) {
    for (const Duration sloth : {0ms, 1ms, 9ms}) {
      World world(8, driver);
      world.most_processes = 1;
      world.start_up = 100us;
      world.sloth = sloth;
      world.Add("A", {{Act::kPass}}, 20);
      world.policy().isolation = Isolation::kTest;
      EXPECT_EQ(Play(world).Tally(), "20 passed: passed");
    }
  }
}

TEST(Machine, AWorkerWaitsForTheRoomThatAHookTakes) {
  World world;
  world.most_processes = 1;
  world.binary().has_down_hook = true;
  world.In(Phase::kDownHook) = {{Act::kPass, 1s}};
  world.Add("A", {kPasses}, 3);
  world.policy().isolation = Isolation::kTest;
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "3 passed: passed");
  EXPECT_EQ(story.lives.size(), 4U);
}

TEST(Machine, AHookWaitsForTheRoomThatAWorkerTakes) {
  World world;
  world.most_processes = 1;
  world.plan.setup_timeout = 1s;
  world.binary().has_down_hook = true;
  world.Add("A", {{Act::kPass, 20s}}, 2);
  world.policy().isolation = Isolation::kTest;
  // The first hook misses its turn, and the second worker gets in.
  world.faults[0] = Fault::kOutOfResources;
  EXPECT_EQ(Play(world).Tally(), "2 passed: passed");
}

TEST(Machine, WithNoRoomAtAllTheRunIsBroken) {
  for (const int repeat : {1, -1}) {
    World world(3);
    world.most_processes = 0;
    world.record.repeat = repeat;
    world.Add("A", {kPasses}, 6);
    const Story story = Play(world);
    EXPECT_EQ(story.record.counts[Verdict::kLost],
              story.record.counts.selected);
    EXPECT_THAT(story.Errors(), ElementsAre("collection: cannot start"));
  }
}

World WithHooks(int workers) {
  World world(workers);
  world.binary().has_provision_hook = true;
  world.binary().has_down_hook = true;
  return world;
}

TEST(Hooks, EachProcessIsCleanedUpOnceHoweverItEnds) {
  World world = WithHooks(1);
  world.policy().timeout = 1s;
  world.Add("A", {kCrashes});
  world.Add("A", {{Act::kHangDeaf}});
  world.Rule(world.Add("A", {{Act::kHang}})).timeout = kNever;
  world.sigint_at = 10s;
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(),
            "1 crashed + 1 timed_out + 1 cancelled: interrupted");
  ASSERT_EQ(story.lives.size(), 3U);
  for (const LifeStory& life : story.lives) EXPECT_EQ(life.clean_ups, 1);
  EXPECT_THAT(story.Errors(), IsEmpty());
}

TEST(Hooks, OneThatGoesWrongIsAWorkerErrorAndStallsNoTest) {
  for (const Phase hook : {Phase::kProvisionHook, Phase::kDownHook}) {
    for (const Act act : {Act::kFail, Act::kCrash, Act::kExit}) {
      World world = WithHooks(2);
      world.Add("A", {kPasses}, 10);
      world.In(hook) = {{act}, kPasses};
      const Story story = Play(world);
      EXPECT_EQ(story.Tally(), "10 passed: broken");
      EXPECT_THAT(story.Errors(), ElementsAre(HasSubstr(PhaseName(hook))));
    }
  }
}

TEST(Hooks, OneThatHangsHoldsNoTestBack) {
  for (const Phase hook : {Phase::kProvisionHook, Phase::kDownHook}) {
    World world = WithHooks(2);
    world.plan.setup_timeout = 60s;
    world.Add("A", {kCrashes});
    world.Add("A", {kPasses}, 9);
    world.In(hook) = {{Act::kHang}, kPasses};
    const Story story = Play(world);
    EXPECT_EQ(story.Tally(), "9 passed + 1 crashed: broken");
    EXPECT_LT(story.bodies.back().end, 1s);
  }
}

TEST(SlowStart, HoldsNoTestBackHoweverQuickOrIsolated) {
  for (const Main driver : {Main::kLasting, Main::kBatch}) {
    for (const Phase phase : {Phase::kProvisionHook, Phase::kCollection}) {
      for (const Isolation isolation : {Isolation::kWorker, Isolation::kTest}) {
        World world = WithHooks(2);
        world.binary().abilities = AbilitiesOf(driver);
        world.policy().isolation = isolation;
        world.Add("A", {{Act::kPass}}, 4);
        world.In(phase) = {{Act::kPass, 60s}, kPasses};
        const Story story = Play(world);
        EXPECT_EQ(story.Tally(), "4 passed: passed");
        EXPECT_LT(story.bodies.back().end, 2s);
      }
    }
  }
}

TEST(SlowSuitePhase, HoldsNoOtherSuitesQuickTestsBack) {
  for (const Phase phase : {Phase::kSuiteSetUp, Phase::kSuiteTearDown}) {
    World world(2);
    for (char name = 'A'; name <= 'Z'; ++name)
      world.Add({name}, {{Act::kPass}});
    world.In(phase, 0) = {{Act::kPass, 60s}};
    const std::vector<Body> bodies = Play(world).bodies;
    // One test is claimed before the phase begins.
    EXPECT_LT(bodies.at(bodies.size() - 2).end, 1s);
  }
}

}  // namespace
}  // namespace gtest_parallel::internal
