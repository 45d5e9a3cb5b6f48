// The page's data. What there may be a million of is an array, not an object:
//
//   suites  [name, binary]
//   tests   [suite, name, verdict, microseconds, iteration, details if any]
//   slices  [worker, start, length, kind, index, attempt, outcome], where
//           `index` is into `tests` for an attempt and `phases` for a phase
//
// Verdicts, outcomes and kinds are their enumerators' numbers.

#include "gtest_parallel/report/html.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/html_page.h"
#include "gtest_parallel/report/json_report.h"
#include "gtest_parallel/report/timeline.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

// With no '<', a string cannot end or comment out its <script> element.
std::string Quoted(absl::string_view bytes) {
  return absl::StrReplaceAll(QuoteJson(bytes), {{"<", "\\u003c"}});
}

// Keeps the page quick to load however much the tests print. Past the total,
// each text still keeps a short head and tail.
class TextBudget {
 public:
  TextBudget(size_t each, size_t total) : each_(each), left_(total) {}

  std::string Quote(absl::string_view text) {
    const std::string kept = Abridge(text, left_ > 0 ? each_ : kLeast);
    left_ -= std::min(left_, kept.size());
    return Quoted(Printable(kept));
  }

 private:
  static constexpr size_t kLeast = 256;
  size_t each_;
  size_t left_;
};

std::string QuoteLine(absl::string_view line) {
  return Quoted(PrintableLine(line));
}

// `,"key":"text"`, or nothing for an empty text.
std::string Field(absl::string_view key, absl::string_view text) {
  if (text.empty()) return "";
  return absl::StrCat(",\"", key, "\":", Quoted(Printable(text)));
}

template <typename Items, typename Format>
std::string Array(const Items& items, Format format) {
  std::string text = "[";
  for (const auto& item : items) {
    absl::StrAppend(&text, text.size() > 1 ? "," : "", format(item));
  }
  return text + "]";
}

template <typename Items, typename Format>
void WriteArray(std::ostream& out, absl::string_view key, const Items& items,
                Format format) {
  out << ",\n\"" << key << "\":[";
  const char* separator = "";
  for (const auto& item : items) {
    out << separator << format(item);
    separator = ",";
  }
  out << "]";
}

std::string PartJson(const Part& part, TextBudget& budget) {
  return absl::StrCat(R"({"skip":)", part.is_skip ? "true" : "false",
                      Field("location", Location(part)),
                      Field("trace", TracePath(part)), R"(,"message":)",
                      budget.Quote(part.message), "}");
}

std::string AttemptJson(const RunRecord& record, const Attempt& attempt,
                        TextBudget& budget) {
  const auto part_json = [&](const Part& part) {
    return PartJson(part, budget);
  };
  const auto subtest_json = [](const Subtest& subtest) {
    return absl::StrCat("[", QuoteLine(subtest.name), ",\"",
                        Name(subtest.outcome), "\"]");
  };
  return absl::StrCat(
      R"({"time":)", Microseconds(attempt.elapsed),
      Field("outcome", Name(attempt.outcome)),
      Field("worker", WorkerName(record.processes[attempt.process].worker)),
      Field("cause", attempt.cause), R"(,"parts":)",
      Array(attempt.parts, part_json), R"(,"subtests":)",
      Array(attempt.subtests, subtest_json), R"(,"sanitizer":)",
      Array(attempt.sanitizer_reports, QuoteLine), R"(,"output":)",
      budget.Quote(attempt.output), "}");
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
                        TextBudget& budget) {
  std::string fields =
      Field("parameters", Parameters(record.catalog, result.test)) +
      Field("reason", result.reason);
  if (result.diagnosis) {
    fields += Field("diagnosis", Describe(*result.diagnosis));
  }
  if (!result.attempts.empty() && !IsPlainPass(result)) {
    absl::StrAppend(&fields, R"(,"attempts":)",
                    Array(result.attempts, [&](const Attempt& attempt) {
                      return AttemptJson(record, attempt, budget);
                    }));
    if (FailsRun(result.verdict, /*fail_on_flaky=*/true)) {
      fields += Field("rerun", RerunCommand(record.catalog, result.test));
    }
  }
  return fields.empty() ? "" : absl::StrCat(",{", fields.substr(1), "}");
}

