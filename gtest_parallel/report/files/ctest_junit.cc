// The file has the shape of CTest's, so that a CI system keeps its history of
// each entry. Unlike CTest's, it holds a failure unless the run has passed.

#include <algorithm>
#include <map>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/entry_results.h"
#include "gtest_parallel/report/files/foreign_formats.h"
#include "gtest_parallel/report/files/gtest_layout.h"
#include "gtest_parallel/report/files/xml_text.h"
#include "gtest_parallel/report/first_failure.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

struct JunitCase {
  std::string name;
  std::string class_name;
  const Entry* entry = nullptr;
  Duration time{};
  std::vector<const TestResult*> results;
  EntryTally tally;
  bool has_failed = false;
  std::string message;  // Of the first failure.
  std::string detail;   // Of them all.

  bool IsDisabled() const { return !has_failed && results.empty(); }
  bool IsSkipped() const {
    return !has_failed && !results.empty() &&
           (tally.verdict() == Verdict::kSkipped ||
            tally.verdict() == Verdict::kCancelled);
  }
};

// `heading` tells it from the entry's other tests.
void AddFailures(const GtestCase& source, const std::string& heading,
                 JunitCase& into) {
  for (const CaseNote& note : source.notes) {
    if (note.kind != CaseNote::Kind::kFailure &&
        note.kind != CaseNote::Kind::kError)
      continue;
    if (!std::exchange(into.has_failed, true))
      into.message = heading + note.summary;
    absl::StrAppend(&into.detail, heading, note.detail, "\n");
  }
}

std::vector<JunitCase> JunitCasesOf(const GtestLayout& layout) {
  const Catalog& catalog = layout.record.catalog;
  std::vector<JunitCase> cases;
  // By name, since each test of a report has its own copy of its entry.
  std::map<std::pair<BinaryId, std::string>, size_t> places;
  for (const GtestSuite& suite : layout.suites) {
    layout.ForEachCase(suite, [&](const GtestCase& source) {
      if (source.test == nullptr) {
        JunitCase& phase = cases.emplace_back();
        phase.name = source.name;
        phase.class_name = suite.name;
        return AddFailures(source, "", phase);
      }
      const auto id = static_cast<TestId>(source.test - catalog.tests.data());
      const Entry* const entry = source.test->entry.get();
      const TestResult* const result = layout.shown[id];
      // A disabled test does not make its entry so.
      if (result == nullptr && entry != nullptr && entry->properties &&
          !entry->disabled)
        return;
      const std::string test = catalog.FullName(id);
      const std::string& name = entry == nullptr ? test : entry->name;
      const auto [place, is_new] =
          places.try_emplace({catalog.SuiteOf(id).binary, name}, cases.size());
      JunitCase& own = is_new ? cases.emplace_back() : cases[place->second];
      own.name = name;
      own.class_name = entry == nullptr ? catalog.BinaryOf(id).name : name;
      own.entry = entry;
      if (result == nullptr) return;
      own.results.push_back(result);
      own.tally.Add(*result);
      AddFailures(source, test == name ? "" : test + ": ", own);
    });
  }
  std::map<const Entry*, Duration> times;
  for (const EntryTime& time : layout.record.entry_times)
    times[catalog.tests[time.entry].entry.get()] += time.whole;
  for (JunitCase& own : cases) {
    const auto known = times.find(own.entry);
    own.time = known == times.end() ? own.tally.in_tests : known->second;
  }
  return cases;
}

// As the program printed it, with GoogleTest's lines where it has several
// tests.
std::string OutputOfCase(const Catalog& catalog, const JunitCase& own) {
  if (own.IsDisabled()) return "Disabled";
  std::string text;
  for (const TestResult* result : own.results) {
    if (result->attempts.empty()) continue;
    const Attempt& attempt = result->attempts.back();
    const std::string name = catalog.FullName(result->test);
    const bool has_lines =
        own.results.size() > 1 && !catalog.IsWholeEntry(result->test);
    const auto end_line = [&] {
      if (!text.empty() && text.back() != '\n') text += '\n';
    };
    if (has_lines) absl::StrAppend(&text, "[ RUN      ] ", name, "\n");
    size_t done = 0;
    for (const Part& part : attempt.parts) {
      if (IsOurWordOnAProgram(part, catalog.BinaryOf(result->test))) continue;
      const size_t next =
          std::clamp(part.output_position, done, attempt.output.size());
      text.append(attempt.output, done, next - done);
      done = next;
      end_line();
      text += FormatPart(part);
    }
    text.append(attempt.output, done);
    end_line();
    if (!has_lines) continue;
    absl::StrAppend(&text,
                    attempt.outcome == Outcome::kPassed    ? "[       OK ] "
                    : attempt.outcome == Outcome::kSkipped ? "[  SKIPPED ] "
                                                           : "[  FAILED  ] ",
                    name, "\n");
  }
  return Printable(absl::StrReplaceAll(text, {{"\r\n", "\n"}}));
}

std::string JunitSeconds(Duration time) {
  return absl::StrFormat("%.6f", ToSeconds(time));
}

void WriteJunitCase(const Catalog& catalog, const JunitCase& own,
                    std::ostream& out) {
  out << "  <testcase" << Attribute("name", own.name)
      << Attribute("classname", own.class_name)
      << Attribute("time", JunitSeconds(own.time))
      << Attribute("status", own.has_failed     ? "fail"
                             : own.IsDisabled() ? "disabled"
                             : own.IsSkipped()  ? "notrun"
                                                : "run")
      << ">\n";
  if (own.has_failed) {
    out << "    <failure" << Attribute("message", own.message) << ">"
        << Cdata(own.detail) << "</failure>\n";
  } else if (own.IsSkipped()) {
    out << "    <skipped" << Attribute("message", ReasonOf(*own.results.back()))
        << "/>\n";
  }
  if (own.entry != nullptr && !own.entry->labels.empty()) {
    out << "    <properties>\n      <property name=\"cmake_labels\""
        << Attribute("value", absl::StrJoin(own.entry->labels, ";"))
        << "/>\n    </properties>\n";
  }
  out << "    <system-out>" << Cdata(OutputOfCase(catalog, own))
      << "</system-out>\n  </testcase>\n";
}

}  // namespace

void WriteCtestJunit(const RunRecord& record, std::ostream& out) {
  const GtestLayout layout(record);
  const std::vector<JunitCase> cases = JunitCasesOf(layout);
  CaseTotals totals;
  for (const JunitCase& own : cases) {
    if (own.has_failed) ++totals.failures;
    if (own.IsDisabled()) ++totals.disabled;
    if (own.IsSkipped()) ++totals.skipped;
  }
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"CTest\""
      << Attribute("tests", cases.size())
      << Attribute("failures", totals.failures)
      << Attribute("disabled", totals.disabled)
      << Attribute("skipped", totals.skipped) << Attribute("hostname", "")
      << Attribute("time", JunitSeconds(record.elapsed))
      << Attribute("timestamp",
                   absl::FormatTime("%Y-%m-%dT%H:%M:%S", layout.Timestamp({}),
                                    absl::LocalTimeZone()))
      << ">\n";
  for (const JunitCase& own : cases) WriteJunitCase(record.catalog, own, out);
  out << "</testsuite>\n";
}

}  // namespace gtest_parallel::internal
