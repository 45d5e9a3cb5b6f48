// What the core makes of particular events, fed to it by hand.
#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "gtest_parallel/supervise/run.h"
#include "tests/simulation/world_testing.h"

namespace gtest_parallel::internal {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

World TwoTests() {
  World world;
  world.Add("A", {{}}, 2);
  world.policy().timeout = 10s;
  return world;
}

// One lasting worker that has been leased both tests, and is in their set-up.
class OneWorker : private Pool, private Reporter {
 public:
  OneWorker() {
    run.Advance({});
    Say(Collected{});
    Say(EnvironmentsSetUp{});
    Say(LeaseWanted{});
    Say(PhaseEntered{Phase::kSuiteSetUp, 0});
  }

  void Say(Event event, std::string output = "") {
    run.Hear(0, {std::move(event), now, {std::move(output), 0, ""}},
             {now, now});
    Wait({});
  }
  void Pass(TestId test, std::string output = "") {
    Say(internal::TestStarted{test});
    Say(TestFinished{test}, std::move(output));
  }
  // As a stock binary does, whose own clock says `elapsed`.
  void PassAfter(TestId test, Duration wait,
                 std::chrono::milliseconds elapsed) {
    Say(internal::TestStarted{test});
    Wait(wait);
    Say(TestLeft{test, elapsed});
    Say(TestFinished{test});
  }
  void Wait(Duration time) {
    now += time;
    run.Advance({now, now});
  }
  // The record, once the process has ended. What is left is lost.
  const RunRecord& End(ExitStatus status, std::string output = "") {
    run.Hear(0, {Exited{std::move(status)}, now, {std::move(output), 0, ""}},
             {now, now});
    run.Close({now, now});
    return world.record;
  }
  const RunRecord& Leave() {
    Say(LeaseWanted{});
    Say(PhaseEntered{Phase::kExit});
    return End({"", 0});
  }

  World world = TwoTests();
  Duration now{};
  size_t claimed = 1;
  std::vector<Force> forces;
  std::vector<std::string> printed;  // By phases, and as notices.
  Run run{world.record, world.plan, *this, *this};

