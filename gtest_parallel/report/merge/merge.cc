#include "gtest_parallel/report/merge/merge.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/files/catalog_builder.h"
#include "gtest_parallel/report/merge/runs.h"

namespace gtest_parallel::internal {
namespace {

using Problems = std::vector<std::string>;

const RunRecord& RecordOf(const ShardReport& shard) {
  return shard.report->record;
}

std::string Label(const ShardReport& shard) {
  return absl::StrCat("shard ", RecordOf(shard).shard.index, " (", shard.path,
                      ")");
}

// What decides which tests a shard selects, and how often it runs them.
std::string SelectionFlags(const RunRecord& record) {
  return absl::StrCat(
      "--gtest_filter=", ShellWord(record.filter),
      record.also_run_disabled ? " --gtest_also_run_disabled_tests" : "",
      record.repeat == 1 ? ""
                         : absl::StrCat(" --gtest_repeat=", record.repeat));
}

// How its tests were shared out.
std::string SplitOf(const RunRecord& record) {
  return record.balance_hash.empty()
             ? "GoogleTest's"
             : absl::StrCat(record.split_hash, ", from times with the hash ",
                            record.balance_hash);
}

// The first of the largest group of reports that can be of one run, so that the
// odd one out is blamed wherever it stands.
const ShardReport* FindModel(const std::vector<ShardReport>& shards) {
  const auto run_of = [](const ShardReport& shard) {
    return std::tuple(
        shard.report->collection_hash, RecordOf(shard).shard.total,
        SelectionFlags(RecordOf(shard)) + SplitOf(RecordOf(shard)));
  };
  std::map<std::tuple<std::string, int, std::string>, size_t> sizes;
  for (const ShardReport& shard : shards) {
    ++sizes[run_of(shard)];
  }
  const ShardReport* model = &shards.front();
  for (const ShardReport& shard : shards) {
    if (sizes[run_of(shard)] > sizes[run_of(*model)]) model = &shard;
  }
  return model;
}

// Empty if `shard` can be of the same run as `model`.
std::string Difference(const ShardReport& shard, const ShardReport& model) {
  const auto contrast = [&](absl::string_view what, const absl::AlphaNum& own,
                            const absl::AlphaNum& other) {
    return absl::StrCat(Label(shard), " ", what, " ", own, ", against ", other,
                        " in ", model.path,
                        "; its results are left out. Run every shard from one "
                        "build, with the same flags");
  };
  if (shard.report->collection_hash != model.report->collection_hash) {
    return contrast("is of a different build: its collection hash is",
                    shard.report->collection_hash,
                    model.report->collection_hash);
  }
  const RunRecord& own = RecordOf(shard);
  const RunRecord& other = RecordOf(model);
  if (own.shard.total != other.shard.total) {
    return contrast("is of a different split: its number of shards is",
                    own.shard.total, other.shard.total);
  }
  if (SelectionFlags(own) != SelectionFlags(other)) {
    return contrast("selected its tests differently: with", SelectionFlags(own),
                    SelectionFlags(other));
  }
  if (SplitOf(own) != SplitOf(other)) {
    return contrast("was split differently (--parallel_balance): its split is",
                    SplitOf(own), SplitOf(other));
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
  RunRecord& record = shard.report->record;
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
    run.is_partial |= record.filter != "*";
    if (run.repeat == 1) run.repeat = record.repeat;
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

  // Takes the shard's results and processes. `label` opens the names of its
  // lanes.
  void AddResults(StatedReport& report, const std::string& label) {
    RunRecord& shard = report.record;
    const Duration delay = absl::ToChronoNanoseconds(
        absl::FromChrono(shard.started) - absl::FromChrono(run_.started));
    const auto shift = [delay](Duration time) {
      return std::min(Later(delay, time), kLongestReportedTime);
    };
    const std::vector<TestId> ids = AddTests(report);
    const auto first_process = static_cast<ProcessId>(run_.processes.size());
    std::map<int, int> lanes;
    for (const ProcessRecord& process : shard.processes) lanes[process.worker];
    for (auto& [worker, lane] : lanes) {
      lane = static_cast<int>(run_.lanes.size());
      run_.lanes.push_back(label + WorkerName(worker));
    }
    for (ProcessRecord& process : shard.processes) {
      process.lane = lanes[process.worker];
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
    for (SuiteId id = 0; id < shard.suite_overheads.size(); ++id) {
      if (const std::optional<SuiteId> suite = suite_in_run(id);
          suite && shard.suite_overheads[id])
        run_.suite_overheads[*suite] = shard.suite_overheads[id];
    }
    for (RunError& error : shard.errors) {
      if (error.suite) error.suite = suite_in_run(*error.suite);
      if (shard.shard.total > 1) {
        error.message =
            absl::StrCat("in shard ", shard.shard.index, ": ", error.message);
      }
      run_.errors.push_back(std::move(error));
    }
    run_.left_out.insert(run_.left_out.end(), shard.left_out.begin(),
                         shard.left_out.end());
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

StatedReport MergeShards(std::vector<ShardReport> shards) {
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

  StatedReport merged = {CommonSettings(shards), "", {}};
  merged.collection_hash =
      runs.size() == 1 ? shards.front().report->collection_hash : hash.Hex();
  RunRecord& run = merged.record;
  Joiner joiner(run);
  for (size_t index = 0; index < shards.size(); ++index)
    joiner.AddResults(*shards[index].report, labels[index]);
  merged.positions = joiner.FinishCatalog();
  for (ShardReport& shard : shards) joiner.AddTheRest(shard.report->record);
  joiner.AddOverlaps(problems);
  for (const std::string& problem : problems) {
    RunError& error = run.errors.emplace_back();
    error.phase = "merge";
    error.message = PrintableLine(problem);
  }
  run.status = Judge(run);
  run.is_partial |= run.status == RunStatus::kBroken;
  return merged;
}

}  // namespace gtest_parallel::internal
