#ifndef GTEST_PARALLEL_REPORT_CONSOLE_H_
#define GTEST_PARALLEL_REPORT_CONSOLE_H_

#include <memory>

#include "gtest_parallel/model/reporter.h"
#include "gtest_parallel/model/settings.h"

namespace gtest_parallel::internal {

// The reporter that writes to stdout, summary included. `in_process` says that
// the tests write to the same stdout, and print their own failures.
std::unique_ptr<Reporter> MakeConsole(ConsoleKind kind,
                                      const GoogleTestFlags& flags,
                                      bool in_process);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CONSOLE_H_
