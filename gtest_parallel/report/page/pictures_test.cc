#include <chrono>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/report/files/foreign_formats.h"
#include "gtest_parallel/report/page/page.h"
#include "gtest_parallel/report/timeline.h"
#include "gtest_parallel/testing/records_testing.h"
#include "nlohmann/json.hpp"

namespace gtest_parallel::internal {
namespace {

using nlohmann::json;
using std::chrono::milliseconds;

// The page's data, up to where a browser would end its element.
std::string DataOf(const RunRecord& record) {
  const std::string page = Written(WriteHtml, record);
  const size_t start = page.find('>', page.find(R"(id="data")")) + 1;
  return page.substr(start, page.find("</script", start) - start);
}

// An attempt runs from 0 to 7 ms in a worker's first process, whose worker-down
// hook goes on until 12 ms. The second process begins at `next`.
std::string Drawn(milliseconds next) {
  FakeRun run({"A.a"});
  run.record.processes = {{0, 0, "old", milliseconds(1), {}},
                          {0, 0, "new", next, milliseconds(20)}};
  run.record.spans = {
      {0, Phase::kDownHook, {}, milliseconds(7), milliseconds(12)},
      {1, Phase::kCollection, {}, next, milliseconds(15)}};
  run.Start();
  run.Pass(0);
  std::string drawn;
  for (const Slice& slice : Timeline(run.record))
    absl::StrAppend(&drawn, slice.start, "-", slice.end, " ");
  return drawn;
}

TEST(Timeline, NestsSlicesThatTheRecordOverlaps) {
  EXPECT_EQ(Drawn(milliseconds(9)),
            "0-9000 0-7000 7000-9000 9000-20000 9000-15000 ");
}

TEST(Timeline, BeginsAProcessAfterTheAttemptsOfTheOneBefore) {
  EXPECT_EQ(Drawn(milliseconds(6)),
            "0-7001 0-7000 7000-7001 7001-20000 7001-15000 ");
}

TEST(Trace, HasALaneForEachWorkerAndASliceForEachAttempt) {
  FakeRun run({"A.\"\xff"});
  run.record.spans = {{1, Phase::kSuiteSetUp, 0, {}, milliseconds(2)}};
  run.Start();
  Attempt rerun = Ended(Outcome::kPassed);
  rerun.process = 1;
  rerun.start = milliseconds(10);
  run.Settle(ResultOf(0, Verdict::kFlaky,
                      {Ended(Outcome::kCrashed, "", {}, "died"), rerun}));
  const std::string text = Written(WriteTrace, run.Finish());

  const json trace = json::parse(text, nullptr, false);
  ASSERT_FALSE(trace.is_discarded()) << text;
  std::vector<std::string> events;
  for (const json& event : trace["traceEvents"]) {
    if (event["name"] == "thread_name") events.push_back(event["args"]["name"]);
    if (event["ph"] != "X") continue;
    events.push_back(absl::StrCat(event["tid"].dump(), " ", event["ts"].dump(),
                                  "+", event["dur"].dump(), " ",
                                  event.value("name", "")));
  }
  EXPECT_EQ(events,
            (std::vector<std::string>{
                "gw0", "1 0+50000 db_test", "1 0+7000 A.\"\uFFFD", "gw1",
                "2 0+50000 db_test", "2 0+2000 SetUpTestSuite of A",
                "2 10000+7000 A.\"\uFFFD"}));
}

TEST(Html, KeepsMarkupAsText) {
  const std::string markup = "</script><!--<img src=x>\"";
  FakeRun run({"A." + markup});
  run.Start();
  run.Settle(ResultOf(
      0, Verdict::kFailed,
      {Ended(Outcome::kFailed, markup, {FailureAt(1, markup, {markup})})}));
  run.Record(WorkerErrorIn(markup, markup));
  const std::string text = DataOf(run.Finish());
  EXPECT_FALSE(Has(text, "<"));
  json data = json::parse(text, nullptr, false);
  ASSERT_FALSE(data.is_discarded()) << text;
  EXPECT_EQ(data["status"].dump(), "\"broken\"");
  EXPECT_TRUE(data["tests"][0][1] == markup);
  EXPECT_TRUE(data["tests"][0][5]["attempts"][0]["output"] == markup);
  EXPECT_TRUE(data["errors"][0]["cause"] == markup);
}

TEST(Html, MarksWhereItCutsLongOutput) {
  FakeRun run({"A.a"});
  run.Start();
  run.Settle(ResultOf(
      0, Verdict::kFailed,
      {Ended(Outcome::kFailed, "head" + std::string(kMiB, 'x') + "tail")}));
  const std::string text = DataOf(run.Finish());
  EXPECT_LT(text.size(), kMiB / 4);
  for (const char* piece : {"headx", "bytes cut", "xtail"}) {
    EXPECT_TRUE(absl::StrContains(text, piece)) << piece;
  }
}

}  // namespace

}  // namespace gtest_parallel::internal
