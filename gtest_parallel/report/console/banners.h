#ifndef GTEST_PARALLEL_REPORT_CONSOLE_BANNERS_H_
#define GTEST_PARALLEL_REPORT_CONSOLE_BANNERS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "gtest_parallel/report/console/text_console.h"

namespace gtest_parallel::internal {

// GoogleTest's notes on the filter, the shard and the seed.
void PrintNotes(Printer& out, const RunRecord& record, int seed);

// A console with the lines that GoogleTest prints around tests: for iterations,
// Environments, suites and disabled tests. There are none under --gtest_brief.
class BannerConsole : public TextConsole {
 public:
  using TextConsole::TextConsole;

  void BinaryAdded(BinaryId binary) override;
  void RunFinished(const RunRecord& record) override;

 protected:
  // Only then do suites get lines: tests of several workers interleave.
  virtual bool ShowsTestsInOrder() const = 0;
  void ShowIteration(int64_t iteration, int seed) override;
  // Before each RUN line.
  void EnterTest(TestId test);
  // For each settled test, after its lines if it has any.
  void LeaveTest(const TestResult& result);

 private:
  // May be called again.
  void TearDown();
  void OpenSuite(SuiteId id);
  void CloseSuite();
  std::vector<TestId> TestsIn(SuiteId id, Selection selection) const;
  // Those of the open suite that come before this place in the run order.
  void PrintDisabledBefore(size_t place);
  void PrintDisabledFrom(SuiteId first);
  void PrintDisabled(TestId test);

  bool by_suite_ = false;
  uint64_t selected_ = 0;  // In one iteration.
  uint64_t settled_ = 0;
  bool set_up_ = false;  // The tear-down line is due.

  std::optional<SuiteId> suite_;
  size_t suite_selected_ = 0;
  size_t suite_settled_ = 0;
  Duration suite_elapsed_{};
  std::vector<TestId> disabled_;  // The suite's, yet to be printed, last first.
  std::vector<size_t> places_;    // In this iteration's order, by TestId.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CONSOLE_BANNERS_H_
