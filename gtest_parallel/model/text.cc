#include "gtest_parallel/model/text.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace gtest_parallel::internal {
namespace {

unsigned Byte(absl::string_view text, size_t index) {
  return static_cast<unsigned char>(text[index]);
}

// The length of the well-formed character that `text` starts with, or 0.
size_t CharacterLength(absl::string_view text) {
  const unsigned lead = Byte(text, 0);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const size_t length = lead < 0xE0 ? 2 : (lead < 0xF0 ? 3 : 4);
  if (text.size() < length) return 0;
  for (size_t i = 1; i < length; ++i) {
    if ((Byte(text, i) & 0xC0U) != 0x80) return 0;
  }
  const unsigned second = Byte(text, 1);
  const bool overlong =
      (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
  const bool surrogate = lead == 0xED && second >= 0xA0;
  const bool too_large = lead == 0xF4 && second >= 0x90;
  return overlong || surrogate || too_large ? 0 : length;
}

// The length of the colour sequence that `text` starts with, or 0.
size_t ColourLength(absl::string_view text) {
  if (text.size() < 3 || text[0] != '\x1b' || text[1] != '[') return 0;
  const size_t end = text.find_first_not_of("0123456789;", 2);
  return end != absl::string_view::npos && text[end] == 'm' ? end + 1 : 0;
}

bool IsControl(absl::string_view character) {
  const unsigned lead = Byte(character, 0);
  return lead < 0x20 || lead == 0x7F ||
         (lead == 0xC2 && Byte(character, 1) < 0xA0);
}

std::string SpellOutControls(absl::string_view bytes, bool keep_layout) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    if (const size_t colour = keep_layout ? ColourLength(bytes) : 0;
        colour > 0) {
      bytes.remove_prefix(colour);
      continue;
    }
    const size_t length = CharacterLength(bytes);
    const absl::string_view character =
        bytes.substr(0, std::max<size_t>(length, 1));
    const bool layout =
        character == "\n" || character == "\t" || bytes.substr(0, 2) == "\r\n";
    if (length > 0 && (!IsControl(character) || (keep_layout && layout))) {
      text.append(character.data(), length);
    } else {
      for (size_t i = 0; i < character.size(); ++i) {
        absl::StrAppend(&text, "\\x",
                        absl::Hex(Byte(character, i), absl::kZeroPad2));
      }
    }
    bytes.remove_prefix(character.size());
  }
  return text;
}

size_t EditDistance(absl::string_view a, absl::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const bool same =
          absl::ascii_tolower(static_cast<unsigned char>(letter)) ==
          absl::ascii_tolower(static_cast<unsigned char>(b[j - 1]));
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1,
                                                 diagonal + (same ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::string ValidUtf8(absl::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const size_t length = CharacterLength(bytes);
    if (length == 0) {
      text += "\xEF\xBF\xBD";
    } else {
      text.append(bytes.data(), length);
    }
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  return text;
}

std::string Printable(absl::string_view bytes) {
  return SpellOutControls(bytes, true);
}

std::string PrintableLine(absl::string_view bytes) {
  return SpellOutControls(bytes, false);
}

std::string ShellWord(absl::string_view word) {
  const bool plain =
      !word.empty() && std::all_of(word.begin(), word.end(), [](char c) {
        return absl::ascii_isalnum(static_cast<unsigned char>(c)) ||
               absl::string_view("_-+=./:,@%").find(c) !=
                   absl::string_view::npos;
      });
  if (plain) return std::string(word);
  if (PrintableLine(word) == word)
    return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
  return absl::StrCat(
      "$'",
      PrintableLine(absl::StrReplaceAll(word, {{"\\", "\\\\"}, {"'", "\\'"}})),
      "'");
}

std::string CutMark(size_t bytes) {
  return absl::StrCat("\n[... ", bytes, " bytes cut ...]\n");
}

std::string Abridge(absl::string_view text, size_t limit) {
  if (text.size() <= limit) return std::string(text);
  const size_t edge = limit / 2;
  return absl::StrCat(text.substr(0, edge), CutMark(text.size() - 2 * edge),
                      text.substr(text.size() - edge));
}

size_t FindBytes(absl::string_view text, absl::string_view part) {
  const void* const found =
      memmem(text.data(), text.size(), part.data(), part.size());
  return found == nullptr ? absl::string_view::npos
                          : static_cast<size_t>(
                                static_cast<const char*>(found) - text.data());
}

std::string Plural(size_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::vector<std::string> Nearest(absl::string_view word,
                                 const std::vector<std::string>& candidates,
                                 size_t most) {
  constexpr size_t kLongestWord = 300;
  if (word.size() > kLongestWord) return {};
  const size_t reach = std::max<size_t>(2, word.size() / 2);
  std::vector<std::pair<size_t, size_t>> ranked;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (candidates[i].size() > word.size() + reach) continue;
    const size_t distance = EditDistance(word, candidates[i]);
    if (distance <= reach) ranked.emplace_back(distance, i);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<std::string> nearest;
  for (size_t i = 0; i < std::min(most, ranked.size()); ++i)
    nearest.push_back(candidates[ranked[i].second]);
  return nearest;
}

}  // namespace gtest_parallel::internal
