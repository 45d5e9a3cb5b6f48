#include "gtest_parallel/report/merge/merge.h"

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "gtest_parallel/report/files/foreign_formats.h"
#include "gtest_parallel/report/files/json_report.h"
#include "gtest_parallel/report/wording.h"
#include "gtest_parallel/testing/records_testing.h"

namespace gtest_parallel::internal {
namespace {

using std::chrono::milliseconds;

// A passing run of the tests, of seven, that stock deals to this shard.
RunRecord ShardOf(int index, int total = 3) {
  FakeRun run({"A.a", "A.b", "B.c", "B.twin", "B.twin", "C.f", "C.g"});
  run.record.shard = {index, total};
  std::vector<TestId> own;
  for (int test = 0; test < 7; ++test) {
    const auto id = static_cast<TestId>(test);
    if (test % total == index) {
      own.push_back(id);
    } else {
      run.record.catalog.tests[id].selection = Selection::kExcluded;
    }
  }
  run.Start();
  for (const TestId test : own) run.Pass(test);
  return run.Finish();
}

class Merge : public testing::Test {
 protected:
  std::vector<ShardReport> Reports() const {
    std::vector<ShardReport> reports;
    reports.reserve(shards_.size());
    for (const RunRecord& shard : shards_) {
      reports.push_back({absl::StrCat(reports.size(), ".json"),
                         ParseJsonReport(Written(WriteJsonReport, shard))});
    }
    return reports;
  }

  RunRecord Merged() const { return MergeShards(Reports()); }

  // The merge's own errors, one a line, after checking that they break it.
  static std::string Problems(const RunRecord& run) {
    EXPECT_EQ(run.status, RunStatus::kBroken);
    EXPECT_EQ(run.counts.Settled(), run.counts.selected);
    EXPECT_TRUE(Has(Written(WriteGtestXml, run), "<error "));
    std::string text;
    for (const RunError& error : run.errors) {
      if (error.phase == "merge") absl::StrAppend(&text, error.message, "\n");
    }
    return text;
  }

