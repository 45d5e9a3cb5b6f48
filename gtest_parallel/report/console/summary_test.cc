#include "gtest_parallel/report/console/summary.h"

#include <chrono>
#include <string>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "gtest_parallel/report/rerun.h"
#include "gtest_parallel/report/wording.h"
#include "gtest_parallel/testing/records_testing.h"

namespace gtest_parallel::internal {
namespace {

std::string SummaryOf(FakeRun& run) { return FormatSummary(run.Finish(), {}); }

TEST(Summary, EndsABrokenRunWithItsCausesAndReconciliation) {
  FakeRun run({"A.a", "A.b", "A.c"});
  run.Start();
  run.Pass(0);
  run.Settle(ResultOf(1, Verdict::kCrashed,
                      {Ended(Outcome::kCrashed, "", {}, "killed by SIGSEGV")}));
  run.Settle(ResultOf(2, Verdict::kLost, {}, "no worker was left"));
  run.Record(WorkerErrorIn("restart budget", "it is spent"));
  EXPECT_EQ(SummaryOf(run),
            R"([==========] 2 of 3 tests from 1 test suite ran. (50 ms total)
[   LOST   ] 1 test lost: no worker was left
[   LOST   ] A.c
[  FAILED  ] 1 test, listed below:
[  FAILED  ] A.b
    killed by SIGSEGV
    rerun: ./db_test --gtest_filter=A.b

 1 FAILED TEST
[  ERROR   ] Worker error: restart budget, in gw1
    it is spent
BROKEN: 3 selected = 1 passed + 1 crashed + 1 lost; 1 worker error
)");
}

TEST(Summary, ShowsCountsThatDoNotReconcile) {
  FakeRun run({"A.a", "A.b"});
  run.Start();
  run.Pass(0);
  EXPECT_EQ(Reconciliation(run.Finish()),
            "BROKEN: 2 selected = 1 passed + 1 unaccounted for");
  run.Pass(1);
  run.Pass(1);
  EXPECT_EQ(Reconciliation(run.Finish()), "BROKEN: 2 selected != 3 passed");
}

TEST(Summary, StartsItsLastLineBeforeAnyColour) {
  FakeRun run({});
  run.Start();
  const std::string text = FormatSummary(run.Finish(), {/*color=*/true});
  EXPECT_TRUE(Has(text, "\x1b[0;32m[  PASSED  ]"));
  EXPECT_TRUE(absl::EndsWith(text, "\nPASSED: 0 selected\n"));
}

TEST(Summary, NamesOnlyTheCancelledTestsThatWereInFlight) {
  FakeRun run({"A.Hangs", "A.Waits"});
  run.Start();
  run.record.interrupted_by = "SIGTERM";
  run.Settle(ResultOf(0, Verdict::kCancelled, {Ended(Outcome::kCancelled)},
                      "SIGTERM"));
  run.Settle(ResultOf(1, Verdict::kCancelled, {}, "SIGTERM"));
  const std::string text = SummaryOf(run);
  EXPECT_TRUE(Has(text, "[ CANCELLED] A.Hangs\n"));
  EXPECT_TRUE(Has(text, "2 tests cancelled (1 never started): SIGTERM\n"));
  EXPECT_TRUE(Has(text, "\nINTERRUPTED: 2 selected = 2 cancelled;"));
  EXPECT_FALSE(Has(text, "A.Waits"));
  EXPECT_FALSE(Has(text, "PASSED"));
}

TEST(Summary, GroupsFailedInstancesByFamily) {
  FakeRun run({});
  for (const char* name : {"N/Q.Fills/0", "N/Q.Fills/1", "N/Q.Drains/0"}) {
    run.AddTest(name).value_param = "8";
  }
  for (const char* name : {"T/0.Sorts", "T/1.Sorts", "T/2.Sorts"}) {
    run.AddTest(name);
    run.record.catalog.suites.back().type_param = "int";
  }
  run.Start();
  for (const TestId test : {1U, 3U, 5U}) {
    run.Settle(ResultOf(test, Verdict::kFailed, {Ended(Outcome::kFailed)}));
  }
  const std::string text = SummaryOf(run);
  EXPECT_TRUE(Has(text,
                  "N/Q.Fills/*: 1 of 2 instances failed\n[  FAILED  ] "
                  "N/Q.Fills/1, where GetParam() = 8\n"));
  EXPECT_TRUE(Has(text,
                  "T/*.Sorts: 2 of 3 instances failed\n[  FAILED  ] T/0.Sorts, "
                  "where TypeParam = int\n"));
}

TEST(Summary, GroupsFailuresByTraceAndIterationsByTest) {
  FakeRun run({"A.a"});
  run.record.repeat = 2;
  run.Start();
  TestResult result =
      ResultOf(0, Verdict::kFailed,
               {Ended(Outcome::kFailed, "",
                      {FailureAt(1, "", {"x"}), FailureAt(2, "", {"y"}),
                       FailureAt(3, "", {"x"})})});
  run.Settle(result);
  result.iteration = 1;
  run.Settle(result);
  EXPECT_TRUE(Has(SummaryOf(run), R"([  FAILED  ] A.a
    in 2 iterations, first in iteration 1
    2 failures, first at a.cc:1, in x
    failure at a.cc:2, in y
    rerun: )"));
}

TEST(Summary, QuotesTheStartOfTheFirstMessageWithoutItsTrace) {
  FakeRun run({"A.a", "A.b"});
  run.Start();
  run.Settle(ResultOf(
      0, Verdict::kFailed,
      {Ended(Outcome::kFailed, "",
             {FailureAt(1, "Failed\nx\x07\nGoogle Test trace:\na.cc:1: t"),
              FailureAt(2, "second")})}));
  run.Settle(ResultOf(1, Verdict::kFailed,
                      {Ended(Outcome::kFailed, "",
                             {FailureAt(3, std::string(999, 'x') +
                                               "\n2\n3\n4\n5\n6\n7\n8\n9")})}));
  const std::string text = SummaryOf(run);
  EXPECT_TRUE(Has(text, "first at a.cc:1\n      x\\x07\n    rerun: "));
  EXPECT_TRUE(Has(text, "      " + std::string(200, 'x') + "...\n      2\n"));
  EXPECT_TRUE(Has(text, "      8\n      ...\n    rerun: "));
}

TEST(Summary, CountsManySkipsByTheirReasons) {
  FakeRun run({});
  for (int i = 0; i < 50; ++i) run.AddTest(absl::StrCat("A.t", i));
  run.Start();
  for (TestId i = 0; i < 50; ++i) {
    Part skip = FailureAt(1, i < 8    ? ""
                             : i < 38 ? "no GPU\nat all"
                                      : absl::StrCat("own ", i));
    skip.is_skip = true;
    run.Settle(
        ResultOf(i, Verdict::kSkipped, {Ended(Outcome::kSkipped, "", {skip})}));
  }
  const std::string text = SummaryOf(run);
  EXPECT_TRUE(Has(text, R"([  SKIPPED ] 50 tests.
    30 tests: no GPU (A.t8, ...)
    8 tests: no reason given (A.t0, ...)
    1 test: own 38 (A.t38)
)"));
  EXPECT_TRUE(Has(text, "(A.t45)\n    and 4 more, for other reasons;"));
}

TEST(Summary, SaysWhereItCutsAListOfLostTests) {
  FakeRun run({});
  for (int i = 0; i < 1002; ++i) run.AddTest(absl::StrCat("A.t", i));
  run.Start();
  for (TestId i = 0; i < 1002; ++i) run.Settle(ResultOf(i, Verdict::kLost));
  EXPECT_TRUE(Has(SummaryOf(run), "A.t999\n    and 2 more: this list stops"));
}

TEST(Summary, RepeatsFlakesSanitizerReportsAndWarnings) {
  FakeRun run({"A.a", "A.b"});
  run.Start();
  Attempt noisy = Ended(Outcome::kPassed);
  noisy.sanitizer_reports = {"SUMMARY: overflow"};
  run.Settle(ResultOf(0, Verdict::kPassed, {noisy}));
  run.Settle(ResultOf(1, Verdict::kFlaky,
                      {Ended(Outcome::kTimedOut, "", {}, "timed out"),
                       Ended(Outcome::kPassed)}));
  run.record.warnings = {"a rule matches no test"};
  run.record.counts.reruns = 1;
  run.record.counts.subtests = 4;
  const std::string text = SummaryOf(run);
  EXPECT_TRUE(Has(text, "A.a (passed)\n    SUMMARY: overflow\n"));
  EXPECT_TRUE(Has(text, "A.b\n    timed out\n    passed on attempt 2\n"));
  EXPECT_TRUE(Has(text, "[ WARNING  ] a rule matches no test\n"));
  EXPECT_TRUE(
      Has(text, "\nThis run had 1 rerun, 4 subtests and 1 warning.\nPASSED: "));
}

TEST(Summary, GivesTheMessageOfAnExceptionOutsideTests) {
  FakeRun run({"A.a"});
  run.Start();
  run.Pass(0);
  RunError error = WorkerErrorIn("Environment tear-down", "");
  error.kind = RunError::Kind::kFailure;
  error.part.emplace().message = "C++ exception thrown";
  run.Record(error);
  EXPECT_TRUE(Has(SummaryOf(run), "unknown file: C++ exception thrown\n"));
}

TEST(Summary, HintsAtDiagnosisOnlyWhereItCouldHelp) {
  FakeRun run({"A.a"});
  run.Start();
  run.Settle(ResultOf(0, Verdict::kFailed, {Ended(Outcome::kFailed)}));
  TestResult& result = run.record.results[0];
  EXPECT_FALSE(Has(SummaryOf(run), "--parallel_diagnose"));
  result.attempts[0].tests_before = 1;
  EXPECT_TRUE(Has(SummaryOf(run), "--parallel_diagnose"));
  result.diagnosis = {Diagnosis::Kind::kOrderDependent, {"B.b"}, "Fix it."};
  EXPECT_FALSE(Has(SummaryOf(run), "--parallel_diagnose"));
  EXPECT_TRUE(Has(SummaryOf(run), "    diagnosis: Fix it.\n"));
}

std::string SummaryOfTimes(int run_seconds, const std::vector<int>& seconds,
                           int slowest = 0) {
  FakeRun run({"A.a", "A.b", "B.c"});
  run.Start();
  run.record.settings.slowest = slowest;
  run.record.elapsed = std::chrono::seconds(run_seconds);
  run.record.suite_overheads = {std::nullopt, std::chrono::seconds(7)};
  for (const int time : seconds)
    run.record.last_results.push_back(
        {Verdict::kPassed, std::chrono::seconds(time)});
  return SummaryOf(run);
}

TEST(Summary, NamesATestThatAloneBoundsALongRun) {
  EXPECT_TRUE(Has(SummaryOfTimes(12, {1, 11, 2}),
                  "[   SLOW   ] A.b took 11s of this run's 12s; more workers "
                  "cannot shorten it\n"));
  EXPECT_FALSE(Has(SummaryOfTimes(10, {1, 9, 2}), "SLOW"));
  EXPECT_FALSE(Has(SummaryOfTimes(12, {10, 11, 1}), "SLOW"));
  EXPECT_FALSE(Has(SummaryOfTimes(30, {1, 11, 2}), "SLOW"));
}

TEST(Summary, ListsTheSlowestTestsAndSuitesOnRequest) {
  EXPECT_TRUE(Has(SummaryOfTimes(12, {1, 5, 2}, 2), R"([ SLOWEST  ] Tests:
       5.000s A.b
       2.000s B.c
[ SLOWEST  ] Suites, each with one set-up:
       9.000s B
       6.000s A
)"));
}

TEST(Summary, FoldsTheFailuresOfOneCauseAndNoOthers) {
  FakeRun run({"A.Other"});
  for (int i = 0; i < 200; ++i)
    run.AddTest("P.Fails/" + std::to_string(i)).value_param = std::to_string(i);
  run.Start();
  for (TestId test = 0; test <= 200; ++test) {
    const int line = test == 0 || test == 50 ? 9 : 7;
    run.Settle(ResultOf(test, Verdict::kFailed,
                        {Ended(Outcome::kFailed, "",
                               {FailureAt(line, std::to_string(test))})}));
  }
  EXPECT_TRUE(Has(SummaryOf(run), R"([  FAILED  ] 201 tests, listed below:
[  FAILED  ] A.Other
    failure at a.cc:9
      0
    rerun: ./db_test --gtest_filter=A.Other
P.Fails/*: 200 of 200 instances failed
[  FAILED  ] P.Fails/0, where GetParam() = 0
    failure at a.cc:7
      1
    rerun: ./db_test --gtest_filter=P.Fails/0
    and 198 more with this cause:
      198 of P.Fails/*
[  FAILED  ] P.Fails/49, where GetParam() = 49
    failure at a.cc:9
      50
    rerun: ./db_test --gtest_filter=P.Fails/49

201 FAILED TESTS
)"));
}

TEST(Summary, FoldsNoCrashesWhosePlacesAreUnknown) {
  FakeRun run({"A.a", "A.b", "A.c", "A.d", "A.e", "A.f", "A.g"});
  run.Start();
  for (TestId test = 0; test < 7; ++test) {
    run.Settle(
        ResultOf(test, Verdict::kCrashed,
                 {Ended(Outcome::kCrashed, "", {}, "killed by SIGKILL")}));
  }
  EXPECT_TRUE(Has(SummaryOf(run), "--gtest_filter=A.g\n"));
}

TEST(RerunCommand, QuotesWordsAndDisarmsFilterOperators) {
  FakeRun run({"A.x-y:z*", "A.DISABLED_b"});
  Catalog& catalog = run.record.catalog;
  catalog.binaries[0].path = "./my test";
  catalog.binaries[0].rerun_arguments = {"--db=a b"};
  const auto command = [&](TestId test) {
    return RerunCommand(run.record, ResultOf(test, Verdict::kFailed,
                                             {Ended(Outcome::kFailed)}));
  };
  EXPECT_EQ(command(0), "'./my test' '--db=a b' '--gtest_filter=A.x?y?z?'");
  EXPECT_TRUE(Has(command(1), "--gtest_also_run_disabled_tests"));
  catalog.binaries[0].abilities = kCommand;
  EXPECT_EQ(command(0), "'./my test' '--db=a b'");
}

}  // namespace

}  // namespace gtest_parallel::internal
