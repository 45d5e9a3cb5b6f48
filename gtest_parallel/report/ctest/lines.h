// The lines that CTest prints of a run, which its callers' patterns match.

#ifndef GTEST_PARALLEL_REPORT_CTEST_LINES_H_
#define GTEST_PARALLEL_REPORT_CTEST_LINES_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "gtest_parallel/report/console/printer.h"
#include "gtest_parallel/report/ctest/result.h"

namespace gtest_parallel::internal {

// What the columns' widths follow from.
struct CtestColumns {
  size_t entries = 0;
  size_t highest_number = 0;
  size_t longest_name = 0;
};

void PrintStartLine(Printer& out, const CtestColumns& columns,
                    const Entry& entry, size_t number);

// Of an entry that runs several times, only one line says how many are `done`.
void PrintEndLine(Printer& out, const CtestColumns& columns,
                  const CtestResult& result, std::optional<size_t> done);

// From the share that has passed to the list of failures. The results are in
// the order of their numbers, and some are not disabled.
void PrintTotals(Printer& out, const std::vector<const CtestResult*>& results,
                 Duration elapsed, bool sums_up_labels);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CTEST_LINES_H_
