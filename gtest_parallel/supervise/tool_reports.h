// Finds what sanitizers and Valgrind have reported in a process's output.

#ifndef GTEST_PARALLEL_SUPERVISE_TOOL_REPORTS_H_
#define GTEST_PARALLEL_SUPERVISE_TOOL_REPORTS_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

inline constexpr size_t kMostReports = 20;

// One line for each report: its summary, or else its heading.
std::vector<std::string> SanitizerReports(absl::string_view output);

// Valgrind's last line, if it counts any error. Otherwise empty.
std::string ValgrindReport(absl::string_view output);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_TOOL_REPORTS_H_
