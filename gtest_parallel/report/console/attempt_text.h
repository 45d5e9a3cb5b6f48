// The pieces of a test's block on the console, in GoogleTest's own form.

#ifndef GTEST_PARALLEL_REPORT_CONSOLE_ATTEMPT_TEXT_H_
#define GTEST_PARALLEL_REPORT_CONSOLE_ATTEMPT_TEXT_H_

#include <cstdint>

#include "gtest_parallel/model/record.h"
#include "gtest_parallel/report/console/printer.h"

namespace gtest_parallel::internal {

// Starts a line with the verdict's tag: "[       OK ] ", "[  FLAKY   ] ".
void PrintTag(Printer& out, Verdict verdict);

// "Suite.Name", and " [binary]" if there are several.
void PrintName(Printer& out, const Catalog& catalog, TestId test);
// The same, and ", where GetParam() = 3".
void PrintNameAndParameters(Printer& out, const Catalog& catalog, TestId test);
void PrintRerunCommand(Printer& out, const RunRecord& record,
                       const TestResult& result);

// Nothing under --gtest_brief.
void PrintRunLine(Printer& out, const Catalog& catalog, TestId test);

// The output with the parts in their places. What the reader has been `shown`
// is left out, if the attempt began so.
void PrintOutputAndParts(Printer& out, absl::string_view output,
                         const std::vector<Part>& parts,
                         const Attempt& shown = {});

// Why the test's last attempt was cut off, if it was.
void PrintCause(Printer& out, const TestResult& result);

// Ends the block of an attempt that is not the test's last.
void PrintRerunLine(Printer& out, const Catalog& catalog,
                    const TestResult& result);

// The reason, the result line and, for a failure, the command that reruns it.
// Under --gtest_brief only the summary has that.
void PrintResult(Printer& out, const RunRecord& record,
                 const TestResult& result);

// Whether the test has a result line. A stopped run may leave a million tests
// unstarted; the summary alone accounts for those.
inline bool HasResultLine(const TestResult& result) {
  return !result.attempts.empty() || (result.verdict != Verdict::kCancelled &&
                                      result.verdict != Verdict::kLost);
}

// Of the error's output and assertion, it prints what the reader has yet to
// see.
enum class Unseen : uint8_t { kOutputAndParts, kParts, kNeither };
void PrintError(Printer& out, const Catalog& catalog, const RunError& error,
                Unseen unseen);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CONSOLE_ATTEMPT_TEXT_H_
