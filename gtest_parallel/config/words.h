// Words, as rules and commands have them. A blank is also any of the spaces
// that text pasted from a web page or a word processor may hold.

#ifndef GTEST_PARALLEL_CONFIG_WORDS_H_
#define GTEST_PARALLEL_CONFIG_WORDS_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

absl::string_view StripBlanks(absl::string_view text);

// Takes the next word off `text`, without its quotes, and the blanks after it.
absl::StatusOr<std::string> TakeWord(absl::string_view& text);

// At least one.
absl::StatusOr<std::vector<std::string>> SplitWords(absl::string_view text);

// Takes a line without the blanks around it, and its place, as in "a.txt:3".
using LineVisitor = std::function<absl::Status(absl::string_view line,
                                               const std::string& place)>;

// Visits the lines of a file that a user wrote, up to the first error. It skips
// a byte order mark, blank lines and lines that start with '#'.
absl::Status ForEachLine(absl::string_view text, absl::string_view file_name,
                         const LineVisitor& visit);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_WORDS_H_
