// The parts run from the least urgent to the most, so that the end of a long
// log holds the causes.

#include "gtest_parallel/report/console/summary.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/causes.h"
#include "gtest_parallel/report/console/attempt_text.h"
#include "gtest_parallel/report/files/gtest_layout.h"
#include "gtest_parallel/report/first_failure.h"
#include "gtest_parallel/report/group_by.h"
#include "gtest_parallel/report/slowest.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

// Trace paths listed for one attempt. Its block has them all.
constexpr size_t kMostTraces = 10;
// More tests than this with one cause share an entry.
constexpr size_t kMostUnfolded = 5;
constexpr size_t kMostNames = 1000;
// More skips than this are counted by their reasons, and so many of those.
constexpr size_t kMostSkips = 10;
// Of a failure's message. Its block has all of it.
constexpr size_t kMostQuotedLines = 8;
constexpr size_t kLongestQuotedLine = 200;

using Results = std::vector<const TestResult*>;
using Entries = std::map<TestId, Results>;  // Each test's iterations.

template <typename Predicate>
Entries Gather(const RunRecord& record, Predicate wanted) {
  Entries entries;
  for (const TestResult& result : record.results) {
    if (wanted(result)) entries[result.test].push_back(&result);
  }
  return entries;
}

// Whether SummarizeFailed lists it.
bool IsListedAsFailed(Verdict verdict) {
  return verdict == Verdict::kFailed || verdict == Verdict::kCrashed ||
         verdict == Verdict::kTimedOut || verdict == Verdict::kXpassed;
}

// "failure at a.cc:7, in outer / inner", "2 failures, first at a.cc:7".
std::string DescribeFailures(const Part& first, size_t count) {
  std::string line =
      count == 1 ? "failure at " : absl::StrCat(count, " failures, first at ");
  line += Location(first);
  if (!first.trace.empty()) absl::StrAppend(&line, ", in ", TracePath(first));
  // An exception has no location, so its message has to stand in.
  if (first.file.empty()) {
    absl::StrAppend(&line, ": ",
                    first.message.substr(
                        0, std::min<size_t>(first.message.find('\n'), 200)));
  }
  return line;
}

std::vector<std::vector<const Part*>> FailuresByTrace(const Attempt& attempt) {
  std::vector<const Part*> failures;
  for (const Part& part : attempt.parts) {
    if (!part.is_skip) failures.push_back(&part);
  }
  return GroupBy(failures, [](const Part* part) { return part->trace; });
}

void PrintQuoted(Printer& out, absl::string_view text) {
  const std::vector<absl::string_view> lines =
      absl::StrSplit(text, '\n', absl::SkipWhitespace());
  for (size_t i = 0; i < std::min(lines.size(), kMostQuotedLines); ++i) {
    out.AddLine(
        absl::StrCat("      ", lines[i].substr(0, kLongestQuotedLine),
                     lines[i].size() > kLongestQuotedLine ? "..." : ""));
  }
  if (lines.size() > kMostQuotedLines) out.AddLine("      ...");
}

// DescribeFailures has told its trace, and all of an exception that it will.
void PrintMessage(Printer& out, const Part& part) {
  if (part.file.empty()) return;
  const absl::string_view message = absl::StripPrefix(part.message, "Failed\n");
  PrintQuoted(out,
              message.substr(0, std::min(message.find("Google Test trace:\n"),
                                         message.find("\nStack trace:\n"))));
}

// What a program's output tells, where no assertion of GoogleTest's does.
void PrintPrintedFailure(Printer& out, const Catalog& catalog, TestId test,
                         const Attempt& attempt) {
  if (const std::optional<Part> part = PrintedFailure(catalog, test, attempt)) {
    out.AddIndented(DescribeFailures(*part, 1));
    PrintQuoted(out, part->message);
  } else if (const std::string last = LastLines(catalog, test, attempt);
             !last.empty()) {
    out.AddIndented("its output ends with:");
    PrintQuoted(out, last);
  }
}

