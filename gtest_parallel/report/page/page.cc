// The page's data. What there may be a million of is an array, not an object:
//
//   binaries  [name, path of its program]
//   entries   [name, binary, labels], only in a build tree
//   suites    [name, binary]
//   tests     [suite, name, verdict, microseconds, iteration, details if any]
//   phases    [name, suite or -1, binary]
//   slices    [worker, start, length, kind, index, attempt, outcome], where
//             `index` is into `tests` for an attempt and `phases` for a phase
//
// A test's time is that of all its attempts. Verdicts, outcomes and kinds are
// their enumerators' numbers.

#include "gtest_parallel/report/page/page.h"

#include <algorithm>
#include <array>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/first_failure.h"
#include "gtest_parallel/report/json_writer.h"
#include "gtest_parallel/report/rerun.h"
#include "gtest_parallel/report/timeline.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

// The build makes each of these files a string.
constexpr absl::string_view kMarkup =
#include "gtest_parallel/report/page/page.html.inc"
    ;
constexpr absl::string_view kStyle =
#include "gtest_parallel/report/page/page.css.inc"
    ;
// They make one script, in this order.
constexpr std::array<absl::string_view, 9> kScripts = {
#include "gtest_parallel/report/page/elements.js.inc"
    ,
#include "gtest_parallel/report/page/run.js.inc"
    ,
#include "gtest_parallel/report/page/cards.js.inc"
    ,
#include "gtest_parallel/report/page/list.js.inc"
    ,
#include "gtest_parallel/report/page/problems.js.inc"
    ,
#include "gtest_parallel/report/page/search.js.inc"
    ,
#include "gtest_parallel/report/page/timeline.js.inc"
    ,
#include "gtest_parallel/report/page/times.js.inc"
    ,
#include "gtest_parallel/report/page/page.js.inc"
};

// Keeps the page quick to load however much the tests print. Past the total,
// each text still keeps a short head and tail.
class TextBudget {
 public:
  TextBudget(size_t each, size_t total) : each_(each), left_(total) {}

  std::string Quote(absl::string_view text) {
    const std::string kept = Abridge(text, left_ > 0 ? each_ : kLeast);
    left_ -= std::min(left_, kept.size());
    return QuoteJson(Printable(kept));
  }

 private:
  static constexpr size_t kLeast = 256;
  size_t each_;
  size_t left_;
};

std::string QuoteLine(absl::string_view line) {
  return QuoteJson(PrintableLine(line));
}

// Numbers the entries that have results. A report that is read back has an
// object for each of an entry's tests.
class EntryNumbers {
 public:
  explicit EntryNumbers(const RunRecord& record) : catalog_(record.catalog) {
    for (const TestResult& result : record.results) {
      if (catalog_.tests[result.test].entry &&
          numbers_.try_emplace(KeyOf(result.test), firsts_.size()).second)
        firsts_.push_back(result.test);
    }
  }

  size_t Of(TestId test) const { return numbers_.at(KeyOf(test)); }
  // A test of each, by number.
  const std::vector<TestId>& firsts() const { return firsts_; }

 private:
  using Key = std::pair<BinaryId, absl::string_view>;

  Key KeyOf(TestId test) const {
    return {catalog_.SuiteOf(test).binary, catalog_.tests[test].entry->name};
  }

  const Catalog& catalog_;
  std::map<Key, size_t> numbers_;
  std::vector<TestId> firsts_;
};

std::string PartJson(const Part& part, TextBudget& budget) {
  return JsonObject()
      .Bool("skip", part.is_skip)
      .String("location", Printable(Location(part)))
      .StringIfAny("trace", Printable(TracePath(part)))
      .Raw("message", budget.Quote(part.message))
      .Text();
}

