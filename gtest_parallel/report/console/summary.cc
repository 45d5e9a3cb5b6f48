// The parts run from the least urgent to the most, so that the end of a long
// log holds the causes.

#include "gtest_parallel/report/console/summary.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/bridge/interface.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/causes.h"
#include "gtest_parallel/report/console/attempt_text.h"
#include "gtest_parallel/report/files/gtest_layout.h"
#include "gtest_parallel/report/slowest.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

// Trace paths listed for one attempt. Its block has them all.
constexpr size_t kMostTraces = 10;
// More tests than this with one cause share an entry.
constexpr size_t kMostUnfolded = 5;

using Iterations = std::vector<const TestResult*>;
using Entries = std::map<TestId, Iterations>;

template <typename Predicate>
Entries Gather(const RunRecord& record, Predicate wanted) {
  Entries entries;
  for (const TestResult& result : record.results) {
    if (wanted(result)) entries[result.test].push_back(&result);
  }
  return entries;
}

// The lines under a test's name, each only once.
class Details {
 public:
  explicit Details(Printer& out) : out_(out) {}

  void Add(absl::string_view line) {
    if (seen_.emplace(line).second) out_.AddIndented(PrintableLine(line));
  }

 private:
  Printer& out_;
  std::set<std::string> seen_;
};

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

void AddFailuresByTrace(Details& details, const Attempt& attempt) {
  std::vector<const Part*> firsts;
  std::map<std::vector<std::string>, size_t> counts;
  for (const Part& part : attempt.parts) {
    if (!part.is_skip && ++counts[part.trace] == 1) firsts.push_back(&part);
  }
  for (size_t i = 0; i < std::min(firsts.size(), kMostTraces); ++i) {
    details.Add(DescribeFailures(*firsts[i], counts[firsts[i]->trace]));
  }
  if (firsts.size() > kMostTraces) {
    details.Add(absl::StrCat(
        "and failures in ", Plural(firsts.size() - kMostTraces, "more trace")));
  }
}

std::string KeptFolderLine(const RunRecord& record, ProcessId process) {
  const std::string& folder = record.processes[process].temp_folder;
  return folder.empty() ? "" : "its temporary folder is kept: " + folder;
}

void PrintDetails(Printer& out, const RunRecord& record,
                  const Iterations& iterations) {
  Details details(out);
  if (record.repeat != 1) {
    details.Add(absl::StrCat("in ", Plural(iterations.size(), "iteration"),
                             ", first in iteration ",
                             iterations.front()->iteration + 1));
  }
  for (const TestResult* result : iterations) {
    for (const Attempt& attempt : result->attempts) {
      AddFailuresByTrace(details, attempt);
      details.Add(attempt.cause);
      details.Add(Whereabouts(attempt.stacks));
      for (const auto& report : attempt.sanitizer_reports) details.Add(report);
    }
    details.Add(result->reason);
    if (!result->attempts.empty())
      details.Add(KeptFolderLine(record, result->attempts.front().process));
    if (const size_t attempts = result->attempts.size(); attempts > 1) {
      details.Add(result->verdict == Verdict::kFlaky
                      ? absl::StrCat("passed on attempt ", attempts)
                      : absl::StrCat("after ", attempts, " attempts"));
    }
    if (result->diagnosis) details.Add(Describe(*result->diagnosis));
  }
}

void PrintEntry(Printer& out, const RunRecord& record, Verdict tag,
                const Iterations& iterations) {
  const TestId test = iterations.front()->test;
  PrintTag(out, tag);
  PrintNameAndParameters(out, record.catalog, test);
  out.Add('\n');
  PrintDetails(out, record, iterations);
  if (tag != Verdict::kCancelled)
    PrintRerunCommand(out, record.catalog, *iterations.front());
}

// A test, and those with the same cause that it stands for.
struct Listed {
  const Iterations* iterations;
  std::vector<TestId> others;
};

std::vector<Listed> Fold(const Printer& out, const Catalog& catalog,
                         const Entries& entries) {
  std::vector<const TestResult*> firsts;
  for (const auto& [test, iterations] : entries)
    firsts.push_back(iterations.front());
  std::vector<Listed> listed;
  for (const auto& group : GroupByCause(catalog, firsts)) {
    // LLVM's lit needs a line for each.
    const bool folds =
        group.size() > kMostUnfolded && !out.style().names_json_cases;
    for (const TestResult* result : group) {
      if (folds && result != group.front()) {
        listed.back().others.push_back(result->test);
      } else {
        listed.push_back({&entries.at(result->test), {}});
      }
    }
  }
  std::sort(listed.begin(), listed.end(), [](const Listed& a, const Listed& b) {
    return a.iterations->front()->test < b.iterations->front()->test;
  });
  return listed;
}

