#include "gtest_parallel/coordinator/shards.h"

#include "absl/strings/str_cat.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/history/history.h"
#include "gtest_parallel/history/update.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/report/files/json_report.h"
#include "gtest_parallel/schedule/balance.h"

namespace gtest_parallel::internal {
namespace {

absl::StatusOr<BinaryHistories> TimesInReport(const std::string& text) {
  const absl::StatusOr<RunRecord> report = ParseJsonReport(text);
  if (!report.ok()) return report.status();
  const RunRecord& record = *report;
  BinaryHistories times;
  for (BinaryId binary = 0; binary < record.catalog.binaries.size(); ++binary)
    times[PrintableLine(record.catalog.binaries[binary].name)] =
        Updated({}, record, binary);
  return times;
}

absl::StatusOr<BinaryHistories> TimesIn(const std::string& text) {
  using State = ParsedHistory::State;
  // By its start, since a report is too large to parse twice.
  if (BeginsAsReport(text)) return TimesInReport(text);
  ParsedHistory history = ParseHistory(text);
  if (history.state == State::kForeign) return TimesInReport(text);
  if (history.state == State::kSound) return std::move(history.binaries);
  return absl::InvalidArgumentError(history.state == State::kNewer
                                        ? "it is from a newer version"
                                        : "it is damaged");
}

}  // namespace

absl::Status LoadBalance(Job& job) {
  const std::string& path = job.settings.balance;
  if (path.empty() || !os::Exists(path)) return absl::OkStatus();
  const absl::StatusOr<std::string> text = os::ReadFile(path, kMaxReportBytes);
  if (!text.ok())
    return BadInput("--parallel_balance", text.status().message());
  if (text->empty()) return absl::OkStatus();
  absl::StatusOr<BinaryHistories> times = TimesIn(*text);
  if (!times.ok()) {
    return BadInput("--parallel_balance",
                    absl::StrCat(PrintableLine(path),
                                 " is not a valid history file or report: ",
                                 times.status().message()));
  }
  if (job.flags.shard.total > 1)
    job.balance = {*std::move(times), Hash().Add(*text).Hex()};
  return absl::OkStatus();
}

void TakeShard(const Job& job, Plan& plan, RunRecord& record,
               std::vector<std::string>& notes) {
  const std::string& path = job.settings.balance;
  if (!job.balance) {
    if (!path.empty() && record.shard.total > 1) {
      notes.push_back(absl::StrCat("--parallel_balance: ", path,
                                   " is missing or empty, so the tests are "
                                   "split among shards as GoogleTest does it"));
    }
    return;
  }
  Catalog& catalog = record.catalog;
  Hints times =
      History::Of(catalog.binaries, job.balance->times).HintsFor(catalog);
  if (times.durations.empty()) {
    notes.push_back(absl::StrCat(
        "--parallel_balance: ", path,
        " has no times for these binaries, so all tests count alike"));
  }
  const std::vector<int> shard_of =
      BalanceShards(catalog, plan, times, record.shard.total);
  record.tests_in_all_shards = catalog.SelectedCount();
  record.balance_hash = job.balance->hash;
  Hash split;
  for (TestId test = 0; test < catalog.tests.size(); ++test) {
    Selection& selection = catalog.tests[test].selection;
    split.Add(selection == Selection::kSelected ? absl::StrCat(shard_of[test])
                                                : "");
    if (shard_of[test] != record.shard.index) selection = Selection::kExcluded;
  }
  record.split_hash = split.Hex();
  // A fresh machine has no history of its own to order its tests by.
  if (plan.hints.durations.empty()) {
    plan.hints.durations = std::move(times.durations);
    plan.hints.suite_overheads = std::move(times.suite_overheads);
  }
}

}  // namespace gtest_parallel::internal