std::string AttemptJson(const RunRecord& record, TestId test,
                        const Attempt& attempt, TextBudget& budget) {
  const auto part_json = [&](const Part& part) {
    return PartJson(part, budget);
  };
  const auto subtest_json = [](const Subtest& subtest) {
    return absl::StrCat("[", QuoteLine(subtest.name), ",\"",
                        Name(subtest.outcome), "\"]");
  };
  JsonObject json;
  // What a program's own output says of its failure: a place, or its last line.
  if (const auto printed = PrintedFailure(record.catalog, test, attempt)) {
    json.Raw("printed", part_json(*printed));
  } else {
    const std::string lines = LastLines(record.catalog, test, attempt);
    json.StringIfAny("last", PrintableLine(Abridge(
                                 lines.substr(lines.rfind('\n') + 1), kKiB)));
  }
  return json.Raw("time", Microseconds(attempt.elapsed))
      .String("outcome", Name(attempt.outcome))
      .String("worker", WorkerName(record.processes[attempt.process].worker))
      .StringIfAny("cause", Printable(attempt.cause))
      .StringIfAny("frame", Printable(Whereabouts(attempt.stacks)))
      .StringIfAny(
          "folder",
          attempt.outcome >= Outcome::kFailed
              ? Printable(record.processes[attempt.process].temp_folder)
              : "")
      .Raw("parts", JsonArray(attempt.parts, part_json))
      .Raw("subtests", JsonArray(attempt.subtests, subtest_json))
      .Raw("sanitizer", JsonArray(attempt.sanitizer_reports, QuoteLine))
      .Raw("output", budget.Quote(attempt.output))
      .Text();
}

bool IsPlainPass(const TestResult& result) {
  return result.verdict == Verdict::kPassed &&
         std::all_of(result.attempts.begin(), result.attempts.end(),
                     [](const Attempt& attempt) {
                       return attempt.output.empty() &&
                              attempt.subtests.empty() &&
                              attempt.sanitizer_reports.empty();
                     });
}

// `,{…}`, or nothing if the test's row says it all.
std::string DetailsJson(const RunRecord& record, const TestResult& result,
                        const EntryNumbers& entries, TextBudget& budget) {
  JsonObject details;
  details
      .StringIfAny("parameters",
                   Printable(Parameters(record.catalog, result.test)))
      .StringIfAny("reason", Printable(result.reason));
  if (result.is_set_aside) details.Bool("aside", true);
  if (const Test& test = record.catalog.tests[result.test]; test.entry) {
    details.Raw("entry", entries.Of(result.test))
        .String("origin", PrintableLine(Origin(record.catalog, result.test)));
    if (test.way == Way::kInsideEntry) details.Bool("inside", true);
  }
  if (result.diagnosis)
    details.String("diagnosis", Printable(Describe(*result.diagnosis)));
  if (!result.attempts.empty() && !IsPlainPass(result)) {
    details.Raw("attempts",
                JsonArray(result.attempts, [&](const Attempt& attempt) {
                  return AttemptJson(record, result.test, attempt, budget);
                }));
    if (FailsRun(result.verdict, /*fail_on_flaky=*/true))
      details.StringIfAny("rerun", Printable(RerunCommand(record, result)));
  }
  return details.fields().empty() ? "" : "," + details.Text();
}

std::string TestJson(const RunRecord& record, const TestResult& result,
                     const EntryNumbers& entries, TextBudget& budget) {
  const Test& test = record.catalog.tests[result.test];
  int64_t time = result.attempts.empty() ? -1 : 0;
  for (const Attempt& attempt : result.attempts)
    time += Microseconds(attempt.elapsed);
  return absl::StrCat("[", test.suite, ",", QuoteLine(test.name), ",",
                      static_cast<int>(result.verdict), ",", time, ",",
                      result.iteration,
                      DetailsJson(record, result, entries, budget), "]");
}

std::string ErrorJson(const Catalog& catalog, const RunError& error,
                      TextBudget& budget) {
  return JsonObject()
      .Bool("breaks", error.kind == RunError::Kind::kWorkerError)
      .String("noun", ErrorNoun(error))
      .StringIfAny("place", Printable(ErrorPlace(catalog, error)))
      .StringIfAny("cause", error.part ? "" : Printable(error.message))
      .StringIfAny("frame", Printable(Whereabouts(error.stacks)))
      .StringIfAny("diagnosis",
                   error.diagnosis ? Printable(Describe(*error.diagnosis)) : "")
      .Raw("parts",
           absl::StrCat("[", error.part ? PartJson(*error.part, budget) : "",
                        "]"))
      .Raw("sanitizer", JsonArray(error.sanitizer_reports, QuoteLine))
      .Raw("output", budget.Quote(error.output))
      .Text();
}

std::string SliceJson(const RunRecord& record, const Slice& slice) {
  std::string text =
      absl::StrCat("[", slice.worker, ",", slice.start, ",",
                   slice.end - slice.start, ",", static_cast<int>(slice.kind));
  absl::StrAppend(&text, ",", slice.index);
  if (slice.kind == Slice::Kind::kAttempt) {
    const auto& attempts = record.results[slice.index].attempts;
    absl::StrAppend(&text, ",", slice.attempt, ",",
                    static_cast<int>(attempts[slice.attempt].outcome));
  }
  return text + "]";
}

