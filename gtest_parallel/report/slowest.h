#ifndef GTEST_PARALLEL_REPORT_SLOWEST_H_
#define GTEST_PARALLEL_REPORT_SLOWEST_H_

#include <optional>
#include <utility>
#include <vector>

#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

// At most `count` each, the slowest first. A suite's time is that of its tests
// and of one set-up.
std::vector<std::pair<Duration, TestId>> SlowestTests(const RunRecord& record,
                                                      size_t count);
std::vector<std::pair<Duration, SuiteId>> SlowestSuites(const RunRecord& record,
                                                        size_t count);

// The test that keeps a run of over 10 s from being shortened by more workers.
std::optional<TestId> BoundingTest(const RunRecord& record);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_SLOWEST_H_
