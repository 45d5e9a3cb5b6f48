#include "gtest_parallel/report/console/attempt_text.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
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

void PrintPart(Printer& out, const Part& part) {
  out.EndLine();
  out.AddName(Location(part));
  out.Add(part.is_skip ? ": Skipped\n" : ": Failure\n");
  out.AddOutput(part.message);
  out.Add('\n');
}

void PrintTraceHeading(Printer& out, const Part& part) {
  out.EndLine();
  if (part.trace.empty()) {
    out.Add("Outside any trace:\n");
    return;
  }
  out.Add("In ");
  out.AddName(TracePath(part));
  out.Add(":\n");
}

void PrintOutputAndParts(Printer& out, absl::string_view output,
                         const std::vector<Part>& parts, size_t printed = 0,
                         size_t first_part = 0) {
  const Part* previous = first_part == 0 ? nullptr : &parts[first_part - 1];
  for (size_t i = first_part; i < parts.size(); ++i) {
    const Part& part = parts[i];
    const size_t position =
        std::clamp(part.output_position, printed, output.size());
    out.AddOutput(output.substr(printed, position - printed));
    printed = position;
    if (previous == nullptr ? !part.trace.empty()
                            : part.trace != previous->trace) {
      PrintTraceHeading(out, part);
    }
    PrintPart(out, part);
    previous = &part;
  }
  if (printed < output.size()) out.AddOutput(output.substr(printed));
  out.EndLine();
}

void EndWithTime(Printer& out, const TestResult& result) {
  if (!out.style().print_time) {
    out.Add('\n');
    return;
  }
  const Duration elapsed =
      result.attempts.empty() ? Duration() : result.attempts.back().elapsed;
  out.Add(' ', '(');
  out.AddNumber(
      std::chrono::duration_cast<std::chrono::milliseconds>(elapsed).count());
  out.Add(" ms)\n");
}

}  // namespace

void PrintTag(Printer& out, Verdict verdict) {
  const Tag& tag = kTags[static_cast<size_t>(verdict)];
  out.StartLine(tag.color, tag.text);
}

void PrintName(Printer& out, const Catalog& catalog, TestId test) {
  out.AddName(catalog.SuiteOf(test).name);
  out.Add('.');
  out.AddName(catalog.tests[test].name);
  if (const absl::string_view origin = Origin(catalog, test); !origin.empty()) {
    out.Add(" [");
    out.AddName(origin);
    out.Add(']');
  }
}

void PrintNameAndParameters(Printer& out, const Catalog& catalog, TestId test) {
  PrintName(out, catalog, test);
  if (const std::string parameters = Parameters(catalog, test);
      !parameters.empty()) {
    out.Add(", where ");
    out.AddName(parameters);
  }
}

void PrintRerunCommand(Printer& out, const Catalog& catalog,
                       const TestResult& result) {
  if (const std::string command =
          RerunCommand(catalog, result.test, result.diagnosis);
      !command.empty()) {
    out.AddIndented("rerun: " + command);
  }
}

void PrintRunLine(Printer& out, const Catalog& catalog, TestId test) {
  if (out.style().brief) return;
  out.StartLine(Color::kNone, "[ RUN      ] ");
  PrintName(out, catalog, test);
  out.Add('\n');
}

void PrintAttempt(Printer& out, const Attempt& attempt, Unseen unseen) {
  if (unseen == Unseen::kOutputAndParts) {
    PrintOutputAndParts(out, attempt.output, attempt.parts);
  } else if (unseen == Unseen::kParts) {
    PrintOutputAndParts(out, "", attempt.parts);
  }
  if (!attempt.cause.empty()) {
    out.AddName(attempt.cause);
    out.Add('\n');
  }
}

void PrintWhatFollows(Printer& out, const Attempt& attempt,
                      const Attempt& shown) {
  const bool follows = absl::StartsWith(attempt.output, shown.output) &&
                       attempt.parts.size() >= shown.parts.size();
  PrintOutputAndParts(out, attempt.output, attempt.parts,
                      follows ? shown.output.size() : 0,
                      follows ? shown.parts.size() : 0);
}

void PrintRerunLine(Printer& out, const Catalog& catalog,
                    const TestResult& result) {
  out.StartLine(Color::kYellow, "[  RERUN   ] ");
  PrintNameAndParameters(out, catalog, result.test);
  out.Add(absl::StrCat(": attempt ", result.attempts.size(), " ",
                       Name(result.attempts.back().outcome)));
  EndWithTime(out, result);
}

void PrintResult(Printer& out, const Catalog& catalog,
                 const TestResult& result) {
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
  if (result.verdict == Verdict::kFlaky) {
    out.Add(absl::StrCat(": passed on attempt ", result.attempts.size()));
  }
  EndWithTime(out, result);
  if (result.verdict != Verdict::kXfailed &&
      result.verdict != Verdict::kCancelled) {
    PrintRerunCommand(out, catalog, result);
  }
}

void PrintError(Printer& out, const Catalog& catalog, const RunError& error,
                Unseen unseen) {
  out.StartLine(Color::kRed, "[  ERROR   ] ");
  out.AddName(error.kind == RunError::Kind::kWorkerError
                  ? ErrorHeading(catalog, error)
                  : "Failure outside any test: " + ErrorPlace(catalog, error));
  out.Add('\n');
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
