#ifndef GTEST_PARALLEL_CONFIG_LINES_H_
#define GTEST_PARALLEL_CONFIG_LINES_H_

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

// Takes a line without the blanks around it, and its place, as in "a.txt:3".
using LineVisitor = std::function<absl::Status(absl::string_view line,
                                               const std::string& place)>;

// Visits the lines of a file that a user wrote, up to the first error. It skips
// a byte order mark, blank lines and lines that start with '#'.
absl::Status ForEachLine(absl::string_view text, absl::string_view file_name,
                         const LineVisitor& visit);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_LINES_H_