std::string KeptFolderLine(const RunRecord& record, ProcessId process) {
  const std::string& folder = record.processes[process].temp_folder;
  return folder.empty() ? "" : "its temporary folder is kept: " + folder;
}

// The lines under a test's name, each only once.
void PrintDetails(Printer& out, const RunRecord& record,
                  const Results& iterations) {
  if (record.repeat != 1)
    out.AddIndented(absl::StrCat("in ", Plural(iterations.size(), "iteration"),
                                 ", first in iteration ",
                                 iterations.front()->iteration + 1));
  std::set<std::string> seen;
  const auto print = [&](const std::string& line) {
    if (seen.insert(line).second) out.AddIndented(PrintableLine(line));
  };
  bool has_quoted = false;
  for (const TestResult* result : iterations) {
    for (const Attempt& attempt : result->attempts) {
      const bool quotes = attempt.outcome > Outcome::kSkipped &&
                          !std::exchange(has_quoted, true);
      const auto traces = FailuresByTrace(attempt);
      for (size_t i = 0; i < std::min(traces.size(), kMostTraces); ++i) {
        print(DescribeFailures(*traces[i].front(), traces[i].size()));
        if (quotes && i == 0) PrintMessage(out, *traces[i].front());
      }
      if (traces.size() > kMostTraces)
        print("and failures in " +
              Plural(traces.size() - kMostTraces, "more trace"));
      for (const std::string& line : CauseLines(attempt)) print(line);
      if (quotes)
        PrintPrintedFailure(out, record.catalog, result->test, attempt);
    }
    print(result->reason);
    if (!result->attempts.empty())
      print(KeptFolderLine(record, result->attempts.front().process));
    if (const size_t attempts = result->attempts.size(); attempts > 1) {
      print(result->verdict == Verdict::kFlaky
                ? absl::StrCat("passed on attempt ", attempts)
                : absl::StrCat("after ", attempts, " attempts"));
    }
    if (result->diagnosis) print(Describe(*result->diagnosis));
  }
}

void PrintEntry(Printer& out, const RunRecord& record, Verdict tag,
                const Results& iterations) {
  const TestId test = iterations.front()->test;
  PrintTag(out, tag);
  PrintNameAndParameters(out, record.catalog, test);
  out.Add('\n');
  PrintDetails(out, record, iterations);
  if (tag != Verdict::kCancelled)
    PrintRerunCommand(out, record, *iterations.front());
}

// The entries in their order. Many with one cause make a fold, for which its
// first stands; any other entry is a fold of its own.
std::vector<Results> Fold(const Printer& out, const Catalog& catalog,
                          const Entries& entries) {
  Results firsts;
  for (const auto& [test, iterations] : entries)
    firsts.push_back(iterations.front());
  std::vector<Results> folds;
  for (const Results& group : GroupByCause(catalog, firsts)) {
    // LLVM's lit needs a line for each.
    if (group.size() > kMostUnfolded && !out.style().names_json_cases) {
      folds.push_back(group);
    } else {
      for (const TestResult* result : group) folds.push_back({result});
    }
  }
  std::sort(folds.begin(), folds.end(), [](const Results& a, const Results& b) {
    return a.front()->test < b.front()->test;
  });
  return folds;
}

void PrintFold(Printer& out, const RunRecord& record, Verdict tag,
               const Entries& entries, const Results& fold) {
  PrintEntry(out, record, tag, entries.at(fold.front()->test));
  size_t left = fold.size() - 1;
  if (left == 0) return;
  const Catalog& catalog = record.catalog;
  out.Add("    and ", left, " more with this cause:\n");
  // The instances of one test make one line.
  auto lines = GroupBy(
      Results(fold.begin() + 1, fold.end()), [&](const TestResult* result) {
        const std::string family = FamilyOf(catalog, result->test);
        return std::pair(family, family.empty() ? result->test : 0);
      });
  lines.resize(std::min(lines.size(), kMostUnfolded));
  for (const Results& line : lines) {
    const TestId test = line.front()->test;
    out.AddLine(line.size() == 1 ? "      " + NameAndOrigin(catalog, test)
                                 : absl::StrCat("      ", line.size(), " of ",
                                                FamilyOf(catalog, test)));
    left -= line.size();
  }
  if (left > 0)
    out.Add("      and ", left, " more; --parallel_report lists them all\n");
}

