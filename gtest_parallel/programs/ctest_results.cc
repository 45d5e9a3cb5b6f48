#include "gtest_parallel/programs/ctest_results.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "gtest_parallel/drivers/command/judge.h"
#include "gtest_parallel/report/console/attempt_text.h"
#include "gtest_parallel/report/console/printer.h"

namespace gtest_parallel::internal {
namespace {

using CtestStatus = CtestResult::Status;

bool HasRun(const TestResult& test) {
  return !test.attempts.empty() &&
         !absl::StartsWith(test.attempts.back().cause, kNotRunOpening);
}

std::string BlockOf(const TestResult& test, const RunRecord& record) {
  const Catalog& catalog = record.catalog;
  Printer out({});
  const bool has_lines = !catalog.IsWholeEntry(test.test) && HasRun(test);
  if (has_lines) PrintRunLine(out, catalog, test.test);
  if (!test.attempts.empty())
    PrintOutputAndParts(out, test.attempts.back().output,
                        test.attempts.back().parts);
  PrintCause(out, test);
  if (has_lines) {
    PrintResult(out, record, test);
  } else if (!test.reason.empty()) {
    out.AddLine(test.reason);
  }
  return out.text();
}

std::string ReasonOf(const EntryProperties& has, const std::string& output) {
  for (const auto& [kind, patterns] :
       {std::pair("Skip", &has.skip_regular_expression),
        std::pair("Error", &has.fail_regular_expression)}) {
    if (const std::optional<std::string> found = FirstFound(*patterns, output))
      return absl::StrCat(kind, " regular expression found in output. Regex=[",
                          *found, "]");
  }
  const std::vector<std::string>& wanted = has.pass_regular_expression;
  if (wanted.empty()) return "";
  const std::optional<std::string> found = FirstFound(wanted, output);
  return absl::StrCat("Required regular expression ", found ? "" : "not ",
                      "found. Regex=[",
                      found.value_or(absl::StrJoin(wanted, "\n") + "\n"), "]");
}

// From our own words on an entry that could not start.
std::string CompletionOf(const std::string& cause) {
  for (const auto& [ours, theirs] :
       {std::pair(kOfSetUp, "Fixture dependency failed"),
        std::pair(kOfRequiredFile, "Required Files Missing"),
        std::pair(kOfWorkingFolder, "Failed to change working directory"),
        std::pair(kOfResources, "Insufficient resources"),
        std::pair(kOfMissingProgram, "Unable to find executable"),
        std::pair("cancelled", "Cancelled")}) {
    if (absl::StrContains(cause, ours)) return theirs;
  }
  return "Failed to start";
}

}  // namespace

void EntryRound::Add(const TestResult& test, const RunRecord& record) {
  ++counts[test.verdict];
  has_failed |= FailsRun(test.verdict, record.fail_on_flaky);
  has_run |= HasRun(test);
  was_blocked |= record.last_results[test.test].was_blocked;
  if (!exit.IsKnown() && HasRun(test)) exit = test.attempts.back().exit;
  // All the tests of an entry that cannot start have one reason.
  if (HasRun(test) || test.reason.empty() ||
      !absl::EndsWith(blocks, test.reason + "\n"))
    blocks += BlockOf(test, record);
}

void Conclude(const EntryRound& round, CtestResult& result) {
  const EntryProperties& has = *result.entry->properties;
  const Counts& counts = round.counts;
  const ExitStatus& exit = round.exit;
  const bool has_failed = round.has_failed;
  const bool has_run = round.has_run;
  const bool has_crashed = counts[Verdict::kCrashed] > 0;
  const bool was_stopped =
      counts[Verdict::kTimedOut] + counts[Verdict::kCancelled] > 0;
  const bool is_whole = round.processes == 1 && !has_crashed && !was_stopped;
  result.output = absl::StrReplaceAll(is_whole ? round.output : round.blocks,
                                      {{"\r\n", "\n"}});
  if (!result.output.empty() && result.output.back() != '\n')
    result.output += '\n';
  if (is_whole) result.reason = ReasonOf(has, result.output);
  result.exit_value = exit.code.value_or(0);

  const bool has_skip = counts[Verdict::kSkipped] > 0;
  if (has_failed && !has_run) {
    result.status = CtestStatus::kNotRun;
    result.completion = CompletionOf(result.output);
  } else if (has_crashed && !exit.signal.empty()) {
    result.status = CtestStatus::kException;
    result.signal = exit.signal;
  } else if (counts[Verdict::kTimedOut] > 0 && !has_crashed) {
    result.status = CtestStatus::kTimeout;
  } else if (has_failed && counts[Verdict::kCancelled] > 0 &&
             counts[Verdict::kFailed] == 0 && !has_crashed) {
    result.status = CtestStatus::kNotRun;
    result.completion = "Cancelled";
  } else if (has_failed) {
    result.status = CtestStatus::kFailed;
    // As the binary would have, had its tests not shared our processes.
    if (!exit.IsKnown()) result.exit_value = 1;
  } else if (has_skip && has.skip_return_code &&
             exit.code == has.skip_return_code &&
             !absl::StartsWith(result.reason, "Skip")) {
    result.status = CtestStatus::kSkipped;
    result.completion = absl::StrCat("SKIP_RETURN_CODE=", result.exit_value);
  } else if (!has_run || (has_skip && !has.skip_regular_expression.empty())) {
    // CTest's callers know a skip by the start of these words.
    result.status = CtestStatus::kSkipped;
    result.completion =
        has_run ? "SKIP_REGULAR_EXPRESSION_MATCHED" : "SKIP_BY_RULE";
  }
}

void AddError(const RunError& error, const Catalog& catalog,
              CtestResult& result) {
  Printer out({});
  PrintError(out, catalog, error, Unseen::kOutputAndParts);
  result.output += out.text();
  if (result.HasFailed()) return;
  result.status = CtestStatus::kFailed;
  result.completion = "Completed";
  result.exit_value = 1;
}

}  // namespace gtest_parallel::internal