void PrintListed(Printer& out, const RunRecord& record, Verdict tag,
                 const Listed& listed) {
  PrintEntry(out, record, tag, *listed.iterations);
  if (listed.others.empty()) return;
  const Catalog& catalog = record.catalog;
  out.AddIndented(
      absl::StrCat("and ", listed.others.size(), " more with this cause:"));
  // The instances of one test make one line.
  std::vector<std::pair<TestId, size_t>> lines;
  std::map<std::string, size_t> families;
  for (const TestId test : listed.others) {
    const std::string family = FamilyOf(catalog, test);
    const size_t line =
        family.empty()
            ? lines.size()
            : families.try_emplace(family, lines.size()).first->second;
    if (line == lines.size()) lines.emplace_back(test, 0);
    ++lines[line].second;
  }
  size_t left = listed.others.size();
  lines.resize(std::min(lines.size(), kMostUnfolded));
  for (const auto& [test, count] : lines) {
    out.Add("      ");
    if (count == 1) {
      PrintName(out, catalog, test);
    } else {
      out.AddName(absl::StrCat(count, " of ", FamilyOf(catalog, test)));
    }
    out.Add('\n');
    left -= count;
  }
  if (left > 0)
    out.Add(absl::StrCat("      and ", left, " more; a report has them all\n"));
}

struct Family {
  std::vector<const Listed*> listed;
  size_t failed = 0;
  size_t instances = 0;
};

void PrintFamilies(Printer& out, const RunRecord& record,
                   const Entries& entries,
                   std::map<std::string, Family> families) {
  if (families.empty()) return;
  const Catalog& catalog = record.catalog;
  for (TestId test = 0; test < catalog.tests.size(); ++test) {
    if (catalog.tests[test].selection != Selection::kSelected) continue;
    const auto family = families.find(FamilyOf(catalog, test));
    if (family == families.end()) continue;
    ++family->second.instances;
    family->second.failed += entries.count(test);
  }
  for (const auto& [name, family] : families) {
    out.AddName(absl::StrCat(name, ": ", family.failed, " of ",
                             Plural(family.instances, "instance"), " failed"));
    for (const Listed* listed : family.listed)
      PrintListed(out, record, Verdict::kFailed, *listed);
  }
}

bool HasSanitizerReport(const TestResult& result) {
  return std::any_of(result.attempts.begin(), result.attempts.end(),
                     [](const Attempt& attempt) {
                       return !attempt.sanitizer_reports.empty();
                     });
}

constexpr size_t kMostNames = 1000;

using Results = std::vector<const TestResult*>;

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
  if (ran != counts.selected) out.Add(absl::StrCat(ran, " of "));
  out.Add(TestsFromSuites(record.catalog, counts.selected), " ran.");
  if (out.style().print_time) {
    out.Add(absl::StrCat(" (", record.elapsed / std::chrono::milliseconds(1),
                         " ms total)"));
  }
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
    if (record.repeat != 1) {
      out.Add(absl::StrCat(" (iteration ", results[i]->iteration + 1, ")"));
    }
    out.Add('\n');
  }
  if (results.size() > kMostNames) {
    out.AddIndented(absl::StrCat("and ", results.size() - kMostNames,
                                 " more: this list stops at ", kMostNames,
                                 " names; --parallel_report has them all"));
  }
}

// For verdicts that do not fail the run.
void PrintExcused(Printer& out, const RunRecord& record, Verdict verdict) {
  if (record.counts[verdict] == 0) return;
  PrintTag(out, verdict);
  out.Add(Plural(record.counts[verdict], "test"),
          out.style().brief ? ".\n" : ", listed below:\n");
  for (const auto& [reason, results] : ByReason(record, verdict)) {
    if (!reason.empty()) {
      out.AddName(absl::StrCat(Plural(results.size(), "test"), ": ", reason));
      out.Add('\n');
    }
    if (!out.style().brief) PrintNames(out, record, results);
  }
}

// For verdicts of tests that did not run to their end.
void PrintUnfinished(Printer& out, const RunRecord& record, Verdict verdict) {
  for (const auto& [reason, results] : ByReason(record, verdict)) {
    PrintTag(out, verdict);
    out.Add(Plural(results.size(), "test"), " ", Name(verdict));
    const auto unstarted = static_cast<size_t>(std::count_if(
        results.begin(), results.end(),
        [](const TestResult* result) { return result->attempts.empty(); }));
    if (verdict == Verdict::kCancelled && unstarted > 0) {
      out.Add(absl::StrCat(" (", unstarted, " never started)"));
    }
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
    out.StartLine(Color::kYellow, "[ SET ASIDE] ");
    out.AddName(absl::StrCat(Plural(tests.size(), "test"), ", ", reason, ":"));
    size_t shown = 0;
    for (const auto& [test, verdict] : tests) {
      if (++shown > kMostNames) break;
      out.Add("\n    ");
      PrintName(out, record.catalog, test);
      if (verdict != Verdict::kSkipped) out.Add(": ", Name(verdict));
    }
    if (shown > kMostNames)
      out.AddIndented(absl::StrCat("and ", tests.size() - kMostNames, " more"));
    out.EndLine();
  }
}

