// The text of CTest's files in Testing/Temporary.

#ifndef GTEST_PARALLEL_REPORT_CTEST_LOGS_H_
#define GTEST_PARALLEL_REPORT_CTEST_LOGS_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "gtest_parallel/report/ctest/result.h"

namespace gtest_parallel::internal {

// "Jan 02 06:14 UTC"
std::string DateText(absl::Time time);

// LastTest.log has a start, a part for each time that an entry ran, and an end.
std::string LogStart(absl::Time now);
std::string LogPart(const CtestResult& result, size_t entries_in_tree);
std::string LogEnd(absl::Time now);

// LastTestsFailed.log, or LastTestsDisabled.log, which has the skipped too.
std::string NumberedNames(const std::vector<const CtestResult*>& results,
                          bool of_failed);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CTEST_LOGS_H_
