// What each worker did and when, as both pictures of a run draw it.

#ifndef GTEST_PARALLEL_REPORT_TIMELINE_H_
#define GTEST_PARALLEL_REPORT_TIMELINE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

struct Slice {
  enum class Kind : uint8_t { kProcess, kPhase, kAttempt };

  Kind kind = Kind::kProcess;
  int worker = 0;  // In a merged run, the process's lane.
  ProcessId process = 0;
  // In whole microseconds, so that no reader's rounding makes slices overlap.
  int64_t start = 0;
  int64_t end = 0;
  // By kind, into RunRecord::processes, spans or results.
  size_t index = 0;
  size_t attempt = 0;  // Into the result's attempts.
};

// Ordered by worker and start, with a slice before those that it holds. Two of
// a worker's slices are apart or nested: where the record has one begin before
// another has ended, the earlier is cut short. But an attempt stays whole, and
// inside its own process.
std::vector<Slice> Timeline(const RunRecord& record);

// "SetUpTestSuite of Db".
std::string SpanName(const Catalog& catalog, const PhaseSpan& span);

// "gw0", for a Slice::worker.
std::string LaneName(const RunRecord& record, int lane);

int64_t Microseconds(Duration duration);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_TIMELINE_H_
