// Joins the reports of shards, and of different binaries, into the record of
// one run, and reconciles them across machines.

#ifndef GTEST_PARALLEL_REPORT_MERGE_MERGE_H_
#define GTEST_PARALLEL_REPORT_MERGE_MERGE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/report/files/json_report.h"

namespace gtest_parallel::internal {

struct ShardReport {
  std::string path;
  // An error's message names the file.
  absl::StatusOr<RunRecord> report;
};

// Each path is a report, or a folder that stands for those in and below it.
// There, other JSON files are passed over, and Bazel's outputs.zip are opened.
std::vector<ShardReport> ReadReports(const std::vector<std::string>& paths);

// Sorts readable reports by the binaries that they are of. Each group should be
// the shards of one run.
std::vector<std::vector<ShardReport>> SortIntoRuns(
    std::vector<ShardReport> reports);

// Gives binaries of different runs different names.
void NameBinariesApart(std::vector<std::vector<ShardReport>>& runs);

// Whatever keeps the shards from being one whole run is a worker error in the
// phase "merge", so the run is broken. The build, the filter and the number of
// shards are those that most reports have; the results of one that differs, or
// that repeats a shard, are left out.
RunRecord MergeShards(std::vector<ShardReport> shards);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_MERGE_MERGE_H_
