// The pieces of a test's block on the console, in GoogleTest's own form.

#ifndef GTEST_PARALLEL_REPORT_CONSOLE_ATTEMPT_TEXT_H_
#define GTEST_PARALLEL_REPORT_CONSOLE_ATTEMPT_TEXT_H_

#include <cstdint>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/result.h"
#include "gtest_parallel/report/console/printer.h"

namespace gtest_parallel::internal {

// Starts a line with the verdict's tag: "[       OK ] ", "[  FLAKY   ] ".
void PrintTag(Printer& out, Verdict verdict);

// "Suite.Name", and " [binary]" if there are several.
void PrintName(Printer& out, const Catalog& catalog, TestId test);
// The same, and ", where GetParam() = 3".
void PrintNameAndParameters(Printer& out, const Catalog& catalog, TestId test);
void PrintRerunCommand(Printer& out, const Catalog& catalog,
                       const TestResult& result);

// Nothing under --gtest_brief.
void PrintRunLine(Printer& out, const Catalog& catalog, TestId test);

// How much of an attempt or error the reader has yet to see.
enum class Unseen : uint8_t { kOutputAndParts, kParts, kNeither };

// The output with the parts in their places, and then the cause.
void PrintAttempt(Printer& out, const Attempt& attempt, Unseen unseen);

// Ends the block of an attempt that is not the test's last.
void PrintRerunLine(Printer& out, const Catalog& catalog,
                    const TestResult& result);

// The reason, the result line and, for a failure, the command that reruns it.
void PrintResult(Printer& out, const Catalog& catalog,
                 const TestResult& result);

// Whether the test has a result line. A stopped run may leave a million tests
// unstarted; the summary alone accounts for those.
inline bool HasResultLine(const TestResult& result) {
  return !result.attempts.empty() || (result.verdict != Verdict::kCancelled &&
                                      result.verdict != Verdict::kLost);
}

void PrintError(Printer& out, const Catalog& catalog, const RunError& error,
                Unseen unseen);

// The output and parts of `attempt` beyond `shown`, if it began so; else all.
void PrintWhatFollows(Printer& out, const Attempt& attempt,
                      const Attempt& shown);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CONSOLE_ATTEMPT_TEXT_H_
