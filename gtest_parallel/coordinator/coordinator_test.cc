#include <filesystem>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "gtest_parallel/config/rules.h"
#include "gtest_parallel/coordinator/planning.h"
#include "gtest_parallel/coordinator/replay.h"
#include "gtest_parallel/report/files/json_report.h"
#include "gtest_parallel/testing/catalogs_testing.h"

namespace gtest_parallel::internal {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class PlanningTest : public testing::Test {
 protected:
  PlanningTest() {
    job.settings.history = "off";
    job.settings.jobs = 3;
    job.catalog = CatalogOf({"Db.A", "Db.B", "Net.C"});
    job.targets.emplace_back();
  }

  absl::StatusOr<Plan> Make(bool in_process = false) {
    record = OpenRecord(job);
    return MakePlan(job,
                    History::Load(record.catalog.binaries, job.settings, {}),
                    RuleMatcher(job.settings), in_process, record, notes);
  }

  Job job;
  RunRecord record;
  Notes notes;
};

TEST_F(PlanningTest, ATargetsRulesHoldForItAloneAndYieldToTheCommandLine) {
  AddBinary(job.catalog, "other", {"Db.A"});
  job.targets.emplace_back();
  job.targets.front().rules = {
      ParseRule("Db.* cpus=2 reruns=1", "own").value()};
  job.settings.rules = {ParseRule("Db.B cpus=3", "typed").value()};
  const Policies policies = Make().value().policies;
  EXPECT_EQ(policies.For(0).cpus, 2);
  EXPECT_EQ(policies.For(1).cpus, 3);
  EXPECT_EQ(policies.For(1).reruns, 1);
  EXPECT_EQ(policies.For(3).cpus, 1);
}

TEST_F(PlanningTest, NamesThatNoFilterTellsApartShareABatch) {
  job.catalog = CatalogOf({"S.a-b", "S.a:b", "S.c"}, kStock);
  const Policies policies = Make().value().policies;
  EXPECT_TRUE(policies.For(0).together);
  EXPECT_EQ(policies.For(0).together, policies.For(1).together);
  EXPECT_FALSE(policies.For(2).together);
}

TEST_F(PlanningTest, InProcessOnlyWhatNeedsNoSecondProcessIsKept) {
  job.settings.rules = {
      ParseRule("Db.A timeout=1s reruns=2 xfail", "typed").value()};
  const Plan plan = Make(/*in_process=*/true).value();
  EXPECT_EQ(plan.workers, 1);
  EXPECT_EQ(plan.policies.For(0).timeout, kNever);
  EXPECT_EQ(plan.policies.For(0).reruns, 0);
  EXPECT_TRUE(plan.policies.For(0).xfail);
  EXPECT_THAT(notes.lines, ElementsAre(HasSubstr("do not apply in process")));
}

TEST_F(PlanningTest, AFilterThatMatchesNothingGetsASuggestion) {
  job.flags.filter = "Nte.C";
  for (auto& test : job.catalog.tests) test.selection = Selection::kExcluded;
  ASSERT_TRUE(Make().ok());
  EXPECT_THAT(notes.warnings, ElementsAre(HasSubstr("did you mean Net.C")));
}

TEST_F(PlanningTest, ConfinedGroupsKeepTheirOrderAndNeverShareALease) {
  Plan plan = Make().value();
  ConfineTo({{1, 0}, {2}}, record.catalog, plan);
  EXPECT_THAT(plan.order.value(), ElementsAre(1, 0, 2));
  EXPECT_EQ(plan.policies.For(0).together, plan.policies.For(1).together);
  EXPECT_NE(plan.policies.For(0).locks, plan.policies.For(2).locks);
}

TEST(Replay, SplitsAfterTheFileThatExists) {
  const Scratch scratch;
  const std::string path = scratch.Write("a:b.json", "");
  EXPECT_EQ(SplitReplay(path + ":S.x:y"),
            std::pair(path, std::string("S.x:y")));
}

TEST(Outputs, TwoReportsCannotShareAFile) {
  const Scratch scratch;
  Settings settings;
  settings.report = settings.html = scratch.Path("out");
  EXPECT_TRUE(
      FailsWith(Outputs::Claim(settings, {}, {}).status(), "both name"));
}

TEST(Outputs, AReportThatCannotBeWrittenBreaksTheRunInTheOthersToo) {
  const Scratch scratch;
  Settings settings;
  settings.report = scratch.Path("report.json");
  settings.trace = scratch.Path("gone/trace.json");
  const Outputs outputs = Outputs::Claim(settings, {}, {}).value();
  std::filesystem::remove_all(scratch.Path("gone"));
  scratch.Write("gone", "a file in the folder's place");
  RunRecord record;
  record.status = RunStatus::kPassed;
  outputs.Finish(record);
  EXPECT_EQ(ReadJsonReport(settings.report).value().status, RunStatus::kBroken);
}

}  // namespace
}  // namespace gtest_parallel::internal
