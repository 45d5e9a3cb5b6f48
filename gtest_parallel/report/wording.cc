#include "gtest_parallel/report/wording.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

constexpr size_t kLongestReason = 200;

std::string VerdictSum(const Counts& counts) {
  std::vector<std::string> terms;
  for (const Verdict verdict : kAllVerdicts) {
    if (counts[verdict] > 0) {
      terms.push_back(absl::StrCat(counts[verdict], " ", Name(verdict)));
    }
  }
  const uint64_t settled = counts.Settled();
  if (settled < counts.selected) {
    terms.push_back(
        absl::StrCat(counts.selected - settled, " unaccounted for"));
  }
  if (terms.empty()) return "";
  return absl::StrCat(settled > counts.selected ? " != " : " = ",
                      absl::StrJoin(terms, " + "));
}

// Without its parameters, if it is long.
std::string ShortName(std::string function) {
  constexpr size_t kLongWithParameters = 60;
  constexpr size_t kLongest = 200;
  if (function.size() <= kLongWithParameters) return function;
  int depth = 0;
  for (size_t at = function.rfind(')') + 1; at-- > 0;) {
    if (function[at] == ')') ++depth;
    if (function[at] == '(' && --depth == 0) {
      function.replace(at, std::string::npos, "(...)");
      break;
    }
  }
  return function.size() > kLongest ? function.substr(0, kLongest) + "..."
                                    : function;
}

}  // namespace

std::string Parameters(const Catalog& catalog, TestId test) {
  std::string text;
  if (const auto& type = catalog.SuiteOf(test).type_param) {
    absl::StrAppend(&text, "TypeParam = ", *type);
  }
  if (const auto& value = catalog.tests[test].value_param) {
    absl::StrAppend(&text, text.empty() ? "" : " and ",
                    "GetParam() = ", *value);
  }
  return text;
}

absl::string_view Origin(const Catalog& catalog, TestId test) {
  const Binary& binary = catalog.BinaryOf(test);
  if (const Entry* const entry = catalog.tests[test].entry.get()) {
    if (catalog.IsWholeEntry(test)) return {};  // It bears the entry's name.
    if (entry->name != catalog.FullName(test)) return entry->name;
    if (entry->name == binary.name) return {};
  }
  if (catalog.binaries.size() == 1) return {};
  return binary.name;
}

std::string NameAndOrigin(const Catalog& catalog, TestId test) {
  const absl::string_view origin = Origin(catalog, test);
  const std::string name = catalog.FullName(test);
  return origin.empty() ? name : absl::StrCat(name, " [", origin, "]");
}

std::string BinaryMark(const Catalog& catalog, SuiteId suite) {
  if (catalog.binaries.size() == 1) return "";
  return " [" + catalog.binaries[catalog.suites[suite].binary].name + "]";
}

std::string WhatRan(const Catalog& catalog) {
  const size_t count = catalog.binaries.size();
  return count == 1 ? catalog.binaries[0].name
                    : absl::StrCat(count, " binaries");
}

std::string ShardNote(const RunRecord& record) {
  const auto [index, total] = record.shard;
  return total > 1 ? absl::StrCat(", shard ", index + 1, " of ", total) : "";
}

std::string Whereabouts(const std::vector<Stack>& stacks) {
  const Frame* const frame = TopFrame(stacks);
  if (frame == nullptr || frame->function.empty()) return "";
  return absl::StrCat("in ", ShortName(frame->function),
                      frame->file.empty() ? ""
                                          : absl::StrCat(" at ", frame->file,
                                                         ":", frame->line));
}

std::vector<std::string> CauseLines(const Attempt& attempt) {
  std::vector<std::string> lines = attempt.sanitizer_reports;
  lines.insert(lines.begin(), {attempt.cause, Whereabouts(attempt.stacks)});
  return lines;
}

std::string ReasonOf(const TestResult& result) {
  if (!result.reason.empty() || result.attempts.empty()) return result.reason;
  for (const Part& part : result.attempts.back().parts) {
    if (!part.is_skip) continue;
    const absl::string_view text = absl::StripAsciiWhitespace(
        absl::string_view(part.message)
            .substr(0, part.message.find("Google Test trace:")));
    return std::string(
        text.substr(0, std::min(text.find('\n'), kLongestReason)));
  }
  return "";
}

std::string LeftOutNote(const RunRecord& record) {
  constexpr size_t kMostChanges = 6;
  constexpr size_t kLongestName = 160;
  if (!record.HasLeftOut() && record.changed.empty()) return "";
  const auto grouped = [](uint64_t number) {
    std::string digits = absl::StrCat(number);
    for (size_t at = digits.size(); at > 3;) digits.insert(at -= 3, ",");
    return digits;
  };
  const uint64_t all = record.counts.selected + record.tests_left_out;
  std::string note =
      absl::StrCat("Ran ", grouped(record.counts.selected), " of ",
                   grouped(all), all == 1 ? " test" : " tests");
  for (size_t index = 0; index < std::min(record.changed.size(), kMostChanges);
       ++index) {
    const std::string& name = record.changed[index];
    absl::StrAppend(
        &note, index == 0 ? "; changed: " : ", ",
        name.size() > kLongestName ? "`..." : "",
        name.substr(name.size() - std::min(name.size(), kLongestName)));
  }
  if (record.changed.size() > kMostChanges) absl::StrAppend(&note, " and more");
  if (record.changed.empty())
    absl::StrAppend(
        &note,
        "; the rest passed before, and nothing that they use has changed");
  return PrintableLine(note + ".");
}