void PrintSlowest(Printer& out, const RunRecord& record) {
  const Catalog& catalog = record.catalog;
  const auto count = static_cast<size_t>(record.settings.slowest);
  const auto start_row = [&](Duration time) {
    out.Add(absl::StrFormat("\n%12.3fs ", ToSeconds(time)));
  };
  if (count > 0) {
    out.StartLine(Color::kNone, "[ SLOWEST  ] Tests:");
    for (const auto& [time, test] : SlowestTests(record, count)) {
      start_row(time);
      PrintName(out, catalog, test);
    }
    out.StartLine(Color::kNone, "[ SLOWEST  ] Suites, each with one set-up:");
    for (const auto& [time, id] : SlowestSuites(record, count)) {
      start_row(time);
      const Suite& suite = catalog.suites[id];
      out.AddName(suite.name);
      if (catalog.binaries.size() > 1)
        out.AddName(
            absl::StrCat(" [", catalog.binaries[suite.binary].name, "]"));
    }
  } else if (const std::optional<TestId> test = BoundingTest(record);
             test && out.style().print_time) {
    out.StartLine(Color::kNone, "[   SLOW   ] ");
    PrintName(out, catalog, *test);
    out.Add(" took ", FormatElapsed(*record.last_results[*test].elapsed),
            " of this run's ", FormatElapsed(record.elapsed),
            "; more workers cannot shorten it");
  }
  out.EndLine();
}

void PrintWarnings(Printer& out, const RunRecord& record) {
  for (const std::string& warning : record.warnings) {
    out.StartLine(Color::kYellow, "[ WARNING  ] ");
    out.AddName(warning);
    out.Add('\n');
  }
}

void PrintErrors(Printer& out, const RunRecord& record, RunError::Kind kind) {
  for (const RunError& error : record.errors) {
    if (error.kind != kind) continue;
    if (kind == RunError::Kind::kWorkerError) {
      out.StartLine(Color::kRed, "[  ERROR   ] ");
      out.AddName(ErrorHeading(record.catalog, error));
    } else {
      PrintTag(out, Verdict::kFailed);
      out.Add("Outside any test: ");
      out.AddName(ErrorPlace(record.catalog, error));
    }
    // An assertion's text was printed when it was recorded.
    out.AddIndented(error.part ? DescribeFailures(*error.part, 1)
                               : error.message);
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
  for (const GtestSuite& suite : layout.suites()) {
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
      PrintTag(out, Verdict::kFailed);
      out.AddName(absl::StrCat(suite.name, ".", entry.name));
      out.Add('\n');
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
// cleared the tests that came before. So has a trial, which gives a reason.
bool MayBeAVictim(const TestResult& result) {
  return (result.verdict == Verdict::kFailed ||
          result.verdict == Verdict::kCrashed) &&
         !result.diagnosis && result.reason.empty() &&
         !result.attempts.empty() && result.attempts.back().tests_before > 0;
}

// Failed, crashed, timed-out and xpassed tests; instances of a parameterised
// test are grouped.
void SummarizeFailed(Printer& out, const RunRecord& record) {
  const Entries entries = Gather(
      record, [](const TestResult& r) { return IsListedAsFailed(r.verdict); });
  if (entries.empty()) return;
  PrintTag(out, Verdict::kFailed);
  out.Add(Plural(entries.size(), "test"), ", listed below:\n");
  std::map<std::string, Family> families;
  const std::vector<Listed> all = Fold(out, record.catalog, entries);
  for (const Listed& listed : all) {
    if (const std::string family =
            FamilyOf(record.catalog, listed.iterations->front()->test);
        family.empty()) {
      PrintListed(out, record, Verdict::kFailed, listed);
    } else {
      families[family].listed.push_back(&listed);
    }
  }
  PrintFamilies(out, record, entries, std::move(families));
  out.Add(
      absl::StrCat("\n", absl::Dec(entries.size(), absl::kSpacePad2),
                   entries.size() == 1 ? " FAILED TEST\n" : " FAILED TESTS\n"));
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
  for (const Listed& listed : Fold(out, record.catalog, entries))
    PrintListed(out, record, Verdict::kFlaky, listed);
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
  PrintWarnings(out, record);
  SummarizeFlaky(out, record);
  SummarizeOtherAttempts(out, record);
  PrintUnfinished(out, record, Verdict::kCancelled);
  SummarizeFailed(out, record);
  PrintErrors(out, record, RunError::Kind::kFailure);
  PrintErrors(out, record, RunError::Kind::kWorkerError);
  if (style.names_json_cases) PrintOtherFailedCases(out, record);
  PrintDisabled(out, record);
  if (std::any_of(record.results.begin(), record.results.end(), MayBeAVictim)) {
    out.Add(
        "Hint: a test failed after others had run in its process; "
        "--parallel_diagnose finds out whether one of them is to blame.\n");
  }
  if (!record.kept_folder.empty()) {
    out.AddName("Temporary folders are kept in " + record.kept_folder);
    out.Add('\n');
  }
  if (!record.left_out.empty()) out.Add(LeftOutNote(record), '\n');
  if (const std::string counts = SideCounts(record); !counts.empty()) {
    out.Add("Also counted: ", counts, ".\n");
  }
  out.AddName(Reconciliation(record));
  out.Add('\n');
  return out.text();
}

}  // namespace gtest_parallel::internal
