// Words, as rules and commands have them. A blank is also any of the spaces
// that text pasted from a web page or a word processor may hold.

#ifndef GTEST_PARALLEL_CONFIG_WORDS_H_
#define GTEST_PARALLEL_CONFIG_WORDS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

absl::string_view StripBlanks(absl::string_view text);

// Takes the next word off `text`, without its quotes, and the blanks after it.
absl::StatusOr<std::string> TakeWord(absl::string_view& text);

// At least one.
absl::StatusOr<std::vector<std::string>> SplitWords(absl::string_view text);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_WORDS_H_
