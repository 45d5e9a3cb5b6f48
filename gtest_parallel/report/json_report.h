// Our own JSON report. docs/reports.md describes its fields.

#ifndef GTEST_PARALLEL_REPORT_JSON_REPORT_H_
#define GTEST_PARALLEL_REPORT_JSON_REPORT_H_

#include <ostream>

#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

inline constexpr int kReportSchema = 1;

// Writes one test a line, as it goes. Valid JSON whatever bytes `record` holds.
void WriteJsonReport(const RunRecord& record, std::ostream& out);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_JSON_REPORT_H_
