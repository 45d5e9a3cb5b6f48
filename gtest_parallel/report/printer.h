#ifndef GTEST_PARALLEL_REPORT_PRINTER_H_
#define GTEST_PARALLEL_REPORT_PRINTER_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "gtest_parallel/report/style.h"

namespace gtest_parallel::internal {

// Green is for the summary of a sound run alone.
enum class Color : uint8_t { kNone, kRed, kGreen, kYellow };

// Gathers the console's text. Whatever comes from a test binary goes in through
// AddName, AddOutput or AddIndented.
class Printer {
 public:
  explicit Printer(const Style& style) : style_(style) {}

  const Style& style() const { return style_; }
  const std::string& text() const { return text_; }
  // Only between lines.
  void Clear() { text_.clear(); }

  // Our own words.
  template <typename... Pieces>
  void Add(const Pieces&... pieces) {
    (Append(pieces), ...);
  }
  void AddNumber(int64_t number);
  void AddColored(Color color, absl::string_view words);
  // A name, parameter or cause: it stays on its line, and controls nothing.
  void AddName(absl::string_view name);
  // What a test printed or asserted: raw, unless a terminal shows it.
  void AddOutput(absl::string_view bytes);

  // Starts a fresh line with a tag such as "[  FAILED  ] ".
  void StartLine(Color color, absl::string_view tag) {
    EndLine();
    AddColored(color, tag);
  }
  // Does nothing at the start of a line.
  void EndLine() {
    if (!text_.empty() && text_.back() != '\n') text_.push_back('\n');
  }
  // Whole lines, set in under the line before them.
  void AddIndented(absl::string_view lines);

 private:
  void Append(absl::string_view piece) {
    text_.append(piece.data(), piece.size());
  }
  void Append(char piece) { text_.push_back(piece); }

  Style style_;
  std::string text_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_PRINTER_H_
