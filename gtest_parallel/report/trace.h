#ifndef GTEST_PARALLEL_REPORT_TRACE_H_
#define GTEST_PARALLEL_REPORT_TRACE_H_

#include <ostream>

#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

// The run's timeline in Chrome's trace-event format, which Perfetto opens: a
// lane for each worker, with its processes and their phases and attempts.
void WriteTrace(const RunRecord& record, std::ostream& out);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_TRACE_H_