std::string TestJson(const RunRecord& record, const TestResult& result,
                     TextBudget& budget) {
  const Test& test = record.catalog.tests[result.test];
  return absl::StrCat(
      "[", test.suite, ",", QuoteLine(test.name), ",",
      static_cast<int>(result.verdict), ",",
      result.attempts.empty() ? -1
                              : Microseconds(result.attempts.back().elapsed),
      ",", result.iteration, DetailsJson(record, result, budget), "]");
}

std::string ErrorJson(const Catalog& catalog, const RunError& error,
                      TextBudget& budget) {
  return absl::StrCat(
      R"({"breaks":)",
      error.kind == RunError::Kind::kWorkerError ? "true" : "false",
      Field("noun", ErrorNoun(error)),
      Field("place", ErrorPlace(catalog, error)),
      Field("cause", error.part ? "" : error.message),
      Field("diagnosis", error.diagnosis ? Describe(*error.diagnosis) : ""),
      R"(,"parts":[)", error.part ? PartJson(*error.part, budget) : "",
      R"(],"sanitizer":)", Array(error.sanitizer_reports, QuoteLine),
      R"(,"output":)", budget.Quote(error.output), "}");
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
std::string Facts(const RunRecord& record) {
  const std::vector<Binary>& binaries = record.catalog.binaries;
  std::string text = absl::StrCat(
      binaries.size() == 1 ? binaries[0].name
                           : absl::StrCat(binaries.size(), " binaries"),
      ": ", FormatElapsed(record.elapsed), " on ",
      Plural(static_cast<size_t>(record.workers), "worker"));
  if (record.shard.total > 1) {
    absl::StrAppend(&text, ", shard ", record.shard.index + 1, " of ",
                    record.shard.total);
  }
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
  TextBudget failing(128 * kKiB, 24 * kMiB);
  TextBudget passing(8 * kKiB, 8 * kMiB);
  out << absl::StrCat(R"({"elapsed":)", Microseconds(record.elapsed),
                      R"(,"repeated":)", record.repeat != 1 ? "true" : "false",
                      Field("status", Name(record.status)),
                      Field("reconciliation", Reconciliation(record)),
                      Field("facts", Facts(record)));
  WriteArray(out, "counts", kAllVerdicts, [&](Verdict verdict) {
    return absl::StrCat("[\"", Name(verdict), "\",", record.counts[verdict],
                        "]");
  });
  WriteArray(out, "warnings", record.warnings, QuoteLine);
  WriteArray(out, "errors", record.errors, [&](const RunError& error) {
    return ErrorJson(catalog, error, failing);
  });
  WriteArray(out, "binaries", catalog.binaries,
             [](const Binary& binary) { return QuoteLine(binary.name); });
  WriteArray(out, "suites", catalog.suites, [](const Suite& suite) {
    return absl::StrCat("[", QuoteLine(suite.name), ",", suite.binary, "]");
  });
  WriteArray(out, "tests", record.results, [&](const TestResult& result) {
    const bool fails = FailsRun(result.verdict, /*fail_on_flaky=*/true);
    return TestJson(record, result, fails ? failing : passing);
  });
  WriteArray(out, "phases", record.spans, [&](const PhaseSpan& span) {
    return QuoteLine(SpanName(catalog, span));
  });
  WriteArray(out, "slices", Timeline(record),
             [&](const Slice& slice) { return SliceJson(record, slice); });
  out << "}";
}

}  // namespace

void WriteHtml(const RunRecord& record, std::ostream& out) {
  out << PageMarkup() << R"(<script type="application/json" id="data">)";
  WriteData(record, out);
  out << "</script>\n<script>" << PageScript() << TimelineScript()
      << "</script>\n</body>\n</html>\n";
}

}  // namespace gtest_parallel::internal
