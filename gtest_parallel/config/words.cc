#include "gtest_parallel/config/words.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

// After ASCII's: no-break, en, em, figure, thin, zero-width, narrow no-break
// and ideographic spaces, and the byte order mark.
constexpr std::array<absl::string_view, 15> kBlanks = {
    " ",      "\t",     "\n",     "\r",     "\v",
    "\f",     "\u00A0", "\u2002", "\u2003", "\u2007",
    "\u2009", "\u200B", "\u202F", "\u3000", "\uFEFF"};

bool TakeBlank(absl::string_view& text) {
  return std::any_of(kBlanks.begin(), kBlanks.end(), [&](auto blank) {
    return absl::ConsumePrefix(&text, blank);
  });
}

}  // namespace

absl::string_view StripBlanks(absl::string_view text) {
  const auto take_last = [&](auto blank) {
    return absl::ConsumeSuffix(&text, blank);
  };
  while (TakeBlank(text) ||
         std::any_of(kBlanks.begin(), kBlanks.end(), take_last)) {
  }
  return text;
}

absl::StatusOr<std::string> TakeWord(absl::string_view& text) {
  std::string word;
  while (!text.empty() && !TakeBlank(text)) {
    const char first = text.front();
    text.remove_prefix(1);
    if (first != '"' && first != '\'') {
      word += first;
      continue;
    }
    const size_t close = text.find(first);
    if (close == absl::string_view::npos)
      return absl::InvalidArgumentError("a quote is not closed");
    absl::StrAppend(&word, text.substr(0, close));
    text.remove_prefix(close + 1);
  }
  text = StripBlanks(text);
  return word;
}

absl::StatusOr<std::vector<std::string>> SplitWords(absl::string_view text) {
  std::vector<std::string> words;
  for (text = StripBlanks(text); !text.empty();) {
    absl::StatusOr<std::string> word = TakeWord(text);
    if (!word.ok()) return word.status();
    words.push_back(*std::move(word));
  }
  if (words.empty()) return absl::InvalidArgumentError("it holds only blanks");
  return words;
}

absl::Status ForEachLine(absl::string_view text, absl::string_view file_name,
                         const LineVisitor& visit) {
  const std::string name = PrintableLine(file_name);
  if (absl::StrContains(text, '\0')) {
    return BadInput(name,
                    "the file holds NUL bytes, so it is UTF-16 or not text; "
                    "save it as UTF-8");
  }
  const char line_end = absl::StrContains(text, '\n') ? '\n' : '\r';
  size_t number = 0;
  for (absl::string_view line : absl::StrSplit(text, line_end)) {
    ++number;
    line = StripBlanks(line);
    if (line.empty() || line.front() == '#') continue;
    absl::Status status = visit(line, absl::StrCat(name, ":", number));
    if (!status.ok()) return status;
  }
  return absl::OkStatus();
}

}  // namespace gtest_parallel::internal
