// What rules ask of the schedule. Play checks that none is broken; these check
// that each has its effect, and holds back no more than it must.
#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "gtest_parallel/schedule/bookings.h"
#include "tests/simulation/simulation_testing.h"

namespace gtest_parallel::internal {
namespace {

const Deed kSlowPass = {Act::kPass, 1s};
using testing::ElementsAre;
using testing::HasSubstr;

std::set<uint32_t> LivesOf(const Story& story, TestId first, TestId count) {
  std::set<uint32_t> lives;
  for (const Body& body : story.bodies) {
    if (body.test >= first && body.test < first + count)
      lives.insert(body.life);
  }
  return lives;
}

TEST(Slots, AllAreUsedAndEachByOneProcessForItsLife) {
  World world(8);
  world.plan.resources = {{"gpus", "0", 2}, {"gpus", "1", 2}};
  world.Rule(world.Add("Gpu", {kSlowPass}, 12), 12).equipment.uses = {
      {{"gpus", 1}}};
  world.Add("Plain", {kSlowPass}, 8);
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "20 passed: passed");
  EXPECT_LT(story.record.elapsed, 3500ms);
  EXPECT_LE(LivesOf(story, 0, 12).size(), 6U);
}

TEST(Slots, AreFoundWhereOnlyOnePackingFits) {
  const Bookings bookings({{"gpus", "0", 6}, {"gpus", "1", 4}});
  EXPECT_EQ(bookings.Find({{{"gpus", 3}}, {{"gpus", 4}, {"gpus", 3}}}),
            (Booking{0, 1, 0}));
  EXPECT_EQ(bookings.Shortage({{{"gpus", 7}, {"tpus", 1}}}),
            "not run: it uses gpus:7,tpus:1, and the resource file has gpus "
            "with 6, 4 slots and no tpus");
}

TEST(Serial, RunsOnGw0AfterAllParallelWorkAndItsReruns) {
  World world(3);
  world.policy().reruns = 1;
  world.record.settings.rerun_delay = 10s;
  const TestId serial = world.Add("A", {kSlowPass}, 2);
  world.Rule(serial, 2).serial = true;
  world.Add("B", {kSlowPass}, 5);
  const TestId flaky = world.Add("B", {{Act::kFail}, kSlowPass});
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "7 passed + 1 flaky: passed");
  const Body first = story.BodiesOf(serial).at(0);
  EXPECT_GE(first.start, story.BodiesOf(flaky).at(1).end);
  EXPECT_EQ(story.WorkerOf(first), 0);
  for (const LifeStory& life : story.lives)
    EXPECT_TRUE(&life == &story.lives[first.life] || life.end <= first.start);
}

TEST(Serial, TheLowestSurvivorIsPromotedAndThenAReplacement) {
  World world(2);
  world.policy().serial = true;
  world.Add("A", {{Act::kCrash}}, 2);
  world.Add("A", {kSlowPass});
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "1 passed + 2 crashed: failed");
  EXPECT_EQ(story.WorkerOf(story.bodies.at(0)), 0);
  EXPECT_EQ(story.WorkerOf(story.bodies.at(1)), 1);
  EXPECT_EQ(story.WorkerOf(story.bodies.at(2)), 0);
}

TEST(Serial, AHostThatCrashedEarlierIsPassedOver) {
  World world(3);
  world.Add("A", {{Act::kCrash}});
  world.Add("B", {kSlowPass}, 6);
  world.Rule(world.Add("C", {kSlowPass})).serial = true;
  const Story story = Play(world);
  EXPECT_EQ(story.WorkerOf(story.bodies.back()), 1);
}

TEST(Serial, WithNoHostLeftItsTestsAreLost) {
  World world(2);
  world.plan.max_restarts = 0;
  world.policy().serial = true;
  world.Add("A", {{Act::kCrash}}, 2);
  const TestId left = world.Add("A", {kSlowPass}, 3);
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "2 crashed + 3 lost: broken");
  EXPECT_THAT(story.ResultOf(left).reason, HasSubstr("no worker was left"));
}

TEST(Lock, HoldersTakeTurnsWhileOthersRunBesideThem) {
  World world(3);
  world.Add("Free", {kSlowPass}, 4);
  world.Rule(world.Add("A", {kSlowPass}, 2), 2).locks = {"db"};
  world.Rule(world.Add("B", {kSlowPass}, 2), 2).locks = {"db", "port"};
  world.Rule(world.Add("C", {kSlowPass}, 4), 4).locks = {"disk"};
  const Duration elapsed = Play(world).record.elapsed;
  EXPECT_GE(elapsed, 4s);
  EXPECT_LT(elapsed, 4100ms);
}

TEST(Lock, CoversTheSuitesSetUpAndTearDown) {
  World world(2);
  world.Rule(world.Add("A", {kSlowPass})).locks = {"db"};
  world.Rule(world.Add("B", {kSlowPass})).locks = {"db", "port"};
  for (const SuiteId suite : {0U, 1U}) {
    world.In(Phase::kSuiteSetUp, suite) = {kSlowPass};
    world.In(Phase::kSuiteTearDown, suite) = {kSlowPass};
  }
  EXPECT_GE(Play(world).record.elapsed, 6s);
}

TEST(Lock, IsHeldUntilAHolderThatTimedOutIsDead) {
  World world(2);
  world.policy().locks = {"db"};
  world.policy().timeout = 2s;
  world.Add("A", {{Act::kHangDeaf}});
  world.Add("B", {kSlowPass});
  const Story story = Play(world);
  EXPECT_GE(story.bodies.at(1).start, story.lives.at(0).end);
}

