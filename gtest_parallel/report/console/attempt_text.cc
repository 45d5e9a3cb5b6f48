#include "gtest_parallel/report/console/attempt_text.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "absl/strings/match.h"
#include "gtest_parallel/report/rerun.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

struct Tag {
  Color color;
  absl::string_view text;
};

// By Verdict.
constexpr std::array<Tag, kAllVerdicts.size()> kTags = {{
    {Color::kNone, "[       OK ] "},
    {Color::kNone, "[  SKIPPED ] "},
    {Color::kYellow, "[  FLAKY   ] "},
    {Color::kYellow, "[  XFAILED ] "},
    {Color::kRed, "[  XPASSED ] "},
    {Color::kRed, "[  FAILED  ] "},
    {Color::kRed, "[  FAILED  ] "},
    {Color::kRed, "[  FAILED  ] "},
    {Color::kYellow, "[ CANCELLED] "},
    {Color::kRed, "[   LOST   ] "},
}};

void EndWithTime(Printer& out, const TestResult& result) {
  if (!out.style().print_time) {
    out.Add('\n');
    return;
  }
  const Duration elapsed =
      result.attempts.empty() ? Duration() : result.attempts.back().elapsed;
  out.Add(" (", elapsed / std::chrono::milliseconds(1), " ms)\n");
}

}  // namespace

void PrintTag(Printer& out, Verdict verdict) {
  const Tag& tag = kTags[static_cast<size_t>(verdict)];
  out.StartLine(tag.color, tag.text);
}

void PrintName(Printer& out, const Catalog& catalog, TestId test) {
  out.AddName(catalog.SuiteOf(test).name);
  if (!catalog.IsWholeEntry(test)) out.Add('.');
  out.AddName(catalog.tests[test].name);
  if (const absl::string_view origin = Origin(catalog, test); !origin.empty()) {
    out.Add(" [");
    out.AddName(origin);
    out.Add(']');
  }
}

void PrintNameAndParameters(Printer& out, const Catalog& catalog, TestId test) {
  PrintName(out, catalog, test);
  const std::string parameters = Parameters(catalog, test);
  if (!parameters.empty()) out.AddName(", where " + parameters);
}

void PrintRerunCommand(Printer& out, const RunRecord& record,
                       const TestResult& result) {
  const std::string command = RerunCommand(record, result);
  if (!command.empty()) out.AddIndented("rerun: " + command);
}

void PrintRunLine(Printer& out, const Catalog& catalog, TestId test) {
  if (out.style().brief) return;
  out.StartLine(Color::kNone, "[ RUN      ] ");
  PrintName(out, catalog, test);
  out.Add('\n');
}

void PrintOutputAndParts(Printer& out, absl::string_view output,
                         const std::vector<Part>& parts, const Attempt& shown) {
  if (output.empty() && parts.empty()) return;  // As for nearly every pass.
  const bool follows = absl::StartsWith(output, shown.output) &&
                       parts.size() >= shown.parts.size();
  size_t printed = follows ? shown.output.size() : 0;
  for (size_t i = follows ? shown.parts.size() : 0; i < parts.size(); ++i) {
    const Part& part = parts[i];
    const size_t position =
        std::clamp(part.output_position, printed, output.size());
    out.AddOutput(output.substr(printed, position - printed));
    out.EndLine();
    printed = position;
    if (i == 0 ? !part.trace.empty() : part.trace != parts[i - 1].trace)
      out.AddLine(part.trace.empty() ? "Outside any trace:"
                                     : "In " + TracePath(part) + ":");
    out.AddName(Location(part));
    out.Add(part.is_skip ? ": Skipped\n" : ": Failure\n");
    out.AddOutput(part.message);
    out.Add('\n');
  }
  if (printed < output.size()) out.AddOutput(output.substr(printed));
  out.EndLine();
}

void PrintCause(Printer& out, const TestResult& result) {
  if (!result.attempts.empty() && !result.attempts.back().cause.empty())
    out.AddLine(result.attempts.back().cause);
}

void PrintRerunLine(Printer& out, const Catalog& catalog,
                    const TestResult& result) {
  out.StartLine(Color::kYellow, "[  RERUN   ] ");
  PrintNameAndParameters(out, catalog, result.test);
  out.Add(": attempt ", result.attempts.size(), " ",
          Name(result.attempts.back().outcome));
  EndWithTime(out, result);
}

void PrintResult(Printer& out, const RunRecord& record,
                 const TestResult& result) {
  const Catalog& catalog = record.catalog;
  if (result.verdict == Verdict::kPassed ||
      result.verdict == Verdict::kSkipped) {
    if (out.style().brief) return;
    PrintTag(out, result.verdict);
    PrintName(out, catalog, result.test);
    EndWithTime(out, result);
    return;
  }
  out.AddName(result.reason);
  PrintTag(out, result.verdict);
  PrintNameAndParameters(out, catalog, result.test);
  if (result.verdict == Verdict::kFlaky)
    out.Add(": passed on attempt ", result.attempts.size());
  EndWithTime(out, result);
  if (result.verdict != Verdict::kXfailed &&
      result.verdict != Verdict::kCancelled && !out.style().brief) {
    PrintRerunCommand(out, record, result);
  }
}

void PrintError(Printer& out, const Catalog& catalog, const RunError& error,
                Unseen unseen) {
  out.AddLine(Color::kRed, "[  ERROR   ] ", ErrorHeading(catalog, error));
  if (unseen != Unseen::kNeither) {
    std::vector<Part> parts;
    if (error.part) parts.push_back(*error.part);
    PrintOutputAndParts(
        out, unseen == Unseen::kParts ? absl::string_view() : error.output,
        parts);
  }
  if (!error.part) out.AddIndented(error.message);
}

}  // namespace gtest_parallel::internal
