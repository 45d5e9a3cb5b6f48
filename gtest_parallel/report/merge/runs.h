#ifndef GTEST_PARALLEL_REPORT_MERGE_RUNS_H_
#define GTEST_PARALLEL_REPORT_MERGE_RUNS_H_

#include <string>
#include <vector>

#include "gtest_parallel/report/merge/merge.h"

namespace gtest_parallel::internal {

// Sorts readable reports by the binaries that they are of. Each group should be
// the shards of one run.
std::vector<std::vector<ShardReport>> SortIntoRuns(
    std::vector<ShardReport> reports);

// "//db:db_test", "db_test" or "db_test and 2 more binaries".
std::string NameOfRun(const RunRecord& record);

// Gives binaries of different runs different names.
void NameBinariesApart(std::vector<std::vector<ShardReport>>& runs);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_MERGE_RUNS_H_
