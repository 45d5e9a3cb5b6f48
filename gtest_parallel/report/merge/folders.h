#ifndef GTEST_PARALLEL_REPORT_MERGE_FOLDERS_H_
#define GTEST_PARALLEL_REPORT_MERGE_FOLDERS_H_

#include <string>
#include <vector>

#include "gtest_parallel/report/merge/merge.h"

namespace gtest_parallel::internal {

// Each path is a report, or a folder that stands for those in and below it.
// There, other JSON files are passed over, and Bazel's outputs.zip are opened.
std::vector<ShardReport> ReadReports(const std::vector<std::string>& paths);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_MERGE_FOLDERS_H_