bool HasSanitizerReport(const TestResult& result) {
  return std::any_of(result.attempts.begin(), result.attempts.end(),
                     [](const Attempt& attempt) {
                       return !attempt.sanitizer_reports.empty();
                     });
}

std::map<absl::string_view, Results> ByReason(const RunRecord& record,
                                              Verdict verdict) {
  std::map<absl::string_view, Results> groups;
  for (const TestResult& result : record.results) {
    if (result.verdict == verdict && !result.is_set_aside)
      groups[result.reason].push_back(&result);
  }
  return groups;
}

void PrintTotals(Printer& out, const RunRecord& record) {
  const Counts& counts = record.counts;
  const bool sound = record.status == RunStatus::kPassed ||
                     record.status == RunStatus::kFailed;
  const Color color = sound ? Color::kGreen : Color::kNone;
  const uint64_t ran =
      counts.Settled() - counts[Verdict::kLost] - counts[Verdict::kCancelled];
  out.StartLine(color, "[==========] ");
  if (ran != counts.selected) out.Add(ran, " of ");
  out.Add(TestsFromSuites(record.catalog, counts.selected), " ran.");
  if (out.style().print_time)
    out.Add(" (", record.elapsed / std::chrono::milliseconds(1), " ms total)");
  out.Add('\n');
  if (sound) {
    out.StartLine(color, "[  PASSED  ] ");
    out.Add(Plural(counts[Verdict::kPassed], "test"), ".\n");
  }
}

void PrintNames(Printer& out, const RunRecord& record, const Results& results) {
  for (size_t i = 0; i < std::min(results.size(), kMostNames); ++i) {
    PrintTag(out, results[i]->verdict);
    PrintName(out, record.catalog, results[i]->test);
    if (record.repeat != 1)
      out.Add(" (iteration ", results[i]->iteration + 1, ")");
    out.Add('\n');
  }
  if (results.size() > kMostNames)
    out.Add("    and ", results.size() - kMostNames,
            " more: this list stops at ", kMostNames,
            " names; --parallel_report lists them all\n");
}

// The commonest reasons come first.
void PrintSkipsByReason(Printer& out, const RunRecord& record) {
  std::map<std::string, Results> groups;
  for (const TestResult& result : record.results) {
    if (result.verdict == Verdict::kSkipped && !result.is_set_aside)
      groups[ReasonOf(result)].push_back(&result);
  }
  std::vector<std::pair<std::string, Results>> reasons(groups.begin(),
                                                       groups.end());
  std::stable_sort(reasons.begin(), reasons.end(),
                   [](const auto& a, const auto& b) {
                     return a.second.size() > b.second.size();
                   });
  size_t shown = 0;
  size_t left = 0;
  for (const auto& [reason, results] : reasons) {
    if (++shown > kMostSkips) {
      left += results.size();
      continue;
    }
    out.AddLine(absl::StrCat("    ", Plural(results.size(), "test"), ": ",
                             reason.empty() ? "no reason given" : reason, " (",
                             record.catalog.FullName(results.front()->test),
                             results.size() > 1 ? ", ...)" : ")"));
  }
  if (left > 0)
    out.Add("    and ", left,
            " more, for other reasons; --parallel_report lists them all\n");
}

// For verdicts that do not fail the run.
void PrintExcused(Printer& out, const RunRecord& record, Verdict verdict) {
  if (record.counts[verdict] == 0) return;
  PrintTag(out, verdict);
  if (verdict == Verdict::kSkipped &&
      (out.style().brief || record.counts[verdict] > kMostSkips)) {
    out.Add(Plural(record.counts[verdict], "test"), ".\n");
    return PrintSkipsByReason(out, record);
  }
  out.Add(Plural(record.counts[verdict], "test"),
          out.style().brief ? ".\n" : ", listed below:\n");
  for (const auto& [reason, results] : ByReason(record, verdict)) {
    if (!reason.empty())
      out.AddLine(absl::StrCat(Plural(results.size(), "test"), ": ", reason));
    if (!out.style().brief) PrintNames(out, record, results);
  }
}

