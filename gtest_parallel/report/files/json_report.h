// Our own JSON report. docs/reports.md describes its fields.

#ifndef GTEST_PARALLEL_REPORT_FILES_JSON_REPORT_H_
#define GTEST_PARALLEL_REPORT_FILES_JSON_REPORT_H_

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

inline constexpr int kReportSchema = 1;

// Writes one test a line, as it goes. Valid JSON whatever bytes `record` holds.
void WriteJsonReport(const RunRecord& record, std::ostream& out);

// A record, and what its report states that a record has no place for.
struct StatedReport {
  RunRecord record;
  std::string collection_hash;
  // By TestId: each test's place among all that its binary collected.
  std::vector<int64_t> positions;
};

// For a merged run, whose catalog lacks the tests that no shard selected.
void WriteStatedReport(const StatedReport& report, std::ostream& out);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_FILES_JSON_REPORT_H_
