// The input is the reports of shards, with a form feed between them. They are
// read, merged, and written in each format that gtest_parallel_merge has.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ostream>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/model/json_input.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/console/summary.h"
#include "gtest_parallel/report/files/foreign_formats.h"
#include "gtest_parallel/report/files/gtest_layout.h"
#include "gtest_parallel/report/files/json_report.h"
#include "gtest_parallel/report/merge/merge.h"
#include "tests/fuzz/fuzzing.h"

namespace gtest_parallel::internal {
namespace {

std::string Written(void (*write)(const RunRecord&, std::ostream&),
                    const RunRecord& record) {
  std::ostringstream out;
  write(record, out);
  return out.str();
}

// Past some days, a double no longer holds every nanosecond.
bool HasExactTimes(const RunRecord& record) {
  constexpr std::chrono::hours kLongest(240);
  return record.elapsed < kLongest &&
         std::all_of(record.processes.begin(), record.processes.end(),
                     [&](const ProcessRecord& p) { return p.end < kLongest; });
}

void CheckRoundTrip(const RunRecord& record) {
  const std::string text = Written(WriteJsonReport, record);
  const absl::StatusOr<RunRecord> again = ParseJsonReport(text);
  Require(again.ok(), "what is written can be read", again.status().message());
  Require(!HasExactTimes(record) || Written(WriteJsonReport, *again) == text,
          "it reads back alike", text);
}

void CheckPass(const std::vector<ShardReport>& shards) {
  for (const ShardReport& shard : shards) {
    Require(shard.report.ok(), "a pass has no unreadable shard");
    const RunRecord& record = *shard.report;
    Require(record.status == RunStatus::kPassed && record.errors.empty() &&
                static_cast<size_t>(record.shard.total) == shards.size(),
            "a pass has every shard, and each passed");
    for (const TestResult& result : record.results) {
      Require(!FailsRun(result.verdict, record.fail_on_flaky),
              "a pass lists no failure");
    }
  }
}

bool HasOnlyPlainText(absl::string_view text) {
  return ValidUtf8(text) == text &&
         std::none_of(text.begin(), text.end(), [](unsigned char c) {
           return c < ' ' && c != '\t' && c != '\n' && c != '\r';
         });
}

void CheckOutputs(const RunRecord& run) {
  const CaseTotals totals = GtestLayout(run).totals;
  Require(
      run.status == RunStatus::kPassed || totals.failures + totals.errors > 0,
      "GoogleTest's files are green only for a pass");
  const std::string xml = Written(WriteGtestXml, run);
  Require(HasOnlyPlainText(xml), "XML has only XML's characters", xml);
  const std::string json = Written(WriteGtestJson, run);
  Require(ParseJson(json).ok(), "GoogleTest's JSON is valid", json);
  const std::string summary = FormatSummary(run, Style());
  const std::vector<absl::string_view> lines =
      absl::StrSplit(summary, '\n', absl::SkipEmpty());
  Require(HasOnlyPlainText(summary) &&
              absl::StartsWith(lines.back(),
                               absl::AsciiStrToUpper(Name(run.status))),
          "the summary is plain text, and ends with the status", summary);
}

void GatherValues(nlohmann::json& json, std::vector<nlohmann::json*>& values) {
  values.push_back(&json);
  if (!json.is_structured()) return;
  for (nlohmann::json& child : json) GatherValues(child, values);
}

// Changes one value of one report, and leaves the syntax right. Empty if that
// report is not JSON.
std::string ChangeAValue(absl::string_view input, unsigned seed) {
  std::minstd_rand random(seed);
  const auto pick = [&random](auto& items) -> auto& {
    return items[random() % items.size()];
  };
  std::vector<std::string> reports = absl::StrSplit(input, '\f');
  std::string& report = pick(reports);
  absl::StatusOr<nlohmann::json> json = ParseJson(report);
  if (!json.ok()) return "";
  std::vector<nlohmann::json*> values;
  GatherValues(*json, values);
  const nlohmann::json edges = {nullptr,
                                -1,
                                0,
                                1,
                                2,
                                INT32_MAX,
                                int64_t{1} << 53,
                                1e9,
                                "",
                                ".",
                                true,
                                std::string(Name(pick(kAllVerdicts)))};
  nlohmann::json& value = *pick(values);
  if (value.is_array() && !value.empty()) {
    value.push_back(nlohmann::json(pick(value)));
    for (auto n = random() % 3; n > 0; --n)
      value.erase(random() % value.size());
  } else {
    value = nlohmann::json(random() % 2 == 0 ? pick(edges) : *pick(values));
  }
  report = json->dump();
  return absl::StrJoin(reports, "\f");
}

}  // namespace

void Fuzz(absl::string_view input) {
  std::vector<ShardReport> shards;
  for (const absl::string_view text : absl::StrSplit(input, '\f')) {
    shards.push_back({"shard.json", ParseJsonReport(text)});
    if (shards.back().report.ok()) CheckRoundTrip(*shards.back().report);
  }
  const RunRecord run = MergeShards(shards);
  Require(run.counts.Settled() == run.counts.selected, "the counts reconcile");
  if (run.status == RunStatus::kPassed) CheckPass(shards);
  CheckOutputs(run);
}

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t most);

// Most changes to bytes only break the syntax, so every other change keeps it.
extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t most,
                                          unsigned seed) {
  const std::string changed =
      seed % 2 == 0 ? ChangeAValue(absl::string_view(data, size), seed) : "";
  return changed.empty() || changed.size() > most
             ? LLVMFuzzerMutate(data, size, most)
             : changed.copy(data, most);
}

}  // namespace gtest_parallel::internal
