#include "gtest_parallel/report/merge/merge.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/files/catalog_builder.h"

namespace gtest_parallel::internal {
namespace {

using Problems = std::vector<std::string>;

const RunRecord& RecordOf(const ShardReport& shard) { return *shard.report; }

std::string Label(const ShardReport& shard) {
  return absl::StrCat("shard ", RecordOf(shard).shard.index, " (", shard.path,
                      ")");
}

// "//db:db_test", "db_test" or "db_test and 2 more".
std::string NameOfRun(const RunRecord& record) {
  const std::vector<Binary>& binaries = record.catalog.binaries;
  if (!record.bazel_target.empty() || binaries.empty())
    return record.bazel_target;
  return absl::StrCat(binaries.front().name,
                      binaries.size() > 1
                          ? absl::StrCat(" and ", binaries.size() - 1, " more")
                          : "");
}

// What all shards of a run have in common, and the words for one that differs.
using Traits = std::array<std::string, 4>;
constexpr std::array<absl::string_view, 4> kDifferences = {
    "is of a different build: its collection hash is",
    "is of a different split: its number of shards is",
    "selected its tests differently: with",
    "was split differently (--parallel_balance): its split is"};

Traits TraitsOf(const ShardReport& shard) {
  const RunRecord& record = RecordOf(shard);
  std::string flags = "--gtest_filter=" + ShellWord(record.filter);
  if (record.also_run_disabled) flags += " --gtest_also_run_disabled_tests";
  if (record.repeat != 1)
    absl::StrAppend(&flags, " --gtest_repeat=", record.repeat);
  return {record.collection_hash, absl::StrCat(record.shard.total), flags,
          record.balance_hash.empty()
              ? "GoogleTest's"
              : record.split_hash + ", from times with the hash " +
                    record.balance_hash};
}

// The first of the largest group of reports that can be of one run, so that the
// odd one out is blamed wherever it stands.
const ShardReport* FindModel(const std::vector<ShardReport>& shards) {
  std::map<Traits, size_t> sizes;
  for (const ShardReport& shard : shards) ++sizes[TraitsOf(shard)];
  const ShardReport* model = &shards.front();
  for (const ShardReport& shard : shards) {
    if (sizes[TraitsOf(shard)] > sizes[TraitsOf(*model)]) model = &shard;
  }
  return model;
}

// Empty if `shard` can be of the same run as `model`.
std::string Difference(const ShardReport& shard, const ShardReport& model) {
  const Traits own = TraitsOf(shard);
  const Traits other = TraitsOf(model);
  for (size_t i = 0; i < own.size(); ++i) {
    if (own[i] == other[i]) continue;
    return absl::StrCat(Label(shard), " ", kDifferences[i], " ", own[i],
                        ", against ", other[i], " in ", model.path,
                        "; its results are left out. Run every shard from one "
                        "build, with the same flags");
  }
  return "";
}

// Runs of missing shards are named as one, so `total` can be any size.
void CheckNoneIsMissing(const std::set<int>& present, int total,
                        Problems& problems) {
  int next = 0;
  const auto reach = [&](int index) {
    if (index == next) return;
    const bool one = index == next + 1;
    problems.push_back(absl::StrCat(
        one ? "shard " : "shards ", next,
        one ? "" : absl::StrCat(" to ", index - 1), " of ", total,
        one ? " is missing: its" : " are missing: their",
        " tests have no verdict. Pass the report of every GTEST_SHARD_INDEX "
        "from 0 to ",
        total - 1));
  };
  for (const int index : present) {
    reach(index);
    next = index + 1;
  }
  reach(total);
}

std::vector<ShardReport> KeepOneRun(std::vector<ShardReport> shards,
                                    Problems& problems) {
  std::map<int, ShardReport*> kept;
  std::set<int> present;
  const ShardReport* const model = FindModel(shards);
  for (ShardReport& shard : shards) {
    const Shard place = RecordOf(shard).shard;
    if (place.total == RecordOf(*model).shard.total) {
      present.insert(place.index);
    }
    if (std::string text = Difference(shard, *model); !text.empty()) {
      problems.push_back(std::move(text));
    } else if (!kept.emplace(place.index, &shard).second) {
      problems.push_back(absl::StrCat(
          Label(shard), " is a duplicate of ", kept[place.index]->path,
          "; its results are left out. Pass one report a shard"));
    }
  }
  CheckNoneIsMissing(present, RecordOf(*model).shard.total, problems);
  std::vector<ShardReport> run;
  run.reserve(kept.size());
  for (const auto& [index, shard] : kept) run.push_back(std::move(*shard));
  return run;
}

// Returns whether the shard lists every test that it counts.
bool CheckCounts(ShardReport& shard, Problems& problems) {
  RunRecord& record = *shard.report;
  Counts& stated = record.counts;
  Counts listed;
  for (const TestResult& result : record.results) ++listed[result.verdict];
  // An endless run keeps only some of its results.
  const bool endless = record.repeat < 0;
  std::vector<std::string> gaps;
  if (stated.Settled() != stated.selected) {
    gaps.push_back(absl::StrCat(stated.selected, " selected but ",
                                Plural(stated.Settled(), "verdict")));
  }
  for (const Verdict verdict : kAllVerdicts) {
    if (listed[verdict] > stated[verdict] ||
        (listed[verdict] < stated[verdict] && !endless)) {
      gaps.push_back(absl::StrCat(stated[verdict], " ", Name(verdict), " but ",
                                  listed[verdict], " listed"));
    }
  }
  if (gaps.empty()) return listed.Settled() == stated.selected;
  problems.push_back(absl::StrCat(Label(shard),
                                  " is truncated or was altered: it counts ",
                                  absl::StrJoin(gaps, ", "), ". Run it again"));
  stated.selected = std::max(stated.selected, listed.Settled());
  stated.verdicts = listed.verdicts;
  stated[Verdict::kLost] += stated.selected - listed.Settled();
  return false;
}

void CheckStatus(const ShardReport& shard, Problems& problems) {
  const RunRecord& record = RecordOf(shard);
  if (record.status == RunStatus::kInterrupted) {
    problems.push_back(absl::StrCat(Label(shard), " was interrupted by ",
                                    record.interrupted_by, ". Run it again"));
  } else if (record.status != Judge(record)) {
    problems.push_back(
        absl::StrCat(Label(shard), " has the status \"", Name(record.status),
                     "\", but its counts and errors amount to \"",
                     Name(Judge(record)), "\". Run it again"));
  }
}

// Stock deals a binary's tests out in turn, from shard 0. So a shard has as
// many as any before it, or one fewer.
void CheckSizes(const std::vector<const ShardReport*>& shards,
                Problems& problems) {
  std::map<BinaryId, std::vector<size_t>> sizes;
  for (size_t i = 0; i < shards.size(); ++i) {
    const Catalog& catalog = RecordOf(*shards[i]).catalog;
    for (TestId id = 0; id < catalog.tests.size(); ++id) {
      const Test& test = catalog.tests[id];
      if (test.selection != Selection::kSelected || test.entry) continue;
      ++sizes.try_emplace(catalog.SuiteOf(id).binary, shards.size())
            .first->second[i];
    }
  }
  for (const auto& [binary, size] : sizes) {
    for (size_t i = 1; i < size.size(); ++i) {
      if (size[i] <= size[i - 1] && size[i] + 1 >= size[0]) continue;
      const size_t other = size[i] > size[i - 1] ? i - 1 : 0;
      problems.push_back(absl::StrCat(
          Label(*shards[other]), " has ", Plural(size[other], "test"), " of ",
          RecordOf(*shards[size[i] > 0 ? i : other])
              .catalog.binaries[binary]
              .name,
          " and ", Label(*shards[i]), " has ", size[i],
          ", which GoogleTest's sharding cannot give: tests are missing. Run "
          "every shard with the same flags, and without "
          "--parallel_only_failed"));
      break;
    }
  }
}

// For a split of our own, with every shard at hand.
void CheckTotal(const std::vector<const ShardReport*>& shards,
                Problems& problems) {
  const RunRecord& first = RecordOf(*shards.front());
  uint64_t found = 0;
  for (const ShardReport* shard : shards)
    found += RecordOf(*shard).catalog.SelectedCount();
  if (shards.size() < static_cast<size_t>(first.shard.total) ||
      first.repeat == 0 || found >= first.tests_in_all_shards)
    return;
  problems.push_back(
      absl::StrCat("the shards have ", found, " of ",
                   Plural(*first.tests_in_all_shards, "test"),
                   " between them. Run every shard with the same flags, and "
                   "without --parallel_only_failed"));
}

// The settings that the shards share, and the earliest start.
RunRecord CommonSettings(const std::vector<ShardReport>& shards) {
  RunRecord run;
  run.started = std::chrono::system_clock::now();
  if (shards.empty()) return run;
  const RunRecord& first = RecordOf(shards.front());
  run.run_id = first.run_id;
  run.started = first.started;
  run.filter = first.filter;
  run.also_run_disabled = first.also_run_disabled;
  run.shuffled = first.shuffled;
  run.seed = first.seed;
  run.workers = 0;
  for (const ShardReport& shard : shards) {
    const RunRecord& record = RecordOf(shard);
    run.started = std::min(run.started, record.started);
    run.is_partial |= record.filter != "*";
    if (run.repeat == 1) run.repeat = record.repeat;
    run.fail_on_flaky |= record.fail_on_flaky;
    run.workers += std::min(record.workers, INT_MAX - run.workers);
    if (record.shuffled != first.shuffled || record.seed != first.seed) {
      run.shuffled = false;
      run.seed = 0;
    }
  }
  return run;
}

void CheckNoneOverlap(const std::vector<ShardReport>& shards,
                      Problems& problems) {
  std::unordered_map<std::string, int> owners;
  // For each pair of shards: the first test that both ran, and how many.
  std::map<std::pair<int, int>, std::pair<std::string, size_t>> overlaps;
  for (const ShardReport& shard : shards) {
    const RunRecord& record = RecordOf(shard);
    const int index = record.shard.index;
    for (TestId id = 0; id < record.catalog.tests.size(); ++id) {
      if (record.catalog.tests[id].selection != Selection::kSelected) continue;
      const std::string identity =
          absl::StrCat(record.catalog.SuiteOf(id).binary, " ",
                       record.positions[id], " ", record.catalog.FullName(id));
      const int owner = owners.try_emplace(identity, index).first->second;
      if (owner == index) continue;
      auto& [first, count] = overlaps[{owner, index}];
      if (count++ == 0) first = record.catalog.FullName(id);
    }
  }
  for (const auto& [pair, overlap] : overlaps) {
    problems.push_back(absl::StrCat(
        "shards ", pair.first, " and ", pair.second, " both ran ",
        Plural(overlap.second, "test"), ", first ", overlap.first,
        ", so others may not have run. Run every shard with the same flags"));
  }
}

// Takes the shard's results and processes. `label` opens the names of its
// lanes.
void AddResults(RunRecord& shard, const std::string& label,
                CatalogBuilder& catalog, RunRecord& run) {
  const Duration delay = absl::ToChronoNanoseconds(
      absl::FromChrono(shard.started) - absl::FromChrono(run.started));
  const auto shift = [delay](Duration time) {
    return std::min(Later(delay, time), kLongestReportedTime);
  };
  for (const Binary& binary : shard.catalog.binaries) catalog.AddBinary(binary);
  std::vector<TestId> ids;
  for (TestId id = 0; id < shard.catalog.tests.size(); ++id)
    ids.push_back(catalog.AddTest(NameTest(shard, id)));
  const auto first_process = static_cast<ProcessId>(run.processes.size());
  std::map<int, int> lanes;
  for (const ProcessRecord& process : shard.processes) lanes[process.worker];
  for (auto& [worker, lane] : lanes) {
    lane = static_cast<int>(run.lanes.size());
    run.lanes.push_back(label + WorkerName(worker));
  }
  for (ProcessRecord& process : shard.processes) {
    process.lane = lanes[process.worker];
    process.start = shift(process.start);
    process.end = shift(process.end);
    run.processes.push_back(std::move(process));
  }
  for (TestResult& result : shard.results) {
    result.test = ids[result.test];
    for (Attempt& attempt : result.attempts) {
      attempt.process += first_process;
      attempt.start = shift(attempt.start);
    }
    run.results.push_back(std::move(result));
  }
  run.elapsed = std::max(run.elapsed, shift(shard.elapsed));
  run.counts.selected += shard.counts.selected;
  for (const Verdict verdict : kAllVerdicts)
    run.counts[verdict] += shard.counts[verdict];
  run.counts.reruns += shard.counts.reruns;
  run.counts.subtests += shard.counts.subtests;
  run.counts.failed_subtests += shard.counts.failed_subtests;
}

// Takes what the shard recorded outside its tests, once `catalog` is finished.
void AddTheRest(RunRecord& shard, const CatalogBuilder& catalog,
                RunRecord& run) {
  std::vector<SuiteId> ids;
  for (const Suite& suite : shard.catalog.suites)
    ids.push_back(*catalog.FindSuite(shard.catalog.binaries[suite.binary].name,
                                     suite.name));
  for (const auto& [key, value] : shard.properties)
    SetProperty(run.properties, key, value);
  for (const auto& [id, properties] : shard.suite_properties) {
    for (const auto& [key, value] : properties)
      SetProperty(run.suite_properties[ids[id]], key, value);
  }
  for (SuiteId id = 0; id < ids.size(); ++id) {
    if (shard.suite_overheads[id])
      run.suite_overheads[ids[id]] = shard.suite_overheads[id];
  }
  for (RunError& error : shard.errors) {
    if (error.suite) error.suite = ids[*error.suite];
    if (shard.shard.total > 1)
      error.message =
          absl::StrCat("in shard ", shard.shard.index, ": ", error.message);
    run.errors.push_back(std::move(error));
  }
  run.tests_left_out += shard.tests_left_out;
  run.changed.insert(run.changed.end(), shard.changed.begin(),
                     shard.changed.end());
  run.left_out.insert(run.left_out.end(), shard.left_out.begin(),
                      shard.left_out.end());
}

// Leaves in `shards` those that can be joined, by index, with counts that
// reconcile: what a report counts but does not list becomes lost. Returns a
// message for each thing that is wrong.
std::vector<std::string> CheckShards(std::vector<ShardReport>& shards) {
  Problems problems;
  shards = KeepOneRun(std::move(shards), problems);
  std::vector<const ShardReport*> complete;
  for (ShardReport& shard : shards) {
    CheckStatus(shard, problems);
    if (CheckCounts(shard, problems)) complete.push_back(&shard);
  }
  if (!complete.empty() && RecordOf(*complete.front()).tests_in_all_shards) {
    CheckTotal(complete, problems);
  } else {
    CheckSizes(complete, problems);
  }
  return problems;
}

}  // namespace

RunRecord MergeShards(std::vector<ShardReport> shards) {
  Problems problems;
  if (shards.empty()) problems.emplace_back("there is no report to merge");
  std::vector<ShardReport> readable;
  for (ShardReport& shard : std::exchange(shards, {})) {
    if (shard.report.ok()) {
      readable.push_back(std::move(shard));
    } else {
      problems.emplace_back(shard.report.status().message());
    }
  }
  std::vector<std::vector<ShardReport>> runs =
      SortIntoRuns(std::move(readable));
  for (std::vector<ShardReport>& run : runs) {
    const std::string name = NameOfRun(RecordOf(run.front()));
    for (const std::string& problem : CheckShards(run))
      problems.push_back(runs.size() == 1 ? problem
                                          : absl::StrCat(name, ": ", problem));
  }
  NameBinariesApart(runs);
  Hash hash;
  std::vector<std::string> labels;
  for (std::vector<ShardReport>& run : runs) {
    CheckNoneOverlap(run, problems);
    hash.Add(run.front().report->collection_hash);
    for (ShardReport& shard : run) {
      const RunRecord& record = RecordOf(shard);
      labels.push_back(
          absl::StrCat(runs.size() == 1 ? "" : NameOfRun(record) + " ",
                       record.shard.total == 1
                           ? ""
                           : absl::StrCat("shard ", record.shard.index, " ")));
      shards.push_back(std::move(shard));
    }
  }

  RunRecord run = CommonSettings(shards);
  run.collection_hash =
      runs.size() == 1 ? shards.front().report->collection_hash : hash.Hex();
  CatalogBuilder catalog;
  for (size_t index = 0; index < shards.size(); ++index)
    AddResults(*shards[index].report, labels[index], catalog, run);
  catalog.Finish(run);
  std::set<std::string> warnings;
  for (ShardReport& shard : shards) {
    AddTheRest(*shard.report, catalog, run);
    for (const std::string& warning : shard.report->warnings) {
      if (warnings.insert(warning).second) run.warnings.push_back(warning);
    }
  }
  for (const std::string& problem : problems) {
    RunError& error = run.errors.emplace_back();
    error.phase = "merge";
    error.message = PrintableLine(problem);
  }
  run.status = Judge(run);
  run.is_partial |= run.status == RunStatus::kBroken;
  return run;
}

}  // namespace gtest_parallel::internal
