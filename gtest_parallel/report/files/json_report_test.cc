#include "gtest_parallel/report/files/json_report.h"

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"
#include "gtest_parallel/testing/records_testing.h"

namespace gtest_parallel::internal {
namespace {

using std::chrono::milliseconds;

// Only the fields that every version of schema 1 has.
constexpr absl::string_view kLeastReport = R"({
  "schema": 1, "status": "failed", "collection_hash": "ab", "seed": 0,
  "shard": {"index": 0, "total": 1}, "counts": {"selected": 1, "crashed": 1},
  "tests": [{"binary": "db_test", "name": "A.a", "iteration": 0,
             "verdict": "crashed", "attempts": [{
    "outcome": "crashed", "worker": "gw3", "worker_uuid": "u", "start": 0.2,
    "seconds": 0.01, "signal": "SIGSEGV", "exit_status": null, "output": "",
    "subtests": [], "failures": []}]}],
  "errors": []})";

std::string Refusal(absl::string_view from, absl::string_view to) {
  return std::string(
      ParseJsonReport(absl::StrReplaceAll(kLeastReport, {{from, to}}))
          .status()
          .message());
}

RunRecord ReadBack(const RunRecord& record) {
  absl::StatusOr<RunRecord> read =
      ParseJsonReport(Written(WriteJsonReport, record));
  EXPECT_TRUE(read.ok()) << read.status();
  return std::move(read).value_or(RunRecord());
}