  std::vector<RunRecord> shards_ = {ShardOf(0), ShardOf(1), ShardOf(2)};
};

TEST_F(Merge, RestoresTheListingFromShardsInAnyOrder) {
  std::swap(shards_[0], shards_[2]);
  const RunRecord run = Merged();
  std::string names;
  for (const TestResult& result : run.results) {
    absl::StrAppend(&names, run.catalog.FullName(result.test), " ");
  }
  EXPECT_EQ(names, "A.a A.b B.c B.twin B.twin C.f C.g ");
  EXPECT_EQ(Reconciliation(run), "PASSED: 7 selected = 7 passed");
}

TEST_F(Merge, AcceptsShardsThatGotNoTest) {
  shards_.clear();
  for (int index = 0; index < 9; ++index) shards_.push_back(ShardOf(index, 9));
  EXPECT_EQ(Reconciliation(Merged()), "PASSED: 7 selected = 7 passed");
}

TEST_F(Merge, AcceptsAnotherNameForTheOneBinary) {
  shards_[1].catalog.binaries[0].name = "downloaded";
  EXPECT_EQ(Merged().catalog.binaries.size(), 1);
  EXPECT_EQ(Merged().status, RunStatus::kPassed);
}

TEST_F(Merge, PutsAllAttemptsOnOneClock) {
  shards_[1].started += milliseconds(1000);
  const RunRecord run = Merged();
  EXPECT_EQ(run.results.at(1).attempts.at(0).start, milliseconds(1000));
  EXPECT_EQ(run.elapsed, milliseconds(1050));
}

TEST_F(Merge, FailsWhereOneShardFailed) {
  RunRecord& shard = shards_[1];
  shard.results[0] = ResultOf(1, Verdict::kFailed, {Ended(Outcome::kFailed)});
  --shard.counts[Verdict::kPassed];
  ++shard.counts[Verdict::kFailed];
  shard.status = Judge(shard);
  EXPECT_EQ(Reconciliation(Merged()),
            "FAILED: 7 selected = 6 passed + 1 failed");
}

TEST_F(Merge, KeepsAWorkerErrorWithItsShardAndSuite) {
  RunRecord& shard = shards_[2];
  shard.errors.push_back(WorkerErrorIn("TearDownTestSuite of C", "hung"));
  shard.errors[0].suite = 2;
  shard.status = Judge(shard);
  const RunRecord run = Merged();
  EXPECT_EQ(Problems(run), "");
  EXPECT_EQ(run.errors.at(0).message, "in shard 2: hung");
  EXPECT_EQ(run.errors.at(0).suite, 2);
}

TEST_F(Merge, NamesMissingShards) {
  shards_ = {ShardOf(1, 5)};
  const RunRecord run = Merged();
  EXPECT_TRUE(Has(Problems(run), "shard 0 of 5 is missing"));
  EXPECT_TRUE(Has(Problems(run), "shards 2 to 4 of 5 are missing"));
  EXPECT_EQ(Reconciliation(run),
            "BROKEN: 2 selected = 2 passed; 2 merge errors");
}

TEST_F(Merge, IsBrokenWithNoReport) {
  shards_.clear();
  EXPECT_EQ(Problems(Merged()), "there is no report to merge\n");
}

TEST_F(Merge, NamesAnUnreadableReportAndTheShardThatItLeavesMissing) {
  std::vector<ShardReport> reports = Reports();
  reports[0].report = absl::InvalidArgumentError("0.json is cut short");
  const std::string problems = Problems(MergeShards(reports));
  EXPECT_TRUE(Has(problems, "0.json is cut short\nshard 0 of 3 is missing"));
}

TEST_F(Merge, CountsADuplicateOnce) {
  shards_.push_back(ShardOf(1));
  EXPECT_TRUE(
      Has(Problems(Merged()), "shard 1 (3.json) is a duplicate of 1.json"));
  EXPECT_EQ(Merged().counts.selected, 7);
}

TEST_F(Merge, BlamesTheOddBuildEvenIfItComesFirst) {
  shards_[0].catalog.binaries[0].collection_hash = 1;
  const RunRecord run = Merged();
  EXPECT_TRUE(Has(Problems(run), "shard 0 (0.json) is of a different build"));
  EXPECT_EQ(Reconciliation(run),
            "BROKEN: 4 selected = 4 passed; 1 merge error");
}

TEST_F(Merge, RefusesAnotherSplit) {
  shards_[2] = ShardOf(2, 4);
  EXPECT_TRUE(Has(Problems(Merged()), "(2.json) is of a different split"));
  EXPECT_TRUE(Has(Problems(Merged()), "shard 2 of 3 is missing"));
}

TEST_F(Merge, RefusesFlagsThatSelectOtherTests) {
  shards_[1].filter = "A.*";
  EXPECT_TRUE(Has(Problems(Merged()), "with --gtest_filter='A.*', against"));
  shards_[1] = ShardOf(1);
  shards_[1].also_run_disabled = true;
  EXPECT_TRUE(Has(Problems(Merged()), "--gtest_also_run_disabled_tests"));
  shards_[1] = ShardOf(1);
  shards_[1].repeat = 2;
  EXPECT_TRUE(Has(Problems(Merged()), "--gtest_repeat=2"));
}

TEST_F(Merge, LosesATestThatIsCountedButNotListed) {
  shards_[0].results.pop_back();
  const RunRecord run = Merged();
  EXPECT_TRUE(Has(Problems(run), "it counts 3 passed but 2 listed"));
  EXPECT_EQ(run.counts[Verdict::kLost], 1);
}

TEST_F(Merge, BelievesAListedFailureOverTheCounts) {
  shards_[0].results[0].verdict = Verdict::kFailed;
  const RunRecord run = Merged();
  EXPECT_TRUE(Has(Problems(run), "0 failed but 1 listed"));
  EXPECT_EQ(run.counts[Verdict::kFailed], 1);
}

TEST_F(Merge, RefusesAStatusThatTheCountsDoNotBearOut) {
  shards_[1].status = RunStatus::kBroken;
  EXPECT_TRUE(Has(Problems(Merged()), R"(has the status "broken", but)"));
}

TEST_F(Merge, NamesAnInterruptedShard) {
  shards_[1].interrupted_by = "SIGTERM";
  shards_[1].status = RunStatus::kInterrupted;
  EXPECT_TRUE(
      Has(Problems(Merged()), "shard 1 (1.json) was interrupted by SIGTERM"));
}

TEST_F(Merge, NoticesAShardThatIsTooSmall) {
  shards_[1].results.pop_back();
  shards_[1].counts.selected = shards_[1].counts[Verdict::kPassed] = 1;
  EXPECT_TRUE(Has(Problems(Merged()), "has 3 tests of db_test and shard 1"));
}

TEST_F(Merge, NoticesShardsThatRanTheSameTests) {
  shards_[2] = ShardOf(1);
  shards_[2].shard.index = 2;
  EXPECT_TRUE(
      Has(Problems(Merged()), "shards 1 and 2 both ran 2 tests, first A.b"));
}

TEST_F(Merge, StaysBrokenWhenItsOwnReportIsMergedAgain) {
  shards_.pop_back();
  shards_ = {Merged()};
  EXPECT_TRUE(Has(Problems(Merged()), "shard 2 of 3 is missing"));
}

}  // namespace
}  // namespace gtest_parallel::internal