// For verdicts of tests that did not run to their end.
void PrintUnfinished(Printer& out, const RunRecord& record, Verdict verdict) {
  for (const auto& [reason, results] : ByReason(record, verdict)) {
    PrintTag(out, verdict);
    out.Add(Plural(results.size(), "test"), " ", Name(verdict));
    const auto unstarted = std::count_if(
        results.begin(), results.end(),
        [](const TestResult* result) { return result->attempts.empty(); });
    if (verdict == Verdict::kCancelled && unstarted > 0)
      out.Add(" (", unstarted, " never started)");
    if (!reason.empty()) out.AddName(absl::StrCat(": ", reason));
    out.Add('\n');
    if (verdict == Verdict::kLost) PrintNames(out, record, results);
  }
}

// Even under --gtest_brief, so that none is forgotten.
void PrintSetAside(Printer& out, const RunRecord& record) {
  std::map<absl::string_view, std::map<TestId, Verdict>> groups;
  for (const TestResult& result : record.results) {
    if (!result.is_set_aside) continue;
    Verdict& verdict = groups[result.reason][result.test];
    verdict = std::max(verdict, result.verdict);
  }
  for (const auto& [reason, tests] : groups) {
    out.AddLine(Color::kYellow, "[ SET ASIDE] ",
                absl::StrCat(Plural(tests.size(), "test"), ", ", reason, ":"));
    const bool are_skips = std::all_of(
        tests.begin(), tests.end(),
        [](const auto& test) { return test.second == Verdict::kSkipped; });
    const size_t most = are_skips ? kMostSkips : kMostNames;
    size_t shown = 0;
    for (const auto& [test, verdict] : tests) {
      if (++shown > most) break;
      out.AddName("    " + NameAndOrigin(record.catalog, test));
      if (verdict != Verdict::kSkipped) out.Add(": ", Name(verdict));
      out.Add('\n');
    }
    if (shown > most) out.Add("    and ", tests.size() - most, " more\n");
  }
}

void PrintSlowest(Printer& out, const RunRecord& record) {
  const Catalog& catalog = record.catalog;
  const auto count = static_cast<size_t>(record.settings.slowest);
  const auto print_row = [&](Duration time, const std::string& name) {
    out.AddLine(absl::StrFormat("%12.3fs %s", ToSeconds(time), name));
  };
  if (count > 0) {
    out.AddLine("[ SLOWEST  ] Tests:");
    for (const auto& [time, test] : SlowestTests(record, count))
      print_row(time, NameAndOrigin(catalog, test));
    const auto suites = SlowestSuites(record, count);
    if (!suites.empty())
      out.AddLine("[ SLOWEST  ] Suites, each with one set-up:");
    for (const auto& [time, id] : suites)
      print_row(time, catalog.suites[id].name + BinaryMark(catalog, id));
  } else if (const std::optional<TestId> test = BoundingTest(record);
             test && out.style().print_time && !out.style().brief) {
    out.AddLine("[   SLOW   ] " + NameAndOrigin(catalog, *test) + " took " +
                FormatElapsed(*record.last_results[*test].elapsed) +
                " of this run's " + FormatElapsed(record.elapsed) +
                "; more workers cannot shorten it");
  }
}

void PrintErrors(Printer& out, const RunRecord& record, RunError::Kind kind) {
  for (const RunError& error : record.errors) {
    if (error.kind != kind) continue;
    out.AddLine(
        Color::kRed,
        kind == RunError::Kind::kFailure ? "[  FAILED  ] " : "[  ERROR   ] ",
        ErrorHeading(record.catalog, error));
    out.AddIndented(error.part ? DescribeFailures(*error.part, 1)
                               : error.message);
    if (error.part) PrintMessage(out, *error.part);
    out.AddIndented(Whereabouts(error.stacks));
    for (const auto& report : error.sanitizer_reports) out.AddIndented(report);
    if (error.process) out.AddIndented(KeptFolderLine(record, *error.process));
    if (error.diagnosis) out.AddIndented(Describe(*error.diagnosis));
  }
}

