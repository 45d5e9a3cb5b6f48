// Files that other programs read. `record` must have kept its plain passes.

#ifndef GTEST_PARALLEL_REPORT_FILES_FOREIGN_FORMATS_H_
#define GTEST_PARALLEL_REPORT_FILES_FOREIGN_FORMATS_H_

#include <ostream>

#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

// GoogleTest's reports. For a run that the stock main can finish, each is the
// stock file apart from its times and what docs/reports.md lists.
void WriteGtestXml(const RunRecord& record, std::ostream& out);
void WriteGtestJson(const RunRecord& record, std::ostream& out);

// What CTest's --output-junit writes: a case for each entry.
void WriteCtestJunit(const RunRecord& record, std::ostream& out);

// The run's timeline in Chrome's trace-event format, which Perfetto opens: a
// lane for each worker, with its processes and their phases and attempts.
void WriteTrace(const RunRecord& record, std::ostream& out);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_FILES_FOREIGN_FORMATS_H_
