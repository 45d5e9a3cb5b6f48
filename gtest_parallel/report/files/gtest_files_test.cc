#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "gtest_parallel/report/files/foreign_formats.h"
#include "gtest_parallel/testing/records_testing.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

std::string Xml(const RunRecord& record) {
  std::string text = Written(WriteGtestXml, record);
  RE2::GlobalReplace(&text, R"( time(stamp)?="[^"]*")", "");
  return text;
}

std::string Json(const RunRecord& record) {
  std::string text = Written(WriteGtestJson, record);
  RE2::GlobalReplace(&text, R"( *"time(stamp)?": "[^"]*",\n)", "");
  return text;
}

Attempt Failed(const std::string& message) {
  return Ended(Outcome::kFailed, "", {FailureAt(7, message)});
}

Attempt Skipped() {
  Part skip = FailureAt(8, "why");
  skip.is_skip = true;
  return Ended(Outcome::kSkipped, "", {skip});
}

Attempt CutOff(Outcome outcome) {
  return Ended(outcome, "printed", {}, "cut off");
}

RunRecord RunOf(Verdict verdict, std::vector<Attempt> attempts,
                std::string reason = "") {
  FakeRun run({"A.a"});
  run.Start();
  run.Settle(ResultOf(0, verdict, std::move(attempts), std::move(reason)));
  return run.Finish();
}

RunRecord OrdinaryRun() {
  FakeRun run({"A.pass", "A.fail", "A.skip", "A.DISABLED_d", "B.other"});
  Catalog& catalog = run.record.catalog;
  catalog.tests[0].value_param = "\"x\"";
  catalog.tests[3].selection = Selection::kDisabled;
  catalog.tests[4].selection = Selection::kExcluded;
  run.record.properties = {{"run", "r"}};
  run.record.suite_properties[0] = {{"suite", "s"}};
  run.Start();
  Attempt pass = Ended(Outcome::kPassed, "not in the file");
  pass.properties = {{"k", "a/b"}};
  run.Settle(ResultOf(0, Verdict::kPassed, {pass}));
  run.Settle(ResultOf(1, Verdict::kFailed, {Failed("1 < 2")}));
  run.Settle(ResultOf(2, Verdict::kSkipped, {Skipped()}));
  return run.Finish();
}

TEST(GtestXml, HasTheStockFormOfAnOrdinaryRun) {
  EXPECT_EQ(Xml(OrdinaryRun()), R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="1" disabled="1" errors="0" run="r" name="AllTests">
  <testsuite name="A" tests="4" failures="1" disabled="1" skipped="1" errors="0" suite="s">
    <testcase name="pass" value_param="&quot;x&quot;" file="a.cc" line="1" status="run" result="completed" classname="A">
      <properties>
        <property name="k" value="a/b"/>
      </properties>
    </testcase>
    <testcase name="fail" file="a.cc" line="1" status="run" result="completed" classname="A">
      <failure message="a.cc:7&#x0A;1 &lt; 2" type=""><![CDATA[a.cc:7
1 < 2]]></failure>
    </testcase>
    <testcase name="skip" file="a.cc" line="1" status="run" result="skipped" classname="A">
      <skipped message="a.cc:8&#x0A;why"><![CDATA[a.cc:8
why]]></skipped>
    </testcase>
    <testcase name="DISABLED_d" file="a.cc" line="1" status="notrun" result="suppressed" classname="A" />
  </testsuite>
</testsuites>
)");
}

TEST(GtestJson, HasTheStockFormOfAnOrdinaryRun) {
  const std::string json = Json(OrdinaryRun());
  EXPECT_TRUE(Has(json, R"({
  "tests": 4,
  "failures": 1,
  "disabled": 1,
  "errors": 0,
  "run": "r",
  "name": "AllTests",
  "testsuites": [
    {
      "name": "A",)"));
  EXPECT_TRUE(Has(json, R"(
          "classname": "A",
          "k": "a\/b"
        },
        {
          "name": "fail",
          "file": "a.cc",
          "line": 1,
          "status": "RUN",
          "result": "COMPLETED",
          "classname": "A",
          "failures": [
            {
              "failure": "a.cc:7\n1 < 2",
              "type": ""
            }
          ]
        },)"));
  EXPECT_FALSE(Has(json, "why"));
}

TEST(GtestFiles, FollowANewerGoogleTest) {
  RunRecord record = OrdinaryRun();
  record.catalog.binaries[0].googletest_minor = 15;
  EXPECT_TRUE(Has(Json(record), R"("skipped": [)"));
  EXPECT_TRUE(Has(Xml(record), R"( suite="s">)"));
  record.catalog.binaries[0].googletest_minor = 16;
  EXPECT_TRUE(Has(Xml(record), R"(errors="0" name="AllTests">
  <properties>
    <property name="run" value="r"/>
  </properties>
  <testsuite name="A" tests="4" failures="1" disabled="1" skipped="1" errors="0">
    <properties>
      <property name="suite" value="s"/>)"));
  EXPECT_TRUE(Has(Json(record), R"("skipped": [
            {
              "message": "a.cc:8\nwhy")"));
}

TEST(GtestFiles, ShuffleTheSuitesOnlyFromGoogleTest18) {
  FakeRun run({"A.a", "B.b", "C.c"});
  run.record.shuffled = true;
  run.record.seed = 4;
  const auto a_comes_first = [&run] {
    const std::string xml = Xml(run.record);
    return xml.find(R"(name="A")") < xml.find(R"(name="B")");
  };
  EXPECT_TRUE(a_comes_first());
  run.record.catalog.binaries[0].googletest_minor = 18;
  EXPECT_FALSE(a_comes_first());
}

TEST(GtestFiles, KeepAPropertyFromReplacingAFieldOrBreakingTheSyntax) {
  RunRecord record = RunOf(Verdict::kFailed, {Failed("x")});
  record.properties = {{"failures", "0"}, {"two words", "v"}};
  EXPECT_TRUE(
      Has(Xml(record), R"(failures="1" disabled="0" errors="0" name="AllTests">
  <properties>
    <property name="failures" value="0"/>
    <property name="two words" value="v"/>)"));
  EXPECT_FALSE(Has(Json(record), R"("failures": "0")"));
}

TEST(GtestFiles, HoldOnlyWhatTheirFormatsAllow) {
  const RunRecord record =
      RunOf(Verdict::kFailed, {Failed("\xff \xEF\xBF\xBF \x1b ]]\x01> &'")});
  EXPECT_TRUE(Has(Xml(record),
                  "message=\"a.cc:7&#x0A;\uFFFD \uFFFD  ]]&gt; &amp;&apos;\" "
                  "type=\"\"><![CDATA[a.cc:7\n\uFFFD \uFFFD  "
                  "]]>]]&gt;<![CDATA[ &']]></failure>"));
  EXPECT_TRUE(Has(Json(record), "\uFFFD \xEF\xBF\xBF \\u001b ]]\\u0001> &'"));
}

TEST(GtestXml, ShowsATestThatWasCutOffAsAnErrorWithItsOutput) {
  for (const auto& [verdict, outcome] :
       {std::pair(Verdict::kCrashed, Outcome::kCrashed),
        std::pair(Verdict::kTimedOut, Outcome::kTimedOut),
        std::pair(Verdict::kCancelled, Outcome::kCancelled)}) {
    const std::string xml = Xml(RunOf(verdict, {CutOff(outcome)}));
    EXPECT_TRUE(Has(xml, R"(tests="1" failures="0" disabled="0" errors="1")"));
    EXPECT_TRUE(Has(
        xml, absl::StrCat(R"(<error message="cut off" type=")", Name(verdict),
                          "\"><![CDATA[cut off\nprinted]]></error>")));
  }
}

TEST(GtestFiles, ShowALostTestAsAnError) {
  const RunRecord record = RunOf(Verdict::kLost, {}, "no worker");
  EXPECT_TRUE(Has(Xml(record), R"(<error message="no worker" type="lost">)"));
  EXPECT_TRUE(Has(Json(record), "{\n  \"tests\": 1,\n  \"failures\": 1,"));
  EXPECT_TRUE(Has(Json(record), R"("type": "lost")"));
}

TEST(GtestXml, BlamesTheRunForATestThatNeverStarted) {
  const std::string xml = Xml(RunOf(Verdict::kCancelled, {}, "out of time"));
  EXPECT_TRUE(Has(xml, R"(<skipped message="a.cc:1&#x0A;out of time">)"));
  EXPECT_TRUE(
      Has(xml, R"(<error message="the run failed: 1 selected, 1 cancelled")"));
}

TEST(GtestXml, SaysThatARunWasInterruptedThoughEveryTestPassed) {
  RunRecord record = RunOf(Verdict::kPassed, {Ended(Outcome::kPassed)});
  record.interrupted_by = "SIGTERM";
  record.status = Judge(record);
  EXPECT_TRUE(Has(Xml(record),
                  R"(<error message="the run was interrupted by SIGTERM)"));
}

TEST(GtestXml, PassesAnExpectedFailureAndFailsAnUnexpectedPass) {
  const std::string xfailed = Xml(RunOf(Verdict::kXfailed, {Failed("known")}));
  EXPECT_FALSE(Has(xfailed, "<failure"));
  EXPECT_TRUE(Has(xfailed, "a.cc:7\nknown]]></system-out>"));
  EXPECT_TRUE(
      Has(Xml(RunOf(Verdict::kXpassed, {Ended(Outcome::kPassed)}, "remove it")),
          R"(<failure message="remove it" type="xpassed">)"));
}

TEST(GtestXml, ShowsTheFailedAttemptsOfAFlakyTestWithoutCountingThem) {
  RunRecord record = RunOf(
      Verdict::kFlaky,
      {Failed("first"), CutOff(Outcome::kCrashed), Ended(Outcome::kPassed)});
  const std::string xml = Xml(record);
  EXPECT_TRUE(Has(xml, R"(tests="1" failures="0" disabled="0" errors="0")"));
  EXPECT_TRUE(Has(xml, R"(
      <flakyFailure message="a.cc:7&#x0A;first" type="failed"><stackTrace><![CDATA[a.cc:7
first]]></stackTrace></flakyFailure>
      <flakyError message="cut off" type="crashed">)"));
  record.fail_on_flaky = true;
  record.status = Judge(record);
  EXPECT_TRUE(Has(Xml(record), R"(<failure message="passed only on a rerun)"));
}

TEST(GtestXml, ShowsOneAttemptOfAFailedTestAndTheOthersAsReruns) {
  const std::string xml =
      Xml(RunOf(Verdict::kFailed, {CutOff(Outcome::kTimedOut), Failed("second"),
                                   Failed("third")}));
  EXPECT_TRUE(Has(xml, R"(<failure message="a.cc:7&#x0A;third")"));
  EXPECT_TRUE(Has(xml, R"(<rerunError message="cut off" type="timed_out">)"));
  EXPECT_TRUE(Has(xml, R"(<rerunFailure message="a.cc:7&#x0A;second")"));
}

TEST(GtestXml, ShowsTheFailureBeforeARerunThatSkipped) {
  const std::string xml =
      Xml(RunOf(Verdict::kFailed, {Failed("first"), Skipped()}));
  EXPECT_TRUE(Has(xml, R"(<failure message="a.cc:7&#x0A;first")"));
  EXPECT_FALSE(Has(xml, "<skipped"));
}

TEST(GtestXml, ShowsWhatWentWrongOutsideTestsUnderItsPhase) {
  FakeRun run({"A.a"});
  run.Start();
  run.Pass(0);
  RunError assertion = WorkerErrorIn("TearDownTestSuite of A", "");
  assertion.kind = RunError::Kind::kFailure;
  assertion.suite = 0;
  assertion.part = FailureAt(3, "bad");
  run.Record(assertion);
  run.Record(WorkerErrorIn("exit", "hung"));
  const std::string xml = Xml(run.Finish());
  EXPECT_TRUE(Has(xml, R"(tests="3" failures="1" disabled="0" errors="1")"));
  EXPECT_TRUE(Has(xml, R"(
    <testcase name="TearDownTestSuite of A" status="run" result="completed" classname="A">
      <failure message="a.cc:3&#x0A;bad")"));
  EXPECT_TRUE(Has(xml, R"(
    <testcase name="exit" status="run" result="completed" classname="NonTestSuiteFailure">
      <error message="gw1: hung" type="worker_error">)"));
}

TEST(GtestXml, LetsNoLaterIterationHideAFailureOrAFlake) {
  FakeRun run({"A.fails", "A.flakes"});
  run.record.repeat = 2;
  run.Start();
  run.Settle(ResultOf(0, Verdict::kFailed, {Failed("once")}));
  run.Settle(
      ResultOf(1, Verdict::kFlaky, {Failed("x"), Ended(Outcome::kPassed)}));
  for (const TestId test : {0U, 1U}) {
    run.Pass(test);
    run.record.results.back().iteration = 1;
  }
  const std::string xml = Xml(run.Finish());
  EXPECT_TRUE(Has(xml, R"(<testsuites tests="2" failures="1")"));
  EXPECT_TRUE(Has(xml, "<flakyFailure"));
}

TEST(GtestXml, KeepsTheSuitesOfSeveralBinariesApart) {
  FakeRun run({"A.a"});
  run.AddBinary("net_test");
  run.record.catalog.AddSuite("A", std::nullopt);
  run.AddTest("A.a");
  run.Start();
  run.Pass(0);
  run.Pass(1);
  const std::string xml = Xml(run.Finish());
  EXPECT_TRUE(Has(xml, R"(<testsuite name="db_test.A" tests="1")"));
  EXPECT_TRUE(Has(xml, R"(<testsuite name="net_test.A" tests="1")"));
}

}  // namespace
}  // namespace gtest_parallel::internal
