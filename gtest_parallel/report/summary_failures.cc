#include "gtest_parallel/report/summary_failures.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/attempt_text.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

// Trace paths listed for one attempt. Its block has them all.
constexpr size_t kMostTraces = 10;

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
      for (const auto& report : attempt.sanitizer_reports) details.Add(report);
    }
    details.Add(result->reason);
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
  if (tag != Verdict::kCancelled) PrintRerunCommand(out, record.catalog, test);
}

// "Sizes/Queue.Fills/*" or "Queue/*.Fills", with the binary if there are
// several; empty for a test without parameters.
std::string FamilyOf(const Catalog& catalog, TestId id) {
  const Test& test = catalog.tests[id];
  const Suite& suite = catalog.SuiteOf(id);
  if (!test.value_param && !suite.type_param) return "";
  const auto stem = [](const std::string& name, bool varies) {
    return varies ? name.substr(0, name.rfind('/')) + "/*" : name;
  };
  std::string family =
      absl::StrCat(stem(suite.name, suite.type_param.has_value()), ".",
                   stem(test.name, test.value_param.has_value()));
  if (catalog.binaries.size() > 1) {
    absl::StrAppend(&family, " [", catalog.BinaryOf(id).name, "]");
  }
  return family;
}

struct Family {
  std::vector<const Iterations*> failed;
  size_t instances = 0;
};

void PrintFamilies(Printer& out, const RunRecord& record,
                   std::map<std::string, Family> families) {
  if (families.empty()) return;
  const Catalog& catalog = record.catalog;
  for (TestId test = 0; test < catalog.tests.size(); ++test) {
    if (catalog.tests[test].selection != Selection::kSelected) continue;
    const auto family = families.find(FamilyOf(catalog, test));
    if (family != families.end()) ++family->second.instances;
  }
  for (const auto& [name, family] : families) {
    out.AddName(absl::StrCat(name, ": ", family.failed.size(), " of ",
                             Plural(family.instances, "instance"), " failed"));
    for (const Iterations* iterations : family.failed) {
      PrintEntry(out, record, Verdict::kFailed, *iterations);
    }
  }
}

bool HasSanitizerReport(const TestResult& result) {
  return std::any_of(result.attempts.begin(), result.attempts.end(),
                     [](const Attempt& attempt) {
                       return !attempt.sanitizer_reports.empty();
                     });
}

}  // namespace

bool IsListedAsFailed(Verdict verdict) {
  return verdict == Verdict::kFailed || verdict == Verdict::kCrashed ||
         verdict == Verdict::kTimedOut || verdict == Verdict::kXpassed;
}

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

void SummarizeFailed(Printer& out, const RunRecord& record) {
  const Entries entries = Gather(
      record, [](const TestResult& r) { return IsListedAsFailed(r.verdict); });
  if (entries.empty()) return;
  PrintTag(out, Verdict::kFailed);
  out.Add(Plural(entries.size(), "test"), ", listed below:\n");
  std::map<std::string, Family> families;
  for (const auto& [test, iterations] : entries) {
    if (const std::string family = FamilyOf(record.catalog, test);
        family.empty()) {
      PrintEntry(out, record, Verdict::kFailed, iterations);
    } else {
      families[family].failed.push_back(&iterations);
    }
  }
  PrintFamilies(out, record, std::move(families));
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
  for (const auto& [test, iterations] : entries) {
    PrintEntry(out, record, Verdict::kFlaky, iterations);
  }
}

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

}  // namespace gtest_parallel::internal
