#include "gtest_parallel/supervise/tool_reports.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/model/text.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

constexpr size_t kLongestLine = 1000;

const RE2& Pattern(const char* text) { return *new RE2(text, RE2::Latin1); }

bool Holds(absl::string_view output, absl::string_view text) {
  return FindBytes(output, text) != absl::string_view::npos;
}

}  // namespace

std::vector<std::string> SanitizerReports(absl::string_view output) {
  std::vector<std::string> reports;
  const bool undefined = Holds(output, " runtime error: ");
  if (!undefined && !Holds(output, "Sanitizer")) return reports;
  static const RE2& colour = Pattern(R"(\x1b\[[0-9;]*m)");
  // Under print_summary=0 it is all there is.
  static const RE2& heading = Pattern(
      R"((?:==\d+==\s?(?:ERROR|WARNING)|^WARNING): [A-Za-z]+Sanitizer: )");
  // A script's message may look like it, but has no column.
  static const RE2& located =
      Pattern(R"((?::\d+:\d+|\+0x[0-9a-f]+\)|<unknown>): runtime error: )");
  bool has_heading = false;
  bool has_located = false;
  for (const absl::string_view raw : absl::StrSplit(output, '\n')) {
    if (!Holds(raw, "Sanitizer") && !Holds(raw, " runtime error: ")) continue;
    // A test may have printed much on the same line.
    const size_t mark =
        std::min(raw.find("Sanitizer"), raw.find(" runtime error: "));
    std::string line(
        raw.substr(mark - std::min(mark, kLongestLine / 2), kLongestLine));
    RE2::GlobalReplace(&line, colour, "");
    if (absl::StartsWith(line, "SUMMARY: ")) {
      // UBSan prints a summary under Clang alone, after a line that says more.
      if (has_located && Holds(line, "UndefinedBehavior")) continue;
      if (std::exchange(has_heading, false)) reports.pop_back();
    } else if (RE2::PartialMatch(line, located)) {
      has_located = true;
      has_heading = false;
    } else if (RE2::PartialMatch(line, heading)) {
      has_heading = true;
    } else {
      continue;
    }
    if (reports.size() == kMostReports) break;
    reports.push_back(std::move(line));
  }
  return reports;
}

std::string ValgrindReport(absl::string_view output) {
  if (!Holds(output, "== ERROR SUMMARY: ")) return "";
  static const RE2& summary = Pattern(
      R"(==\d+== ERROR SUMMARY: ([1-9][\d,]* errors from [\d,]+ contexts))");
  std::string report;
  RE2::PartialMatch(std::string(output), summary, &report);
  return report;
}

}  // namespace gtest_parallel::internal