TEST(Cpus, ATestTakesThatManyWorkersShare) {
  World world(4);
  world.Rule(world.Add("Wide", {kSlowPass}, 2), 2).cpus = 3;
  world.Rule(world.Add("TooWide", {kSlowPass})).cpus = 64;
  world.Add("Narrow", {kSlowPass}, 2);
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "5 passed: passed");
  EXPECT_GE(story.record.elapsed, 3s);
  EXPECT_LT(story.record.elapsed, 3100ms);
}

TEST(Together, KeepsTestsOfSeveralSuitesInOneProcessWhileWorkersIdle) {
  World world(4);
  world.policy().together = 0;
  for (const char* suite : {"A", "B", "C"}) world.Add(suite, {kSlowPass}, 3);
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "9 passed: passed");
  EXPECT_EQ(story.lives.size(), 1U);
}

TEST(Together, TheRestOfAGroupStaysTogetherAfterACrash) {
  World world(4);
  world.policy().together = 0;
  world.Add("A", {{Act::kCrash}});
  const TestId rest = world.Add("B", {kSlowPass}, 4);
  EXPECT_EQ(LivesOf(Play(world), rest, 4).size(), 1U);
}

TEST(Isolation, GivesAProcessToEachSuiteOrTest) {
  World world(2);
  for (const char* suite : {"A", "B", "C"}) world.Add(suite, {kSlowPass}, 4);
  world.policy().isolation = Isolation::kSuite;
  EXPECT_EQ(Play(world).lives.size(), 3U);
  world.policy().isolation = Isolation::kTest;
  EXPECT_EQ(Play(world).lives.size(), 12U);
}

TEST(Xfail, ExcusesAFailedAssertionAndNothingElse) {
  const auto tally = [](Act act) {
    World world;
    world.policy().xfail = true;
    world.policy().timeout = 1s;
    world.Add("A", {{act}});
    return Play(world).Tally();
  };
  EXPECT_EQ(tally(Act::kFail), "1 xfailed: passed");
  EXPECT_EQ(tally(Act::kSkip), "1 skipped: passed");
  EXPECT_EQ(tally(Act::kPass), "1 xpassed: failed");
  EXPECT_EQ(tally(Act::kCrash), "1 crashed: failed");
  EXPECT_EQ(tally(Act::kHang), "1 timed_out: failed");
}

TEST(DeathTests, NeverFollowOrdinaryTestsInAProcess) {
  World world(2);
  const TestId ordinary = 6;
  world.Add("ADeathTest", {kSlowPass}, ordinary);
  world.Add("B", {{Act::kPass, 1ms}}, 30);
  std::set<uint32_t> tainted;
  for (const Body& body : Play(world).bodies) {
    if (body.test >= ordinary) tainted.insert(body.life);
    EXPECT_TRUE(body.test >= ordinary || tainted.count(body.life) == 0);
  }
}

TEST(ShiftedParameters, KeepTheirSuiteInOneProcessWithAWarning) {
  World world(4);
  world.shifted_suites = {0};
  world.Add("A", {kSlowPass}, 8);
  const Story story = Play(world);
  EXPECT_EQ(LivesOf(story, 0, 8).size(), 1U);
  EXPECT_THAT(story.record.warnings, ElementsAre(HasSubstr("change places")));
}

TEST(ShiftedParameters, OfAnUnselectedSuiteAreNotMentioned) {
  World world(2);
  world.shifted_suites = {1};
  world.Add("A", {kSlowPass}, 2);
  world.Add("B", {kSlowPass});
  world.record.catalog.tests[2].selection = Selection::kExcluded;
  EXPECT_THAT(Play(world).record.warnings, testing::IsEmpty());
}

TEST(InProcess, OneProcessRunsAllWhateverTheRules) {
  for (const Main driver : {Main::kLasting, Main::kBatch}) {
    World world(1, driver);
    world.plan.in_process = true;
    world.Rule(world.Add("A", {kSlowPass})).serial = true;
    world.Rule(world.Add("A", {kSlowPass}, 2), 2).isolation = Isolation::kTest;
    world.Rule(world.Add("B", {{Act::kFail}})).xfail = true;
    const Story story = Play(world);
    EXPECT_EQ(story.Tally(), "3 passed + 1 xfailed: passed");
    EXPECT_EQ(story.lives.size(), 1U);
  }
}

TEST(InProcess, NothingReplacesTheProcessIfATestExits) {
  World world;
  world.plan.in_process = true;
  world.Add("A", {{Act::kExit}});
  const TestId next = world.Add("A", {kSlowPass});
  world.Add("B", {kSlowPass});
  const Story story = Play(world);
  EXPECT_EQ(story.Tally(), "1 crashed + 2 lost: broken");
  EXPECT_THAT(story.ResultOf(next).reason, HasSubstr("in process"));
}

TEST(GivenOrder, IsFollowedInOneProcess) {
  World world;
  world.Add("ADeathTest", {kSlowPass});
  world.Add("B", {kSlowPass}, 2);
  world.plan.order = {2, 0, 1};
  const Story story = Play(world);
  std::vector<TestId> order;
  for (const Body& body : story.bodies) order.push_back(body.test);
  EXPECT_THAT(order, ElementsAre(2, 0, 1));
  EXPECT_EQ(story.lives.size(), 1U);
}

TEST(GivenOrder, NeverMovesAGroupIntoAnothersProcess) {
  World world(2);
  for (const TestId test : {0U, 1U}) {
    Policy& group = world.Rule(world.Add("A", {{Act::kPass, 1ms}}));
    group.together = test;
    group.locks = {std::to_string(test)};
  }
  world.plan.order = {0, 1};
  world.In(Phase::kCollection) = {{Act::kPass}, kSlowPass};
  EXPECT_EQ(LivesOf(Play(world), 0, 2).size(), 2U);
}

}  // namespace
}  // namespace gtest_parallel::internal
