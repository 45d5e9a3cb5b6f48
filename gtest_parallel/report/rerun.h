// The shell command that brings a failure back.

#ifndef GTEST_PARALLEL_REPORT_RERUN_H_
#define GTEST_PARALLEL_REPORT_RERUN_H_

#include <string>

#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

// It starts the test's own program where that fails by itself, since such a
// command is the one to put under a debugger. Where the failure needs more,
// such as a limit, a rule, a fixture or a property that judges the output, it
// goes through us. Empty if there is no program to start.
std::string RerunCommand(const RunRecord& record, const TestResult& result);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_RERUN_H_
