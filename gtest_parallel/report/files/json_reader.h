// Reads what WriteJsonReport wrote.

#ifndef GTEST_PARALLEL_REPORT_FILES_JSON_READER_H_
#define GTEST_PARALLEL_REPORT_FILES_JSON_READER_H_

#include <chrono>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/report/files/json_report.h"

namespace gtest_parallel::internal {

// Longer times are refused, so that sums of a few cannot overflow.
inline constexpr Duration kLongestReportedTime =
    std::chrono::seconds(1'000'000'000);

// The catalog holds only the tests that the report names, and the processes
// only those that ran an attempt; there are no spans.
// Counts and status are as stated, even where the entries do not bear them out.
// Unknown fields are ignored, and a newer schema is refused.
absl::StatusOr<StatedReport> ParseStatedReport(absl::string_view text);

// Whether `text`, of which the first kilobyte is enough, begins as a report
// does. One that is cut short counts, however little is left of it.
bool BeginsAsReport(absl::string_view text);

// Errors name the file.
absl::StatusOr<StatedReport> ReadStatedReport(const std::string& path);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_FILES_JSON_READER_H_