std::vector<std::string> WhyTheRestRan(const RunRecord& record) {
  constexpr size_t kMostReasons = 8;
  std::vector<std::pair<std::string, std::vector<std::string>>> reasons(
      record.why_run.begin(), record.why_run.end());
  std::stable_sort(reasons.begin(), reasons.end(),
                   [](const auto& a, const auto& b) {
                     return a.second.size() > b.second.size();
                   });
  std::vector<std::string> lines;
  for (const auto& [reason, names] : reasons) {
    if (lines.size() == kMostReasons) {
      lines.emplace_back("--parallel_explain gives the other reasons.");
      break;
    }
    lines.push_back(PrintableLine(absl::StrCat(
        names.front(), " ran, since ", reason,
        names.size() > 1 ? absl::StrCat("; so did ", names.size() - 1, " more.")
                         : ".")));
  }
  return lines;
}

std::string Location(const Part& part) {
  const std::string file = part.file.empty() ? "unknown file" : part.file;
  return part.line < 0 ? file : absl::StrCat(file, ":", part.line);
}

std::string TracePath(const Part& part) {
  return absl::StrJoin(part.trace, " / ");
}

absl::string_view ErrorNoun(const RunError& error) {
  if (error.phase == "report") return "report error";
  return error.phase == "merge" ? "merge error" : "worker error";
}

std::string ErrorPlace(const Catalog& catalog, const RunError& error) {
  std::string place = error.phase;
  if (!error.worker.empty()) absl::StrAppend(&place, ", in ", error.worker);
  if (!error.binary.empty() && catalog.binaries.size() != 1) {
    absl::StrAppend(&place, " [", error.binary, "]");
  }
  if (error.occurrences > 1) {
    absl::StrAppend(&place, " (", error.occurrences, " times)");
  }
  return place;
}

std::string ErrorHeading(const Catalog& catalog, const RunError& error) {
  if (error.phase == "report") return "Report error";
  if (error.phase == "merge") return "Merge error";
  const bool is_assertion = error.kind == RunError::Kind::kFailure;
  return (is_assertion ? "Outside any test: " : "Worker error: ") +
         ErrorPlace(catalog, error);
}

std::string Describe(const Diagnosis& diagnosis) {
  return "diagnosis: " + diagnosis.explanation;
}

std::string FormatElapsed(Duration elapsed) {
  return FormatDuration(std::chrono::ceil<std::chrono::milliseconds>(elapsed));
}

std::string TestsFromSuites(const Catalog& catalog, uint64_t tests) {
  // A whole entry has a suite only in the catalog.
  if (std::any_of(catalog.tests.begin(), catalog.tests.end(),
                  [](const Test& test) {
                    return test.IsWholeEntry() &&
                           test.selection == Selection::kSelected;
                  }))
    return Plural(tests, "test");
  const auto suites = std::count_if(
      catalog.suites.begin(), catalog.suites.end(), [&](const Suite& suite) {
        const auto first = catalog.tests.begin() + suite.first;
        return std::any_of(first, first + suite.size, [](const Test& test) {
          return test.selection == Selection::kSelected;
        });
      });
  return absl::StrCat(Plural(tests, "test"), " from ",
                      Plural(static_cast<size_t>(suites), "test suite"));
}

std::string SideCounts(const RunRecord& record) {
  const Counts& counts = record.counts;
  std::vector<std::string> terms;
  if (counts.reruns > 0) terms.push_back(Plural(counts.reruns, "rerun"));
  if (counts.subtests > 0) {
    terms.push_back(Plural(counts.subtests, "subtest"));
    if (counts.failed_subtests > 0) {
      absl::StrAppend(&terms.back(), " (", counts.failed_subtests, " failed)");
    }
  }
  if (!record.warnings.empty()) {
    terms.push_back(Plural(record.warnings.size(), "warning"));
  }
  if (terms.size() == 3) return terms[0] + ", " + terms[1] + " and " + terms[2];
  return absl::StrJoin(terms, " and ");
}

std::string Reconciliation(const RunRecord& record) {
  std::string line = absl::StrCat(absl::AsciiStrToUpper(Name(record.status)),
                                  ": ", record.counts.selected, " selected",
                                  VerdictSum(record.counts));
  std::map<absl::string_view, size_t, std::greater<>> breaking;
  size_t failures = 0;
  for (const RunError& error : record.errors) {
    const bool breaks = error.kind == RunError::Kind::kWorkerError;
    ++(breaks ? breaking[ErrorNoun(error)] : failures);
  }
  for (const auto& [noun, count] : breaking) {
    absl::StrAppend(&line, "; ", Plural(count, noun));
  }
  if (failures > 0) {
    absl::StrAppend(&line, "; ", Plural(failures, "failure"), " outside tests");
  }
  if (record.HasLeftOut())
    absl::StrAppend(&line, "; ", record.tests_left_out,
                    " left out as unchanged");
  if (!record.interrupted_by.empty()) {
    absl::StrAppend(&line, "; stopped by ", record.interrupted_by);
  }
  return line;
}

}  // namespace gtest_parallel::internal
