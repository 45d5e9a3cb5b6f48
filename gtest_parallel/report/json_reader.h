// Reads what WriteJsonReport wrote.

#ifndef GTEST_PARALLEL_REPORT_JSON_READER_H_
#define GTEST_PARALLEL_REPORT_JSON_READER_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

// The catalog holds only the tests that the report names, and the processes
// only those that ran an attempt; there are no spans. Counts and status are as
// stated, even where the entries do not bear them out. Unknown fields are
// ignored, and a newer schema is refused.
absl::StatusOr<RunRecord> ParseJsonReport(absl::string_view text);

// Errors name the file.
absl::StatusOr<RunRecord> ReadJsonReport(const std::string& path);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_JSON_READER_H_
