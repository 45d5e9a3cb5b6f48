#ifndef GTEST_PARALLEL_REPORT_PAGE_PAGE_H_
#define GTEST_PARALLEL_REPORT_PAGE_PAGE_H_

#include <ostream>

#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

// One page that needs no other file: the verdict, the failures, a timeline and
// a list of tests. "#search=TEXT" in its URL presets the list's search.
void WriteHtml(const RunRecord& record, std::ostream& out);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_PAGE_PAGE_H_
