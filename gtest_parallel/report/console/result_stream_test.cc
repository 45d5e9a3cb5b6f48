#include "gtest_parallel/report/console/result_stream.h"

#include "gtest/gtest.h"
#include "gtest_parallel/testing/records_testing.h"

namespace gtest_parallel::internal {
namespace {

TEST(ResultStream, NestsTestsInSuitesAsTheySettle) {
  FakeRun run({"A.a", "B.b"});
  run.Start(MakeResultStream(run.Sink()));
  run.Settle(ResultOf(
      1, Verdict::kCrashed,
      {Ended(Outcome::kCrashed, "", {FailureAt(7, "a=b&\n%")}, "died")}));
  run.Pass(0);
  run.Finish();
  EXPECT_EQ(run.written, R"(gtest_streaming_protocol_version=1.0
event=TestProgramStart
event=TestIterationStart&iteration=0
event=TestCaseStart&name=B
event=TestStart&name=b
event=TestPartResult&file=a.cc&line=7&message=a%3Db%26%0A%25
event=TestPartResult&file=a.cc&line=1&message=died
event=TestEnd&passed=0&elapsed_time=7ms
event=TestCaseEnd&passed=0&elapsed_time=7ms
event=TestCaseStart&name=A
event=TestStart&name=a
event=TestEnd&passed=1&elapsed_time=7ms
event=TestCaseEnd&passed=1&elapsed_time=7ms
event=TestIterationEnd&passed=0&elapsed_time=50ms
event=TestProgramEnd&passed=0
)");
}

TEST(ResultStream, PassesTheProgramOnlyIfTheRunIsSound) {
  for (const bool broken : {false, true}) {
    FakeRun run({"A.a"});
    run.Start(MakeResultStream(run.Sink()));
    run.Pass(0);
    if (broken) run.Record(WorkerErrorIn("exit", "leaked"));
    run.Finish();
    EXPECT_TRUE(
        Has(run.written, broken ? "IterationEnd&passed=0&elapsed_time="
                                  "50ms\nevent=TestProgramEnd&passed=0\n"
                                : "IterationEnd&passed=1&elapsed_time="
                                  "50ms\nevent=TestProgramEnd&passed=1\n"));
  }
}

TEST(ResultStream, HoldsAnIterationUntilTheOneBeforeHasSettled) {
  FakeRun run({"A.a"});
  run.record.repeat = 2;
  run.Start(MakeResultStream(run.Sink()));
  run.reporter->IterationStarted(1, 0);
  TestResult early = ResultOf(0, Verdict::kPassed, {Ended(Outcome::kPassed)});
  early.iteration = 1;
  run.Settle(early);
  EXPECT_FALSE(Has(run.Take(), "TestStart"));
  run.Settle(ResultOf(0, Verdict::kFailed, {Ended(Outcome::kFailed)}));
  run.Finish();
  EXPECT_TRUE(Has(run.written,
                  "IterationEnd&passed=0&elapsed_time=0ms\nevent="
                  "TestIterationStart&iteration=1\n"));
  EXPECT_TRUE(Has(run.written, "IterationEnd&passed=1"));
}

}  // namespace

}  // namespace gtest_parallel::internal