// LLVM's lit looks for such a line for each failed case of GoogleTest's JSON.
void PrintOtherFailedCases(Printer& out, const RunRecord& record) {
  if (record.status == RunStatus::kPassed) return;
  const GtestLayout layout(record);
  for (const GtestSuite& suite : layout.suites) {
    layout.ForEachCase(suite, [&](const GtestCase& entry) {
      const GtestCase::State state = entry.state();
      if (state != GtestCase::State::kFailed &&
          state != GtestCase::State::kError)
        return;
      if (entry.test != nullptr) {
        const auto test =
            static_cast<size_t>(entry.test - record.catalog.tests.data());
        if (IsListedAsFailed(*record.last_results[test].verdict)) return;
      }
      out.AddLine(Color::kRed, "[  FAILED  ] ", suite.name + "." + entry.name);
    });
  }
}

void PrintDisabled(Printer& out, const RunRecord& record) {
  const auto& tests = record.catalog.tests;
  const auto disabled = std::count_if(
      tests.begin(), tests.end(),
      [](const Test& test) { return test.selection == Selection::kDisabled; });
  if (disabled == 0) return;
  if (!absl::EndsWith(out.text(), " FAILED TEST\n") &&
      !absl::EndsWith(out.text(), " FAILED TESTS\n")) {
    out.Add('\n');
  }
  out.StartLine(Color::kYellow,
                absl::StrCat("  YOU HAVE ", disabled, " DISABLED ",
                             disabled == 1 ? "TEST" : "TESTS"));
  out.Add("\n\n");
}

// Only the last attempt counts: a rerun that failed in a fresh process has
// cleared the tests that came before.
std::string HintAtDiagnosis(const RunRecord& record) {
  bool came_after = false;
  bool is_of_entry = false;
  for (const TestResult& result : record.results) {
    if ((result.verdict != Verdict::kFailed &&
         result.verdict != Verdict::kCrashed) ||
        result.diagnosis || !result.reason.empty() || result.attempts.empty() ||
        absl::StartsWith(result.attempts.back().cause, kNotRunOpening))
      continue;
    came_after |= result.attempts.back().tests_before > 0;
    is_of_entry |= record.catalog.tests[result.test].entry != nullptr;
  }
  const bool had_neighbours = record.workers > 1;
  if (!came_after && !(is_of_entry && had_neighbours)) return "";
  return absl::StrCat("Hint: a test failed after others had run ",
                      had_neighbours ? "beside it" : "",
                      had_neighbours && came_after ? " or " : "",
                      came_after ? "in its process" : "",
                      ", and may pass alone; --parallel_diagnose finds out "
                      "whether one of them is to blame.\n");
}

// Failed, crashed, timed-out and xpassed tests; instances of a parameterised
// test are grouped.
void SummarizeFailed(Printer& out, const RunRecord& record) {
  const Entries entries = Gather(
      record, [](const TestResult& r) { return IsListedAsFailed(r.verdict); });
  if (entries.empty()) return;
  PrintTag(out, Verdict::kFailed);
  out.Add(Plural(entries.size(), "test"), ", listed below:\n");
  struct Family {
    std::vector<Results> folds;
    size_t failed = 0;
    size_t instances = 0;
  };
  const Catalog& catalog = record.catalog;
  std::map<std::string, Family> families;
  for (const Results& fold : Fold(out, catalog, entries)) {
    const std::string family = FamilyOf(catalog, fold.front()->test);
    if (family.empty()) {
      PrintFold(out, record, Verdict::kFailed, entries, fold);
    } else {
      families[family].folds.push_back(fold);
    }
  }
  for (TestId test = 0; !families.empty() && test < catalog.tests.size();
       ++test) {
    if (catalog.tests[test].selection != Selection::kSelected) continue;
    const auto family = families.find(FamilyOf(catalog, test));
    if (family == families.end()) continue;
    ++family->second.instances;
    family->second.failed += entries.count(test);
  }
  for (const auto& [name, family] : families) {
    out.AddLine(absl::StrCat(name, ": ", family.failed, " of ",
                             Plural(family.instances, "instance"), " failed"));
    for (const Results& fold : family.folds)
      PrintFold(out, record, Verdict::kFailed, entries, fold);
  }
  out.Add("\n", absl::Dec(entries.size(), absl::kSpacePad2),
          entries.size() == 1 ? " FAILED TEST\n" : " FAILED TESTS\n");
}

