#ifndef GTEST_PARALLEL_REPORT_CONSOLE_PRINTER_H_
#define GTEST_PARALLEL_REPORT_CONSOLE_PRINTER_H_

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

// How the console's text looks.
struct Style {
  bool color = false;
  // A terminal shows the text, so what tests print must not control it.
  bool terminal = false;
  bool brief = false;             // --gtest_brief
  bool print_time = true;         // --gtest_print_time
  bool names_json_cases = false;  // --gtest_output=json is given.
};

// Green is for the summary of a sound run alone.
enum class Color : uint8_t { kNone, kRed, kGreen, kYellow };

// Gathers the console's text. Whatever comes from a test binary goes in through
// AddName, AddLine, AddOutput or AddIndented.
class Printer {
 public:
  explicit Printer(const Style& style) : style_(style) {}

  const Style& style() const { return style_; }
  const std::string& text() const { return text_; }
  // Only between lines.
  void Clear() { text_.clear(); }

  // Our own words, and numbers.
  template <typename... Pieces>
  void Add(const Pieces&... pieces) {
    (Append(pieces), ...);
  }
  // A name, parameter or cause: it stays on its line, and controls nothing.
  void AddName(absl::string_view name);
  // What a test printed or asserted: raw, unless a terminal shows it.
  void AddOutput(absl::string_view bytes);

  // Starts a fresh line with a tag such as "[  FAILED  ] ".
  void StartLine(Color color, absl::string_view tag);
  // A whole line: the tag, and then `text` as AddName shows it.
  void AddLine(Color color, absl::string_view tag, absl::string_view text);
  void AddLine(absl::string_view text) { AddLine(Color::kNone, "", text); }
  // Does nothing at the start of a line.
  void EndLine() {
    if (!text_.empty() && text_.back() != '\n') text_.push_back('\n');
  }
  // Whole lines, set in under the line before them.
  void AddIndented(absl::string_view lines);

 private:
  template <typename Piece>
  void Append(const Piece& piece) {
    const absl::AlphaNum text(piece);
    text_.append(text.data(), text.size());
  }
  void Append(char piece) { text_.push_back(piece); }

  Style style_;
  std::string text_;
};

// The live line is drawn with the cursor left at its start, and removed by
// erasing from there to the end of the screen. That also removes it whole when
// a terminal that has been narrowed wraps it over several rows.
// Wrapping is off while it is drawn, because word of a new width can come late.
inline constexpr absl::string_view kErase = "\r\x1b[J";
inline std::string DrawnLive(absl::string_view line) {
  return absl::StrCat(kErase, "\x1b[?7l", line, "\r\x1b[?7h");
}

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CONSOLE_PRINTER_H_
