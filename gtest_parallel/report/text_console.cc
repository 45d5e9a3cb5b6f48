#include "gtest_parallel/report/text_console.h"

#include "gtest_parallel/report/summary.h"

namespace gtest_parallel::internal {

// Notices and warnings are rare, and may come where no Flush follows soon.
void TextConsole::Noticed(absl::string_view line) {
  out_.StartLine(Color::kNone, "[   NOTE   ] ");
  out_.AddName(line);
  out_.Add('\n');
  Write();
}

void TextConsole::Warned(absl::string_view line) {
  out_.StartLine(Color::kYellow, "[ WARNING  ] ");
  out_.AddName(line);
  out_.Add('\n');
  Write();
}

void TextConsole::RunFinished(const RunRecord& record) {
  out_.Add(FormatSummary(record, out_.style()));
  Write();
}

void TextConsole::Write() {
  if (out_.text().empty()) return;
  sink_(out_.text());
  out_.Clear();
}

}  // namespace gtest_parallel::internal
