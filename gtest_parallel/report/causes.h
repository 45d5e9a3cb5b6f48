// Which failures are alike.

#ifndef GTEST_PARALLEL_REPORT_CAUSES_H_
#define GTEST_PARALLEL_REPORT_CAUSES_H_

#include <string>
#include <vector>

#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

// "Sizes/Queue.Fills/*" or "Queue/*.Fills", with the binary if there are
// several; empty for a test without parameters.
std::string FamilyOf(const Catalog& catalog, TestId id);

// The results in groups that went wrong in one way and at one place, in the
// order of their first members.
std::vector<std::vector<const TestResult*>> GroupByCause(
    const Catalog& catalog, const std::vector<const TestResult*>& results);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CAUSES_H_
