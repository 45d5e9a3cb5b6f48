#include "gtest_parallel/coordinator/replay.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/config/unmatched.h"
#include "gtest_parallel/model/order.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/report/files/json_report.h"
#include "gtest_parallel/supervise/diagnosis.h"

namespace gtest_parallel::internal {
namespace {

std::optional<BinaryId> BinaryNamed(const Catalog& catalog,
                                    const std::string& name) {
  for (BinaryId binary = 0; binary < catalog.binaries.size(); ++binary) {
    if (catalog.binaries[binary].name == name) return binary;
  }
  return std::nullopt;
}

// The test's most telling attempt: of a binary that we have, and one that went
// wrong.
std::pair<const TestResult*, const Attempt*> FindAttempt(
    const RunRecord& report, const std::string& name, const Catalog& own) {
  std::pair<const TestResult*, const Attempt*> best = {nullptr, nullptr};
  std::pair<bool, bool> best_merit;
  for (const TestResult& result : report.results) {
    if (report.catalog.FullName(result.test) != name) continue;
    const bool is_ours =
        BinaryNamed(own, report.catalog.BinaryOf(result.test).name).has_value();
    for (const Attempt& attempt : result.attempts) {
      const std::pair merit(is_ours, attempt.outcome >= Outcome::kFailed);
      if (best.first != nullptr && merit <= best_merit) continue;
      best = {&result, &attempt};
      best_merit = merit;
    }
  }
  return best;
}

absl::Status Refusal(const std::string& cause) {
  return absl::InvalidArgumentError(absl::StrCat("--parallel_replay: ", cause));
}

}  // namespace

// A path and a test's name may both hold colons.
std::pair<std::string, std::string> SplitReplay(const std::string& replay) {
  size_t colon = replay.rfind(':');
  for (size_t at = replay.find(':'); at < colon;
       at = replay.find(':', at + 1)) {
    if (os::Exists(replay.substr(0, at))) colon = at;
  }
  return {replay.substr(0, colon), replay.substr(colon + 1)};
}

absl::StatusOr<std::vector<TestId>> SelectReplay(const Settings& settings,
                                                 RunRecord& record) {
  const auto [path, name] = SplitReplay(settings.replay);

  const absl::StatusOr<RunRecord> report = ReadJsonReport(path);
  if (!report.ok()) return Refusal(std::string(report.status().message()));
  Catalog& catalog = record.catalog;
  const auto [result, attempt] = FindAttempt(*report, name, catalog);
  if (result == nullptr) {
    return Refusal(absl::StrCat(path, " has no test ", PrintableLine(name),
                                " that was started",
                                Suggestion(name, report->catalog)));
  }

  std::vector<TestId> reported = TestsBefore(*report, *attempt);
  reported.erase(std::remove(reported.begin(), reported.end(), result->test),
                 reported.end());
  reported.push_back(result->test);

  const BinaryId binary =
      BinaryNamed(catalog, report->catalog.BinaryOf(result->test).name)
          .value_or(0);
  std::map<std::string, TestId> own;
  for (auto [test, last] = catalog.TestsOf(binary); test < last; ++test)
    own.emplace(catalog.FullName(test), test);
  for (Test& test : catalog.tests) test.selection = Selection::kExcluded;
  std::vector<TestId> tests;
  for (const TestId test : reported) {
    const auto found = own.find(report->catalog.FullName(test));
    if (found == own.end()) {
      return Refusal(absl::StrCat("this binary has no test ",
                                  PrintableLine(report->catalog.FullName(test)),
                                  "; is ", path, " from another build?"));
    }
    catalog.tests[found->second].selection = Selection::kSelected;
    tests.push_back(found->second);
  }
  record.shard = {};
  record.repeat = 1;
  record.shuffled = report->shuffled;
  if (report->seed != 0)
    record.seed = report->shuffled
                      ? SeedOfIteration(report->seed, result->iteration)
                      : report->seed;
  return tests;
}

}  // namespace gtest_parallel::internal