 private:
  std::string NewUuid(BinaryId /*binary*/) override { return "uuid"; }
  void Start(const StartRequest& /*request*/) override {}
  void Give(ProcessId /*process*/, const Lease& /*lease*/) override {}
  void Dismiss(ProcessId /*process*/) override {}
  size_t TakeBack(ProcessId /*process*/, size_t /*keep*/) override {
    return claimed;
  }
  void Stop(ProcessId /*process*/, Force force) override {
    forces.push_back(force);
  }
  void Release(ProcessId /*process*/) override {}
  void PhasePrinted(int /*worker*/, absl::string_view output) override {
    printed.emplace_back(output);
  }
  void Noticed(absl::string_view line) override { printed.emplace_back(line); }
};

const Attempt& AttemptAt(const RunRecord& record, TestId test) {
  return record.results.at(test).attempts.at(0);
}

TEST(WorkerWatch, OutputGoesToWhatWasRunningAsItWasPrinted) {
  OneWorker worker;
  worker.Say(TestStarted{0}, "set-up");
  worker.Say(TestFinished{0}, "first");
  worker.Say(TestStarted{1}, "listener");
  const RunRecord& record = worker.End({"SIGSEGV", std::nullopt}, "stack");
  EXPECT_THAT(worker.printed, ElementsAre("set-up", "listener"));
  EXPECT_EQ(AttemptAt(record, 0).output, "first");
  EXPECT_EQ(AttemptAt(record, 1).output, "stack");
}

TEST(WorkerWatch, TestsHeardOfTogetherKeepTheirOwnTimesAndDoNotOverlap) {
  OneWorker worker;
  worker.PassAfter(0, 0ms, 3ms);
  worker.PassAfter(1, 0ms, 2ms);
  const RunRecord& record = worker.Leave();
  EXPECT_EQ(AttemptAt(record, 0).elapsed, 3ms);
  EXPECT_EQ(AttemptAt(record, 1).start, 3ms);
  EXPECT_EQ(AttemptAt(record, 1).elapsed, 2ms);
}

TEST(WorkerWatch, AnEndThatIsHeardLateDoesNotLengthenItsTest) {
  OneWorker worker;
  worker.PassAfter(0, 1300us, 1ms);
  worker.PassAfter(1, 2s, 1ms);
  const RunRecord& record = worker.Leave();
  EXPECT_EQ(AttemptAt(record, 0).elapsed, 1300us);
  EXPECT_EQ(AttemptAt(record, 1).elapsed, 1999us);
}

TEST(WorkerWatch, ABinarysClockThatJumpsAheadIsNotFollowed) {
  OneWorker worker;
  worker.PassAfter(0, 1s, 3600s);
  worker.Pass(1);
  EXPECT_EQ(AttemptAt(worker.Leave(), 0).elapsed, 1010ms);
}

TEST(WorkerWatch, ABinarysClockDoesNotExcuseATimeout) {
  OneWorker worker;
  worker.PassAfter(0, 10s, 1ms);
  const RunRecord& record = worker.End({"SIGKILL", std::nullopt});
  EXPECT_EQ(AttemptAt(record, 0).outcome, Outcome::kTimedOut);
}

TEST(WorkerWatch, ASkipInASuitesSetUpIsPrinted) {
  OneWorker worker;
  worker.Say(PartRecorded{{true, "a.cc", 7, "no database", {}, 0}});
  worker.Pass(0);
  EXPECT_THAT(worker.printed, ElementsAre("a.cc:7: Skipped\nno database\n"));
}

TEST(WorkerWatch, ACrashKeepsEarlierFailuresAndNamesTheSubtest) {
  OneWorker worker;
  worker.Say(TestStarted{0});
  worker.Say(SubtestStarted{1, "a"});
  worker.Say(PartRecorded{});
  worker.Say(SubtestEnded{1, Outcome::kFailed});
  worker.Say(SubtestStarted{2, "b"});
  const RunRecord& record = worker.End({"SIGABRT", std::nullopt});
  EXPECT_EQ(
      AttemptAt(record, 0).cause,
      "crashed while running this test: killed by SIGABRT, in subtest \"b\"");
  EXPECT_EQ(AttemptAt(record, 0).parts.size(), 1U);
  EXPECT_EQ(record.counts.failed_subtests, 2U);
}

TEST(WorkerWatch, AFailedAssertionOutweighsTheWordThatATestPassed) {
  OneWorker worker;
  worker.Say(TestStarted{0});
  worker.Say(PartRecorded{});
  worker.Say(TestFinished{0, Outcome::kPassed});
  worker.Pass(1);
  EXPECT_EQ(worker.Leave().results.at(0).verdict, Verdict::kFailed);
}

TEST(WorkerWatch, APropertyReachesATestThatHasFinished) {
  OneWorker worker;
  worker.Pass(0);
  worker.Say(PropertyRecorded{Owner::kTest, 0, "key", "late"});
  worker.Pass(1);
  const RunRecord& record = worker.Leave();
  EXPECT_EQ(record.status, RunStatus::kPassed);
  EXPECT_THAT(AttemptAt(record, 0).properties,
              ElementsAre(Pair("key", "late")));
}

TEST(WorkerWatch, AnEventOutOfTurnKillsTheWorkerAndBlamesNoTest) {
  for (const Event& event : std::vector<Event>{
           TestStarted{1}, TestStarted{UINT32_MAX}, TestFinished{0},
           TestLeft{0}, LeaseWanted{}, EnvironmentsSetUp{}, HookReturned{},
           PhaseEntered{Phase::kSuiteSetUp, 7}, PhaseEntered{Phase::kDownHook},
           Collected{{7}}, PropertyRecorded{Owner::kSuite, 7, "", ""}}) {
    SCOPED_TRACE(event.index());
    OneWorker worker;
    worker.Say(event);
    EXPECT_THAT(worker.forces, ElementsAre(Force::kKill));
    const RunRecord& record = worker.End({"SIGKILL", std::nullopt});
    EXPECT_EQ(record.errors.at(0).phase, "protocol");
    EXPECT_EQ(record.counts[Verdict::kLost], 2U);
  }
}

TEST(WorkerWatch, ExitingWithZeroBetweenTestsBreaksTheRun) {
  OneWorker worker;
  worker.Pass(0);
  worker.Say(PhaseEntered{Phase::kExit});
  const RunRecord& record = worker.End({"", 0});
  EXPECT_EQ(record.status, RunStatus::kBroken);
  EXPECT_THAT(record.results.at(1).reason, HasSubstr("exited without running"));
}

TEST(WorkerWatch, AnEndWithoutAStatusIsACrashOnlyInProcess) {
  for (const bool in_process : {false, true}) {
    OneWorker worker;
    worker.world.plan.in_process = in_process;
    worker.Say(TestStarted{0});
    EXPECT_EQ(worker.End({}).results.at(0).verdict,
              in_process ? Verdict::kCrashed : Verdict::kLost);
  }
}

TEST(WorkerWatch, ATimerNeverStartsBeforeItsTest) {
  OneWorker worker;
  worker.run.Hear(0, {TestStarted{0}, 30ms, {}}, {});
  worker.Wait(10s + 29ms);
  EXPECT_THAT(worker.forces, IsEmpty());
  worker.Wait(1ms);
  EXPECT_THAT(worker.forces, ElementsAre(Force::kStacks));
}

TEST(WorkerWatch, ATestClaimedBeforeItCouldBeTakenBackRuns) {
  OneWorker worker;
  worker.Say(TestStarted{0});
  worker.claimed = 2;
  worker.Wait(10s);
  worker.Say(TestFinished{0});
  worker.Pass(1);
  EXPECT_THAT(worker.forces, IsEmpty());
  EXPECT_EQ(worker.Leave().status, RunStatus::kPassed);
}

TEST(WorkerWatch, ARaceReportIsNotLostWithAWorkerThatCrashesLater) {
  OneWorker worker;
  worker.Pass(0, "SUMMARY: ThreadSanitizer: data race\n");
  worker.Say(TestStarted{1});
  EXPECT_THAT(worker.End({"SIGSEGV", std::nullopt}).errors.at(0).message,
              HasSubstr("ThreadSanitizer reported on A.T0"));
}

TEST(WorkerWatch, ASanitizersDeathIsAReportThoughItHasPrintedNone) {
  OneWorker worker;
  worker.world.policy().reruns = 1;
  worker.Say(TestStarted{0});
  worker.Say(Exited{{"", 1}, "see asan.7"});
  EXPECT_THAT(AttemptAt(worker.world.record, 0).sanitizer_reports,
              ElementsAre("see asan.7"));
}

TEST(WorkerWatch, AnAnnouncementSaysWhatRunsAndForHowLong) {
  OneWorker worker;
  worker.Pass(0);
  worker.Say(TestStarted{1});
  EXPECT_THAT(
      worker.run.Describe({1500ms, 1500ms}),
      ElementsAre(testing::Pair(0, "gw0: A.T1 is still running after 1.5s")));
}

}  // namespace
}  // namespace gtest_parallel::internal
