// The part of the summary that tells what went wrong in tests that ran. A test
// has one entry, however many of its iterations went the same way.

#ifndef GTEST_PARALLEL_REPORT_SUMMARY_FAILURES_H_
#define GTEST_PARALLEL_REPORT_SUMMARY_FAILURES_H_

#include <cstddef>
#include <string>

#include "gtest_parallel/model/record.h"
#include "gtest_parallel/report/printer.h"

namespace gtest_parallel::internal {

// "failure at a.cc:7, in outer / inner", "2 failures, first at a.cc:7".
std::string DescribeFailures(const Part& first, size_t count);

// Failed, crashed, timed-out and xpassed tests; instances of a parameterised
// test are grouped.
void SummarizeFailed(Printer& out, const RunRecord& record);

void SummarizeFlaky(Printer& out, const RunRecord& record);

// Cancelled or lost tests that had started, and tests of any other verdict that
// drew a sanitizer report: what the lists above leave out.
void SummarizeOtherAttempts(Printer& out, const RunRecord& record);

// Whether SummarizeFailed lists it.
bool IsListedAsFailed(Verdict verdict);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_SUMMARY_FAILURES_H_
