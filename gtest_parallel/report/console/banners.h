#ifndef GTEST_PARALLEL_REPORT_CONSOLE_BANNERS_H_
#define GTEST_PARALLEL_REPORT_CONSOLE_BANNERS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/result.h"
#include "gtest_parallel/model/time.h"
#include "gtest_parallel/report/console/printer.h"

namespace gtest_parallel::internal {

// GoogleTest's notes on the filter, the shard and the seed.
void PrintNotes(Printer& out, const RunRecord& record, int seed);

// The lines that GoogleTest prints around tests: for iterations, Environments,
// suites and disabled tests. There are none under --gtest_brief.
class Banners {
 public:
  // Suites get lines only if `by_suite`: tests of several workers interleave.
  Banners(Printer& out, const RunRecord& record, bool by_suite);

  void StartIteration(int64_t iteration, int seed);
  // For one that has been listed since.
  void AddBinary(BinaryId binary);
  // Before each RUN line.
  void EnterTest(TestId test);
  // For each settled test, after its lines if it has any.
  void LeaveTest(const TestResult& result);
  // May be called again.
  void Finish();

 private:
  void OpenSuite(SuiteId suite);
  void CloseSuite();
  uint32_t SelectedIn(const Suite& suite) const;
  std::vector<TestId> DisabledIn(const Suite& suite) const;
  // Those of the open suite that come before this place in the run order.
  void PrintDisabledBefore(size_t place);
  void PrintDisabledFrom(SuiteId first);
  void PrintDisabled(TestId test);

  Printer& out_;
  const RunRecord& record_;
  bool by_suite_;
  uint64_t selected_;  // In one iteration.
  uint64_t settled_ = 0;
  bool set_up_ = false;  // The tear-down line is due.

  std::optional<SuiteId> suite_;
  uint32_t suite_selected_ = 0;
  uint32_t suite_settled_ = 0;
  Duration suite_elapsed_{};
  std::vector<TestId> disabled_;  // The suite's, yet to be printed, last first.
  std::vector<size_t> places_;    // In this iteration's order, by TestId.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CONSOLE_BANNERS_H_
