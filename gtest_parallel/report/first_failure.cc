#include "gtest_parallel/report/first_failure.h"

#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/model/text.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

constexpr size_t kLastLines = 5;
constexpr size_t kLongestPrintedFailure = 4096;

// Each has the groups file, line and text. Of two at one place, the first wins.
// PLACE is "a.cc:7:", "a.cc:7:3:" or "a.cc(7):", at the start of a line.
constexpr std::array<absl::string_view, 9> kKnownForms = {
    // Catch2, whose failure ends at an empty line.
    R"(PLACE FAILED:\n(?P<text>(?:.+\n?)*))",
    // doctest, Boost.Test, Catch2's compact form, compilers.
    R"(PLACE (?i:fatal error|error|failed): (?P<text>.*(?:\n  .*)*))",
    // GoogleTest, behind a script or a property.
    R"(PLACE Failure\n(?P<text>(?:[^\n\[].*\n?)*))",
    // Unity.
    R"(PLACE(?P<text>\w+:FAIL.*))",
    // The assert() of glibc, and of macOS.
    R"(^(?:[^\n:]+: )?(?P<file>[^\n:]+):(?P<line>\d+): .*(?P<text>Assertion .* failed\.))",
    R"(^(?P<text>Assertion failed: .*), file (?P<file>.+), line (?P<line>\d+)\.)",
    // A fatal line of glog or Abseil.
    R"(^F\d+ [^\]\n]* (?P<file>\S+):(?P<line>\d+)\] (?P<text>.*))",
    R"(^CMake Error at (?P<file>.+):(?P<line>\d+) \(\w+\):\n(?P<text>(?:  .*\n?)+))",
    // The last frame of Python's traceback, and the exception.
    R"re(^  File "(?P<file>.+)", line (?P<line>\d+).*\n(?:    .*\n)*(?P<text>\w.*))re"};

// SOURCE is a place in a source file, and BAD a word for a failure.
constexpr std::array<absl::string_view, 2> kLooseForms = {
    R"(^(?P<text>(?:.*?[ \t(\[])??SOURCE.*BAD.*))",
    R"(^(?P<text>.*BAD.*?[ \t(\[]SOURCE.*))"};

using Regexes = std::deque<RE2>;

template <typename Forms>
const Regexes& Compiled(const Forms& forms) {
  auto& regexes = *new Regexes;
  for (const absl::string_view form : forms) {
    regexes.emplace_back(
        "(?m)" +
        absl::StrReplaceAll(
            form,
            {{"PLACE",
              R"(^(?P<file>[^\s:][^\n:]*?)[:(](?P<line>\d+)\)?(?::\d+)?:)"},
             {"SOURCE",
              R"((?P<file>[\w./+-]+\.(?:[ch](?:c|h|pp|xx)?|cu|mm?|[fF]90|py|sh))(?::|\(|, line )(?P<line>\d+))"},
             {"BAD",
              R"((?i:\b(?:fail(?:ed|ure|s)?|error|assert(?:ion)?)\b))"}}));
  }
  return regexes;
}

std::optional<Part> Earliest(const Regexes& regexes, const std::string& text) {
  std::optional<Part> first;
  for (const RE2& regex : regexes) {
    std::array<re2::StringPiece, 4> groups;
    if (!regex.Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(),
                     groups.size()))
      continue;
    const auto position = static_cast<size_t>(groups[0].data() - text.data());
    if (first && first->output_position <= position) continue;
    const auto group = [&](const std::string& name) {
      return std::string(
          groups[static_cast<size_t>(regex.NamedCapturingGroups().at(name))]);
    };
    Part& part = first.emplace();
    part.file = group("file");
    if (!absl::SimpleAtoi(group("line"), &part.line)) part.line = -1;
    part.message = Abridge(absl::StripAsciiWhitespace(group("text")),
                           kLongestPrintedFailure);
    part.output_position = position;
  }
  return first;
}

std::string AsShown(absl::string_view output) {
  return Printable(absl::StrReplaceAll(output, {{"\r\n", "\n"}}));
}

bool IsUnexplained(const Attempt& attempt, const Binary& binary) {
  return attempt.outcome > Outcome::kSkipped &&
         attempt.outcome != Outcome::kCancelled &&
         std::all_of(attempt.parts.begin(), attempt.parts.end(),
                     [&](const Part& part) {
                       return part.is_skip || IsOurWordOnAProgram(part, binary);
                     });
}

// The end of its output is not a stack or a sanitizer's report.
bool IsBareProgram(const Catalog& catalog, TestId test,
                   const Attempt& attempt) {
  return (catalog.IsWholeEntry(test) ||
          !catalog.BinaryOf(test).abilities.takes_filter) &&
         attempt.stacks.empty() && attempt.sanitizer_reports.empty();
}

}  // namespace

std::optional<Part> FirstFailureIn(absl::string_view output,
                                   bool takes_any_line) {
  static const Regexes& known = Compiled(kKnownForms);
  static const Regexes& loose = Compiled(kLooseForms);
  const std::string text = AsShown(output);
  std::optional<Part> part = Earliest(known, text);
  return part || !takes_any_line ? part : Earliest(loose, text);
}

std::optional<Part> PrintedFailure(const Catalog& catalog, TestId test,
                                   const Attempt& attempt) {
  if (attempt.output.empty() || !IsUnexplained(attempt, catalog.BinaryOf(test)))
    return std::nullopt;
  return FirstFailureIn(attempt.output, IsBareProgram(catalog, test, attempt));
}

std::string LastLines(const Catalog& catalog, TestId test,
                      const Attempt& attempt) {
  if (!IsUnexplained(attempt, catalog.BinaryOf(test)) ||
      !IsBareProgram(catalog, test, attempt))
    return "";
  const std::string text = AsShown(attempt.output);
  std::vector<absl::string_view> lines =
      absl::StrSplit(text, '\n', absl::SkipWhitespace());
  lines.erase(lines.begin(), lines.end() - static_cast<ptrdiff_t>(std::min(
                                               lines.size(), kLastLines)));
  return absl::StrJoin(lines, "\n");
}

}  // namespace gtest_parallel::internal
