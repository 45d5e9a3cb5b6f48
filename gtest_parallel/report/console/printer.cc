#include "gtest_parallel/report/console/printer.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_split.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {

void Printer::StartLine(Color color, absl::string_view tag) {
  static constexpr std::array<absl::string_view, 4> kCodes = {
      "", "\x1b[0;31m", "\x1b[0;32m", "\x1b[0;33m"};
  EndLine();
  if (color == Color::kNone || !style_.color) {
    Add(tag);
  } else {
    Add(kCodes[static_cast<size_t>(color)], tag, "\x1b[m");
  }
}

void Printer::AddLine(Color color, absl::string_view tag,
                      absl::string_view text) {
  StartLine(color, tag);
  AddName(text);
  Add('\n');
}

void Printer::AddName(absl::string_view name) {
  // Every passing test comes through here, and nearly none needs a copy.
  if (std::all_of(name.begin(), name.end(),
                  [](char c) { return c >= ' ' && c <= '~'; })) {
    Add(name);
  } else {
    Add(PrintableLine(name));
  }
}

void Printer::AddOutput(absl::string_view bytes) {
  if (style_.terminal) {
    Add(Printable(bytes));
  } else {
    Add(bytes);
  }
}

void Printer::AddIndented(absl::string_view lines) {
  EndLine();
  for (const absl::string_view line :
       absl::StrSplit(lines, '\n', absl::SkipEmpty()))
    AddLine(Color::kNone, "    ", line);
}

}  // namespace gtest_parallel::internal
