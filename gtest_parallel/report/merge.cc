#include "gtest_parallel/report/merge.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/catalog_builder.h"
#include "gtest_parallel/report/shard_checks.h"

namespace gtest_parallel::internal {
namespace {

void AddCounts(const Counts& more, Counts& counts) {
  counts.selected += more.selected;
  for (const Verdict verdict : kAllVerdicts) counts[verdict] += more[verdict];
  counts.reruns += more.reruns;
  counts.subtests += more.subtests;
  counts.failed_subtests += more.failed_subtests;
}

void AddProperties(const Properties& more, Properties& properties) {
  for (const auto& [key, value] : more) SetProperty(properties, key, value);
}

// The settings that the shards share, and the earliest start.
RunRecord CommonSettings(const std::vector<ShardReport>& shards) {
  RunRecord run;
  if (shards.empty()) return run;
  const RunRecord& first = shards.front().report->record;
  run.run_id = first.run_id;
  run.started = first.started;
  run.filter = first.filter;
  run.also_run_disabled = first.also_run_disabled;
  run.repeat = first.repeat;
  run.shuffled = first.shuffled;
  run.seed = first.seed;
  int64_t workers = 0;
  for (const ShardReport& shard : shards) {
    const RunRecord& record = shard.report->record;
    run.started = std::min(run.started, record.started);
    run.fail_on_flaky = run.fail_on_flaky || record.fail_on_flaky;
    workers += record.workers;
    if (record.shuffled != first.shuffled || record.seed != first.seed) {
      run.shuffled = false;
      run.seed = 0;
    }
  }
  run.workers = static_cast<int>(
      std::min<int64_t>(workers, std::numeric_limits<int>::max()));
  return run;
}

class Joiner {
 public:
  explicit Joiner(RunRecord& run) : run_(run) {}

  // Takes the shard's results and processes.
  void AddResults(StatedReport& report) {
    RunRecord& shard = report.record;
    const Duration delay = absl::ToChronoNanoseconds(
        absl::FromChrono(shard.started) - absl::FromChrono(run_.started));
    const auto shift = [delay](Duration time) {
      return std::min(Later(delay, time), kLongestReportedTime);
    };
    const std::vector<TestId> ids = AddTests(report);
    const auto first_process = static_cast<ProcessId>(run_.processes.size());
    for (ProcessRecord& process : shard.processes) {
      process.start = shift(process.start);
      process.end = shift(process.end);
      run_.processes.push_back(std::move(process));
    }
    for (TestResult& result : shard.results) {
      result.test = ids[result.test];
      for (Attempt& attempt : result.attempts) {
        attempt.process += first_process;
        attempt.start = shift(attempt.start);
      }
      run_.results.push_back(std::move(result));
    }
    run_.elapsed = std::max(run_.elapsed, shift(shard.elapsed));
    AddCounts(shard.counts, run_.counts);
  }

  std::vector<int64_t> FinishCatalog() { return catalog_.Finish(run_); }

  // After FinishCatalog: takes what the shard recorded outside its tests.
  void AddTheRest(RunRecord& shard) {
    const auto suite_in_run = [&](SuiteId id) {
      const Suite& suite = shard.catalog.suites[id];
      return catalog_.FindSuite(shard.catalog.binaries[suite.binary].name,
                                suite.name);
    };
    AddProperties(shard.properties, run_.properties);
    for (const auto& [id, properties] : shard.suite_properties) {
      if (const std::optional<SuiteId> suite = suite_in_run(id)) {
        AddProperties(properties, run_.suite_properties[*suite]);
      }
    }
    for (RunError& error : shard.errors) {
      if (error.suite) error.suite = suite_in_run(*error.suite);
      if (shard.shard.total > 1) {
        error.message =
            absl::StrCat("in shard ", shard.shard.index, ": ", error.message);
      }
      run_.errors.push_back(std::move(error));
    }
    for (const std::string& warning : shard.warnings) {
      if (warnings_.insert(warning).second) run_.warnings.push_back(warning);
    }
  }

  void AddOverlaps(std::vector<std::string>& problems) const {
    for (const auto& [shards, overlap] : overlaps_) {
      problems.push_back(absl::StrCat(
          "shards ", shards.first, " and ", shards.second, " both ran ",
          Plural(overlap.count, "test"), ", first ", overlap.first_name,
          ", so others may not have run. Run every shard with the same flags"));
    }
  }

 private:
  struct Overlap {
    std::string first_name;
    size_t count = 0;
  };

  std::vector<TestId> AddTests(const StatedReport& report) {
    const Catalog& catalog = report.record.catalog;
    for (const Binary& binary : catalog.binaries) catalog_.AddBinary(binary);
    std::vector<TestId> ids;
    for (TestId id = 0; id < catalog.tests.size(); ++id) {
      const Test& test = catalog.tests[id];
      const Suite& suite = catalog.SuiteOf(id);
      NamedTest named = {catalog.BinaryOf(id).name, suite.name,
                         suite.type_param,          catalog.files[test.file],
                         report.positions[id],      test};
      if (test.selection == Selection::kSelected) {
        Claim(named, report.record.shard.index);
      }
      ids.push_back(catalog_.AddTest(std::move(named)));
    }
    return ids;
  }

  void Claim(const NamedTest& named, int shard) {
    const int owner =
        owners_.try_emplace(named.Identity(), shard).first->second;
    if (owner == shard) return;
    Overlap& overlap = overlaps_[{owner, shard}];
    if (overlap.count++ == 0) {
      overlap.first_name = absl::StrCat(named.suite, ".", named.test.name);
    }
  }

  RunRecord& run_;
  CatalogBuilder catalog_;
  std::unordered_map<std::string, int> owners_;
  std::map<std::pair<int, int>, Overlap> overlaps_;
  std::set<std::string> warnings_;
};

}  // namespace

StatedReport MergeShards(std::vector<ShardReport> shards) {
  std::vector<std::string> problems = CheckShards(shards);
  StatedReport merged = {CommonSettings(shards), "", {}};
  if (!shards.empty()) {
    merged.collection_hash = shards.front().report->collection_hash;
  }
  RunRecord& run = merged.record;
  Joiner joiner(run);
  for (ShardReport& shard : shards) joiner.AddResults(*shard.report);
  merged.positions = joiner.FinishCatalog();
  for (ShardReport& shard : shards) joiner.AddTheRest(shard.report->record);
  joiner.AddOverlaps(problems);
  for (const std::string& problem : problems) {
    RunError& error = run.errors.emplace_back();
    error.phase = "merge";
    error.message = PrintableLine(problem);
  }
  run.status = Judge(run);
  return merged;
}

}  // namespace gtest_parallel::internal
