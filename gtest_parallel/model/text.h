// Makes arbitrary bytes safe to show.

#ifndef GTEST_PARALLEL_MODEL_TEXT_H_
#define GTEST_PARALLEL_MODEL_TEXT_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

// Replaces each byte that is not part of well-formed UTF-8 with U+FFFD.
std::string ValidUtf8(absl::string_view bytes);

// For a terminal: valid UTF-8 without colour sequences, in which every control
// character but newline and tab is spelled out, as in "\x1b".
std::string Printable(absl::string_view bytes);

// As Printable, with newline and tab spelled out too. For names.
std::string PrintableLine(absl::string_view bytes);

// One word of a shell command, quoted only if it needs to be.
std::string ShellWord(absl::string_view word);

// `text`, or if it is longer than `limit` its head and tail around a mark.
std::string Abridge(absl::string_view text, size_t limit);

// The line that stands for `bytes` of text that were left out.
std::string CutMark(size_t bytes);

// As text.find(part), at the speed of memory.
size_t FindBytes(absl::string_view text, absl::string_view part);

// "1 test", "2 tests".
std::string Plural(size_t count, absl::string_view noun);

// Up to `most` candidates that could be a mistyping of `word`, nearest first.
std::vector<std::string> Nearest(absl::string_view word,
                                 const std::vector<std::string>& candidates,
                                 size_t most);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_TEXT_H_
