// What the progress and entries consoles share.

#ifndef GTEST_PARALLEL_REPORT_CONSOLE_FAILURES_CONSOLE_H_
#define GTEST_PARALLEL_REPORT_CONSOLE_FAILURES_CONSOLE_H_

#include <cstdint>

#include "gtest_parallel/report/console/text_console.h"

namespace gtest_parallel::internal {

// It shows a test's block only if the test went wrong.
class FailuresConsole : public TextConsole {
 public:
  using TextConsole::TextConsole;

  void AttemptFailed(const TestResult& result) override;

 protected:
  static bool IsWorthShowing(const TestResult& result);

  void ShowIteration(int64_t iteration, int seed) override;
  void ShowResult(const TestResult& result, bool new_attempt) override;
  void ShowError(const RunError& error) override;

 private:
  void StartBlock(const TestResult& result);
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CONSOLE_FAILURES_CONSOLE_H_
