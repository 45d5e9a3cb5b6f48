#ifndef GTEST_PARALLEL_DRIVERS_COMMAND_INNER_TESTS_H_
#define GTEST_PARALLEL_DRIVERS_COMMAND_INNER_TESTS_H_

#include <optional>

#include "gtest_parallel/drivers/command/judge.h"
#include "gtest_parallel/drivers/stock/printed_tests.h"
#include "gtest_parallel/model/events.h"

namespace gtest_parallel::internal {

// What the tests that were printed in a GoogleTest entry's process make of
// CTest's word on it. They never turn red into green. They turn green into red
// in three cases: a test has exited with 0 in its middle; or the entry is one
// test, and that has failed under a main that returns 0, or its set-up has
// failed, which CTest takes for a skip.

struct EntryEnd {
  ExitStatus status;
  // CTest's. Absent if the process has died, or was stopped.
  std::optional<Ruling> ruling;
  bool is_one_test = false;
  // Whether GoogleTest was still running, if it has left word of that.
  std::optional<bool> was_running;
};

// It takes the ruling away where the process has ended in a test.
EntryPrinted Interpret(const PrintedTests& printed, EntryEnd& end);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_COMMAND_INNER_TESTS_H_
