// GoogleTest's JSON report.

#ifndef GTEST_PARALLEL_REPORT_GTEST_JSON_H_
#define GTEST_PARALLEL_REPORT_GTEST_JSON_H_

#include <ostream>

#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

// For a run that the stock main can finish, writes the stock file apart from
// its times and what docs/reports.md lists. `record` must have kept its plain
// passes.
void WriteGtestJson(const RunRecord& record, std::ostream& out);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_GTEST_JSON_H_
