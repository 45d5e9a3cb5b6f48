// The ledger and the transcripts that it is given.
#include "gtest_parallel/supervise/ledger.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/supervise/tool_reports.h"
#include "gtest_parallel/supervise/transcript.h"
#include "tests/simulation/world_testing.h"

namespace gtest_parallel::internal {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Attempt Ended(Outcome outcome) {
  Attempt attempt;
  attempt.outcome = outcome;
  return attempt;
}

// Three tests, of which the first two are selected.
class LedgerTest : public testing::Test {
 protected:
  static World ThreeTests() {
    World three;
    three.Add("A", {{}}, 3);
    return three;
  }

  LedgerTest() {
    ledger.OpenProcess({});
    ledger.Expect(selected, 0);
  }
  // True if the test is to be rerun.
  bool Enter(TestId test, int64_t iteration, Attempt attempt) {
    const bool is_rerun = ledger.Append(test, iteration, std::move(attempt));
    is_rerun ? ledger.AwaitRerun(test, iteration)
             : ledger.Settle(test, iteration);
    return is_rerun;
  }

  RunStatus Close() {
    ledger.Close({});
    return record.status;
  }

  World world = ThreeTests();
  RunRecord& record = world.record;
  const std::vector<TestId> selected = {0, 1};
  Reporter reporter;
  Ledger ledger{record, world.plan, reporter};
};

TEST_F(LedgerTest, ATestThatNobodyReportsIsLost) {
  Enter(0, 0, Ended(Outcome::kPassed));
  EXPECT_EQ(Close(), RunStatus::kBroken);
  EXPECT_EQ(record.results.at(1).verdict, Verdict::kLost);
}

TEST_F(LedgerTest, ASecondVerdictIsRefusedAndBreaksTheRun) {
  for (const TestId test : {0U, 0U, 1U})
    Enter(test, 0, Ended(Outcome::kPassed));
  EXPECT_EQ(Close(), RunStatus::kBroken);
  EXPECT_EQ(record.counts[Verdict::kPassed], 2U);
}

TEST_F(LedgerTest, AnUnselectedTestCannotStandInForAMissingOne) {
  Enter(0, 0, Ended(Outcome::kPassed));
  Enter(2, 0, Ended(Outcome::kPassed));
  EXPECT_EQ(Close(), RunStatus::kBroken);
  EXPECT_EQ(record.counts[Verdict::kLost], 1U);
}

TEST_F(LedgerTest, AFailureStandsIfItsRerunNeverComes) {
  world.policy().reruns = 1;
  EXPECT_TRUE(Enter(0, 0, Ended(Outcome::kFailed)));
  ledger.Abandon(0, 0, Verdict::kSkipped, "an Environment skipped");
  EXPECT_EQ(record.results.at(0).verdict, Verdict::kFailed);
}

TEST_F(LedgerTest, NeitherRerunNorXfailExcusesASanitizerReport) {
  world.policy().reruns = 1;
  world.Rule(1).xfail = true;
  Attempt attempt = Ended(Outcome::kFailed);
  attempt.sanitizer_reports = {
      "SUMMARY: AddressSanitizer: heap-use-after-free"};
  EXPECT_FALSE(Enter(0, 0, attempt));
  EXPECT_FALSE(Enter(1, 0, attempt));
  EXPECT_EQ(record.counts[Verdict::kFailed], 2U);
}

TEST_F(LedgerTest, PlainPassesAreOnlyCountedUnlessAReportNeedsThem) {
  world.plan.keep_passed = false;
  Enter(0, 0, Ended(Outcome::kPassed));
  Enter(1, 0, Ended(Outcome::kSkipped));
  EXPECT_EQ(Close(), RunStatus::kPassed);
  ASSERT_EQ(record.results.size(), 1U);
  EXPECT_EQ(record.results[0].verdict, Verdict::kSkipped);
}

TEST_F(LedgerTest, ALaterPassDoesNotMendATestsLastResult) {
  ledger.Expect(selected, 1);
  Enter(0, 0, Ended(Outcome::kFailed));
  Enter(0, 1, Ended(Outcome::kPassed));
  EXPECT_EQ(record.last_results[0].verdict, Verdict::kFailed);
}

TEST_F(LedgerTest, AnEndlessRunKeepsSoManyResultsAndEachFirstFailure) {
  record.repeat = -1;
  constexpr auto kFull = static_cast<int64_t>(kMaxEndlessResults / 2);
  for (int64_t iteration = 0; iteration < kFull + 3; ++iteration) {
    if (iteration > 0) ledger.Expect(selected, iteration);
    Enter(0, iteration, Ended(Outcome::kPassed));
    Enter(1, iteration,
          Ended(iteration > kFull ? Outcome::kFailed : Outcome::kPassed));
  }
  EXPECT_EQ(record.counts[Verdict::kFailed], 2U);
  ASSERT_EQ(record.results.size(), kMaxEndlessResults + 1);
  EXPECT_EQ(record.results.back().verdict, Verdict::kFailed);
}

TEST_F(LedgerTest, PastTheRunsBudgetOutputAndMessagesAreAbridged) {
  Attempt attempt = Ended(Outcome::kFailed);
  attempt.output.assign(kMiB, 'o');
  attempt.parts.emplace_back().message.assign(kMaxMessageBytes, 'm');
  Attempt huge = attempt;
  huge.parts[0].message.assign(kRunOutputBytes, 'm');
  Enter(0, 0, std::move(huge));
  Enter(1, 0, attempt);
  EXPECT_EQ(record.results.at(0).attempts.at(0).output.size(), kMiB);
  const Attempt& kept = record.results.at(1).attempts.at(0);
  EXPECT_LT(kept.output.size() + kept.parts.at(0).message.size(), 5 * kKiB);
}

TEST_F(LedgerTest, RepeatedErrorsAreCountedAndNoFloodHidesAWorkerError) {
  Enter(0, 0, Ended(Outcome::kPassed));
  Enter(1, 0, Ended(Outcome::kPassed));
  RunError error;
  error.kind = RunError::Kind::kFailure;
  for (int i = 0; i < 4000; ++i) {
    error.message = absl::StrCat(i / 2);
    ledger.AddError(error);
  }
  EXPECT_EQ(record.errors.size(), 1001U);
  EXPECT_EQ(record.errors[0].occurrences, 2U);
  ledger.AddError(RunError());
  EXPECT_EQ(Close(), RunStatus::kBroken);
}

Attempt Take(Transcript& transcript, Outcome outcome = Outcome::kFailed) {
  Attempt attempt = Ended(outcome);
  transcript.MoveInto(attempt);
  return attempt;
}

TEST(Transcript, KeepsTheHeadAndTailOfLongOutputAndPlacesFailuresInThem) {
  const std::string head(kOutputEdgeBytes, 'h');
  const std::string tail(kOutputEdgeBytes - 3, 't');
  Transcript transcript;
  transcript.AddOutput({"abc", 0, ""});
  transcript.AddPart({});
  transcript.AddOutput({head.substr(3) + "cut", 0, ""});
  transcript.AddPart({});
  transcript.AddOutput({"cut", 1000, tail});
  transcript.AddPart({});
  transcript.AddOutput({"xyz", 0, ""});
  const Attempt attempt = Take(transcript);
  EXPECT_TRUE(attempt.output ==
              "abc" + head.substr(3) + CutMark(1006) + tail + "xyz");
  ASSERT_EQ(attempt.parts.size(), 3U);
  EXPECT_EQ(attempt.parts[0].output_position, 3U);
  EXPECT_EQ(attempt.parts[1].output_position,
            head.size() + CutMark(1006).size());
  EXPECT_EQ(attempt.parts[2].output_position, attempt.output.size() - 3);
  EXPECT_THAT(Take(transcript).output, IsEmpty());
}

TEST(Transcript, ASanitizerReportSurvivesTheCut) {
  const std::string filler = std::string(kMiB, '.') + "\n";
  Transcript transcript;
  transcript.AddOutput({"SUMMARY: ThreadSanitizer: early\n" + filler, 0, ""});
  transcript.AddOutput({"SUMMARY: Address", 0, ""});
  transcript.AddOutput({"Sanitizer: in the middle\n", 0, ""});
  transcript.AddOutput({filler, 0, ""});
  EXPECT_THAT(Take(transcript).sanitizer_reports,
              ElementsAre("SUMMARY: ThreadSanitizer: early",
                          "SUMMARY: AddressSanitizer: in the middle"));
}

TEST(Transcript, MarksFailuresPastTheLimit) {
  Transcript added;
  for (size_t i = 0; i < kMaxFailuresPerAttempt + 2; ++i) added.AddPart({});
  Transcript replaced;
  replaced.Replace("", std::vector<Part>(kMaxFailuresPerAttempt + 2));
  for (const Attempt& attempt : {Take(added), Take(replaced)}) {
    EXPECT_EQ(attempt.parts.size(), kMaxFailuresPerAttempt);
    EXPECT_THAT(attempt.output, HasSubstr("2 more failures cut"));
  }
}

TEST(Transcript, PassedSubtestsDoNotCrowdOutAFailedOne) {
  Transcript transcript;
  for (uint32_t id = 0; id <= kMaxSubtestsPerAttempt + 1; ++id) {
    transcript.StartSubtest(id, "s");
    transcript.EndSubtest(
        id, id > kMaxSubtestsPerAttempt ? Outcome::kFailed : Outcome::kPassed);
  }
  const Attempt attempt = Take(transcript);
  EXPECT_EQ(attempt.subtests.back().outcome, Outcome::kFailed);
  EXPECT_THAT(attempt.output, HasSubstr("1 more subtest cut"));
}

TEST(Transcript, ASubtestInFlightTakesTheAttemptsOutcome) {
  Transcript transcript;
  transcript.StartSubtest(1, "outer");
  transcript.StartSubtest(2, "outer / done");
  transcript.EndSubtest(2, Outcome::kPassed);
  EXPECT_EQ(transcript.SubtestInFlight(), "outer");
  const Attempt attempt = Take(transcript, Outcome::kCrashed);
  ASSERT_EQ(attempt.subtests.size(), 2U);
  EXPECT_EQ(attempt.subtests[0].outcome, Outcome::kPassed);
  EXPECT_EQ(attempt.subtests[1].outcome, Outcome::kCrashed);
}

TEST(SanitizerReports, AreFoundOnceEachAndNotInOrdinaryOutput) {
  EXPECT_THAT(
      SanitizerReports("a.cc:7:3: runtime error: signed integer overflow\n"
                       "SUMMARY: UndefinedBehaviorSanitizer: a.cc:7:3\n"
                       "SUMMARY: ThreadSanitizer: data race b.cc:9\n"),
      ElementsAre(HasSubstr("overflow"), HasSubstr("data race")));
  EXPECT_THAT(SanitizerReports("SUMMARY: 3 rows\nparser: runtime error: eof\n"),
              IsEmpty());
}

}  // namespace
}  // namespace gtest_parallel::internal
