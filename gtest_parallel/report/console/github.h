// What a run shows on GitHub Actions.

#ifndef GTEST_PARALLEL_REPORT_CONSOLE_GITHUB_H_
#define GTEST_PARALLEL_REPORT_CONSOLE_GITHUB_H_

#include <string>

#include "absl/status/status.h"
#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

// `text` starts at the start of a line. On GitHub Actions, or if `is_sure`, a
// backslash keeps anything in it from being taken for a workflow command.
std::string AsLogText(std::string text, bool is_sure = false);

// Workflow commands that annotate the places of failures. Empty unless
// --parallel_ci calls for them.
std::string Annotations(const RunRecord& record);

// Appends to the file of GITHUB_STEP_SUMMARY, if --parallel_ci calls for that.
absl::Status AddJobSummary(const RunRecord& record);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CONSOLE_GITHUB_H_