// Every field differs from its default.
RunRecord FullRecord() {
  FakeRun run({"A.a", "A.DISABLED_b", "B.c/0"});
  RunRecord& record = run.record;
  record.catalog.suites[1].name = "v1.2/B";
  record.catalog.binaries[0] = {"db_test",          "./db_test", {"--port=1"},
                                {"valgrind", "-q"}, "/build",    {"A=1"}};
  record.catalog.tests[0].entry = std::make_shared<Entry>(
      Entry{"an entry", {"a label"}, {}, false, nullptr});
  record.catalog.binaries[0].abilities = kStock;
  record.catalog.binaries[0].googletest_minor = 16;
  record.catalog.binaries[0].collection_hash = UINT64_MAX;
  record.catalog.tests[1].selection = Selection::kDisabled;
  record.catalog.tests[2].value_param = "3";
  record.catalog.suites[1].type_param = "int";
  record.run_id = "run";
  record.started += std::chrono::hours(400'000) + milliseconds(5);
  record.shard = {1, 3};
  record.filter = "-C.*";
  record.also_run_disabled = record.shuffled = record.fail_on_flaky = true;
  record.seed = 7;
  record.interrupted_by = "SIGTERM";
  record.warnings = {"careful"};
  record.properties = {{"z", "1"}, {"a", "2"}};
  record.suite_properties[1] = {{"s", "3"}};
  run.Start();
  record.repeat = -1;
  record.counts.reruns = 1;
  record.counts.subtests = 3;
  record.counts.failed_subtests = 2;

  Part skip = FailureAt(8, "skip", {}, 2);
  skip.is_skip = true;
  Attempt first = Ended(Outcome::kCrashed, "output",
                        {FailureAt(7, "one", {"outer", "inner"}, 1), skip,
                         FailureAt(9, "two", {}, 6)},
                        "died");
  first.exit.signal = "SIGSEGV";
  first.tests_before = 4;
  first.subtests = {{"outer", Outcome::kCrashed}};
  first.properties = {{"k", "v"}};
  first.sanitizer_reports = {"SUMMARY: leak"};
  Attempt second = Ended(Outcome::kCrashed);
  second.process = 1;
  second.start = milliseconds(9);
  second.exit.code = 0;
  TestResult result = ResultOf(0, Verdict::kCrashed, {first, second});
  result.diagnosis = {Diagnosis::Kind::kOrderDependent, {"X.y"}, "because"};
  run.Settle(result);
  run.Settle(ResultOf(2, Verdict::kLost, {}, "no worker"));

  RunError error = WorkerErrorIn("SetUpTestSuite of v1.2/B", "bad");
  error.kind = RunError::Kind::kFailure;
  error.suite = 1;
  error.part = FailureAt(3, "bad");
  error.output = "printed";
  error.sanitizer_reports = {"SUMMARY: race"};
  error.occurrences = 2;
  error.diagnosis = result.diagnosis;
  run.Record(error);
  run.Record(WorkerErrorIn("exit", "hung"));
  return run.Finish();
}

TEST(JsonReport, ReadsBackEveryFieldThatItWrites) {
  const RunRecord record = FullRecord();
  EXPECT_EQ(Written(WriteJsonReport, ReadBack(record)),
            Written(WriteJsonReport, record));
}

TEST(JsonReport, KeepsSkipsAndFailuresInOrderAndInPlace) {
  const RunRecord record = ReadBack(FullRecord());
  std::string parts;
  for (const Part& part : record.results.at(0).attempts.at(0).parts) {
    absl::StrAppend(&parts, part.message, "@", part.output_position, " ");
  }
  EXPECT_EQ(parts, "one@1 skip@2 two@6 ");
}

TEST(JsonReport, SplitsANameWhoseSuiteHoldsADot) {
  const RunRecord record = ReadBack(FullRecord());
  EXPECT_EQ(record.catalog.SuiteOf(record.results.at(1).test).name, "v1.2/B");
  EXPECT_EQ(record.errors.at(0).suite, 1);
}

TEST(JsonReport, ReplacesOnlyBytesThatAreNotUtf8) {
  const std::string valid("\"\\\0\x1b\xEF\xBF\xBF]]>", 10);
  FakeRun run({"A.\xff" + valid});
  run.Start();
  run.Settle(ResultOf(0, Verdict::kFailed,
                      {Ended(Outcome::kFailed, "\xff" + valid,
                             {FailureAt(1, "\xff" + valid)})}));
  const RunRecord record = ReadBack(run.Finish());
  const Attempt& attempt = record.results.at(0).attempts.at(0);
  EXPECT_EQ(record.catalog.tests[0].name, "\uFFFD" + valid);
  EXPECT_EQ(attempt.output, "\uFFFD" + valid);
  EXPECT_EQ(attempt.parts.at(0).message, "\uFFFD" + valid);
}

TEST(JsonReport, GivesOffsetsBetweenTheCharactersOfTheOutputAsWritten) {
  FakeRun run({"A.a"});
  run.Start();
  run.Settle(
      ResultOf(0, Verdict::kFailed,
               {Ended(Outcome::kFailed, "\xff\u00e9 and more",
                      {FailureAt(1, "", {}, 1), FailureAt(2, "", {}, 2)})}));
  const Attempt attempt = ReadBack(run.Finish()).results.at(0).attempts.at(0);
  EXPECT_EQ(attempt.output.substr(attempt.parts.at(0).output_position),
            "\u00e9 and more");
  EXPECT_EQ(attempt.output.substr(attempt.parts.at(1).output_position),
            " and more");
}

TEST(JsonReport, KeepsTwoTestsOfOneNameApart) {
  FakeRun run({"A.a", "A.a"});
  run.Start();
  run.Pass(0);
  run.Pass(1);
  EXPECT_EQ(ReadBack(run.Finish()).catalog.tests.size(), 2);
}

TEST(JsonReader, NeedsOnlyTheFirstFieldsOfTheSchema) {
  const absl::StatusOr<RunRecord> record = ParseJsonReport(kLeastReport);
  ASSERT_TRUE(record.ok()) << record.status();
  const Attempt& attempt = record->results.at(0).attempts.at(0);
  EXPECT_EQ(record->catalog.FullName(0), "A.a");
  EXPECT_EQ(record->processes.at(attempt.process).worker, 3);
  EXPECT_EQ(attempt.start, milliseconds(200));
  EXPECT_EQ(attempt.exit.Describe(), "killed by SIGSEGV");
}

TEST(JsonReader, IgnoresFieldsThatItDoesNotKnow) {
  EXPECT_EQ(Refusal(R"("outcome")", R"("new": [{}], "outcome")"), "");
}

TEST(JsonReader, RefusesEveryProperPrefix) {
  for (size_t size = 0; size < kLeastReport.size(); ++size) {
    EXPECT_TRUE(
        Has(ParseJsonReport(kLeastReport.substr(0, size)).status().message(),
            "truncated"))
        << size;
  }
}

TEST(JsonReader, NamesTheFieldThatIsWrong) {
  const std::vector<std::vector<absl::string_view>> cases = {
      {R"("schema": 1)", R"("schema": 2)", "schema 2 is newer"},
      {R"("schema")", R"("other")", "not a file that --parallel_report wrote"},
      {R"("errors": [])", R"("errors": null)", "errors is missing"},
      {R"("tests": [)", R"("tests": 1, "x": [)", "tests is not an array"},
      {R"("index": 0)", R"("index": 1)", "shard.index is not a whole number"},
      {R"("selected": 1)", R"("selected": -1)", "counts.selected is not"},
      {R"("verdict": "crashed")", R"("verdict": "fine")",
       R"(tests[0].verdict has the unknown value "fine")"},
      {"A.a", "A", "tests[0].name is not of the form Suite.Name"},
      {"gw3", "gw-3", "tests[0].attempts[0].worker is not"},
      {"0.01", "1e30", "tests[0].attempts[0].seconds is not a time"},
      {R"("tests": [)",
       R"("tests": [{"binary": "db_test", "name": "A.a", "verdict": "lost"},)",
       "tests lists A.a twice"}};
  for (const auto& edit : cases) {
    EXPECT_TRUE(Has(Refusal(edit[0], edit[1]), edit[2]));
  }
}

}  // namespace
}  // namespace gtest_parallel::internal
