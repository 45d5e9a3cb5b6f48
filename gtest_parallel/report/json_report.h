// Our own JSON report. docs/reports.md describes its fields.

#ifndef GTEST_PARALLEL_REPORT_JSON_REPORT_H_
#define GTEST_PARALLEL_REPORT_JSON_REPORT_H_

#include <ostream>
#include <string>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

inline constexpr int kReportSchema = 1;

// Writes one test a line, as it goes. Valid JSON whatever bytes `record` holds.
void WriteJsonReport(const RunRecord& record, std::ostream& out);

// For a merged run, whose hash is the one that its shards state.
void WriteJsonReportWithHash(const RunRecord& record,
                             absl::string_view collection_hash,
                             std::ostream& out);

// `bytes` as a JSON string, with its quotes.
std::string QuoteJson(absl::string_view bytes);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_JSON_REPORT_H_
