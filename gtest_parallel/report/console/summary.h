#ifndef GTEST_PARALLEL_REPORT_CONSOLE_SUMMARY_H_
#define GTEST_PARALLEL_REPORT_CONSOLE_SUMMARY_H_

#include <string>

#include "gtest_parallel/model/record.h"
#include "gtest_parallel/report/console/printer.h"

namespace gtest_parallel::internal {

// The text that ends a run's output. It repeats every cause, so that none is
// buried. Its last line starts with PASSED, FAILED, BROKEN or INTERRUPTED, and
// reconciles the counts. The record needs no spans, last_results or plain
// passes.
std::string FormatSummary(const RunRecord& record, const Style& style);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CONSOLE_SUMMARY_H_