void SummarizeFlaky(Printer& out, const RunRecord& record) {
  const Entries entries = Gather(
      record, [](const TestResult& r) { return r.verdict == Verdict::kFlaky; });
  if (entries.empty()) return;
  PrintTag(out, Verdict::kFlaky);
  out.Add(Plural(entries.size(), "test"),
          record.fail_on_flaky
              ? ", failing the run because of --parallel_fail_on_flaky"
              : "",
          ", listed below:\n");
  for (const Results& fold : Fold(out, record.catalog, entries))
    PrintFold(out, record, Verdict::kFlaky, entries, fold);
}

// Cancelled or lost tests that had started, and tests of any other verdict that
// drew a sanitizer report: what the lists above leave out.
void SummarizeOtherAttempts(Printer& out, const RunRecord& record) {
  const auto cut_off = [](const TestResult& r) {
    return r.verdict == Verdict::kCancelled || r.verdict == Verdict::kLost;
  };
  for (const auto& [test, iterations] :
       Gather(record, [&](const TestResult& r) {
         return !cut_off(r) && !IsListedAsFailed(r.verdict) &&
                r.verdict != Verdict::kFlaky && HasSanitizerReport(r);
       })) {
    out.StartLine(Color::kYellow, "[ SANITIZER] ");
    PrintNameAndParameters(out, record.catalog, test);
    out.Add(" (", Name(iterations.front()->verdict), ")\n");
    PrintDetails(out, record, iterations);
  }
  for (const auto& [test, iterations] :
       Gather(record, [&](const TestResult& r) {
         return cut_off(r) && !r.attempts.empty();
       })) {
    PrintEntry(out, record, iterations.front()->verdict, iterations);
  }
}

}  // namespace

std::string FormatSummary(const RunRecord& record, const Style& style) {
  Printer out(style);
  PrintTotals(out, record);
  PrintExcused(out, record, Verdict::kSkipped);
  PrintExcused(out, record, Verdict::kXfailed);
  PrintSetAside(out, record);
  PrintUnfinished(out, record, Verdict::kLost);
  PrintSlowest(out, record);
  for (const std::string& warning : record.warnings)
    out.AddLine(Color::kYellow, "[ WARNING  ] ", warning);
  SummarizeFlaky(out, record);
  SummarizeOtherAttempts(out, record);
  PrintUnfinished(out, record, Verdict::kCancelled);
  SummarizeFailed(out, record);
  PrintErrors(out, record, RunError::Kind::kFailure);
  PrintErrors(out, record, RunError::Kind::kWorkerError);
  if (style.names_json_cases) PrintOtherFailedCases(out, record);
  PrintDisabled(out, record);
  out.Add(HintAtDiagnosis(record));
  for (const std::string& hint : record.hints) {
    if (!style.brief) out.AddLine(hint);
  }
  if (!record.kept_folder.empty())
    out.AddLine("Temporary folders are kept in " + record.kept_folder);
  if (const std::string note = LeftOutNote(record); !note.empty())
    out.AddLine(note);
  for (const std::string& line : WhyTheRestRan(record)) out.AddLine(line);
  if (const std::string counts = SideCounts(record); !counts.empty())
    out.AddLine("This run had " + counts + ".");
  out.AddLine(Reconciliation(record));
  return out.text();
}

}  // namespace gtest_parallel::internal