// One line on what was run, and how.
std::string Facts(const RunRecord& record, size_t entries) {
  std::string text = absl::StrCat(
      entries == 0
          ? WhatRan(record.catalog)
          : absl::StrCat(entries, entries == 1 ? " entry" : " entries"),
      ": ", FormatElapsed(record.elapsed), " on ",
      Plural(static_cast<size_t>(record.workers), "worker"), ShardNote(record));
  if (record.filter != "*") {
    absl::StrAppend(&text, ", filter ", Abridge(record.filter, 200));
  }
  if (record.shuffled) absl::StrAppend(&text, ", seed ", record.seed);
  if (const std::string counts = SideCounts(record); !counts.empty()) {
    absl::StrAppend(&text, "; ", counts);
  }
  return text;
}

void WriteData(const RunRecord& record, std::ostream& out) {
  const Catalog& catalog = record.catalog;
  const EntryNumbers entries(record);
  TextBudget failing(128 * kKiB, 24 * kMiB);
  TextBudget passing(8 * kKiB, 8 * kMiB);
  out << "{"
      << JsonObject()
             .Raw("elapsed", Microseconds(record.elapsed))
             .Bool("repeated", record.repeat != 1)
             .String("status", Name(record.status))
             .String("reconciliation", Printable(Reconciliation(record)))
             .String("facts", Printable(Facts(record, entries.firsts().size())))
             .StringIfAny("note", LeftOutNote(record))
             .Raw("lanes", JsonArray(record.lanes, QuoteLine))
             .fields();
  WriteLines(out, "counts", kAllVerdicts, [&](Verdict verdict) {
    return absl::StrCat("[\"", Name(verdict), "\",", record.counts[verdict],
                        "]");
  });
  WriteLines(out, "warnings", record.warnings, QuoteLine);
  WriteLines(out, "errors", record.errors, [&](const RunError& error) {
    return ErrorJson(catalog, error, failing);
  });
  WriteLines(out, "binaries", catalog.binaries, [](const Binary& binary) {
    return absl::StrCat("[", QuoteLine(binary.name), ",",
                        QuoteLine(binary.path), "]");
  });
  WriteLines(out, "entries", entries.firsts(), [&](TestId test) {
    const Entry& entry = *catalog.tests[test].entry;
    return absl::StrCat("[", QuoteLine(entry.name), ",",
                        catalog.SuiteOf(test).binary, ",",
                        JsonArray(entry.labels, QuoteLine), "]");
  });
  WriteLines(out, "suites", catalog.suites, [](const Suite& suite) {
    return absl::StrCat("[", QuoteLine(suite.name), ",", suite.binary, "]");
  });
  WriteLines(out, "tests", record.results, [&](const TestResult& result) {
    const bool fails = FailsRun(result.verdict, /*fail_on_flaky=*/true);
    return TestJson(record, result, entries, fails ? failing : passing);
  });
  WriteLines(out, "phases", record.spans, [&](const PhaseSpan& span) {
    return absl::StrCat("[", QuoteLine(SpanName(catalog, span)), ",",
                        span.suite ? absl::StrCat(*span.suite) : "-1", ",",
                        record.processes[span.process].binary, "]");
  });
  WriteLines(out, "slices", Timeline(record),
             [&](const Slice& slice) { return SliceJson(record, slice); });
  out << "}";
}

}  // namespace

void WriteHtml(const RunRecord& record, std::ostream& out) {
  const std::pair<absl::string_view, absl::string_view> markup =
      absl::StrSplit(kMarkup, "RUN");
  std::ostringstream data;
  WriteData(record, data);
  const std::string script = absl::StrCat(
      "<script>\n'use strict';\n", absl::StrJoin(kScripts, ""), "</script>");
  // With no '<', a string cannot end or comment out its <script> element.
  out << absl::StrReplaceAll(markup.first,
                             {{R"(<link rel="stylesheet" href="page.css">)",
                               absl::StrCat("<style>\n", kStyle, "</style>")}})
      << absl::StrReplaceAll(data.str(), {{"<", "\\u003c"}})
      << absl::StrReplaceAll(markup.second,
                             {{R"(<script src="page.js"></script>)", script}});
}

}  // namespace gtest_parallel::internal
