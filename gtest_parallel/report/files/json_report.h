// Our own JSON report. docs/reports.md describes its fields.

#ifndef GTEST_PARALLEL_REPORT_FILES_JSON_REPORT_H_
#define GTEST_PARALLEL_REPORT_FILES_JSON_REPORT_H_

#include <chrono>
#include <ostream>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

// Longer times are refused, so that sums of a few cannot overflow.
inline constexpr Duration kLongestReportedTime =
    std::chrono::seconds(1'000'000'000);

// Writes one test a line, as it goes. Valid JSON whatever bytes `record` holds.
void WriteJsonReport(const RunRecord& record, std::ostream& out);

// The catalog holds only the tests that the report names, and the processes
// only those that ran an attempt; there are no spans.
// Counts and status are as stated, even where the entries do not bear them out.
// Unknown fields are ignored, and a newer schema is refused.
absl::StatusOr<RunRecord> ParseJsonReport(absl::string_view text);

// Errors name the file.
absl::StatusOr<RunRecord> ReadJsonReport(const std::string& path);

// Whether `text`, of which the first kilobyte is enough, begins as a report
// does. One that is cut short counts, however little is left of it.
bool BeginsAsReport(absl::string_view text);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_FILES_JSON_REPORT_H_
