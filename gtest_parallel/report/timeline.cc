#include "gtest_parallel/report/timeline.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <numeric>
#include <tuple>

namespace gtest_parallel::internal {
namespace {

// The first slices are the processes, by ProcessId, each stretched to hold all
// that happened in it.
std::vector<Slice> AllSlices(const RunRecord& record) {
  std::vector<Slice> slices;
  for (const ProcessRecord& process : record.processes) {
    const auto id = static_cast<ProcessId>(slices.size());
    slices.push_back(
        {Slice::Kind::kProcess, process.lane.value_or(process.worker), id,
         Microseconds(process.start),
         Microseconds(std::max(process.start, process.end)), id, 0});
  }
  const auto add = [&](Slice::Kind kind, ProcessId id, Duration start,
                       Duration end, size_t index, size_t attempt) {
    Slice& process = slices[id];
    const Slice slice = {kind,
                         process.worker,
                         id,
                         Microseconds(start),
                         Microseconds(std::max(start, end)),
                         index,
                         attempt};
    process.start = std::min(process.start, slice.start);
    process.end = std::max(process.end, slice.end);
    slices.push_back(slice);
  };
  for (size_t i = 0; i < record.spans.size(); ++i) {
    const PhaseSpan& span = record.spans[i];
    add(Slice::Kind::kPhase, span.process, span.start, span.end, i, 0);
  }
  for (size_t i = 0; i < record.results.size(); ++i) {
    const std::vector<Attempt>& attempts = record.results[i].attempts;
    for (size_t j = 0; j < attempts.size(); ++j) {
      add(Slice::Kind::kAttempt, attempts[j].process, attempts[j].start,
          attempts[j].start + attempts[j].elapsed, i, j);
    }
  }
  return slices;
}

// A stock binary's tests that were heard of together are laid end to end, which
// can reach past the start of the worker's next process. That one gives way.
void MakeWayForAttempts(const RunRecord& record, std::vector<Slice>& slices) {
  const size_t processes = record.processes.size();
  std::vector<int64_t> done(processes, -1);
  for (const Slice& slice : slices) {
    if (slice.kind != Slice::Kind::kAttempt) continue;
    int64_t& end = done[slice.process];
    end = std::max(end, slice.end);
  }
  std::vector<size_t> order(processes);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    return slices[a].start < slices[b].start;
  });
  std::vector<int64_t> earliest(processes);
  std::map<int, int64_t> free_from;  // By worker.
  for (const size_t id : order) {
    int64_t& free = free_from[slices[id].worker];
    earliest[id] = free;
    if (done[id] >= 0) free = std::max(free, done[id]) + 1;
  }
  for (Slice& slice : slices) {
    slice.start = std::max(slice.start, earliest[slice.process]);
    slice.end = std::max(slice.end, slice.start);
  }
}

}  // namespace

std::vector<Slice> Timeline(const RunRecord& record) {
  std::vector<Slice> slices = AllSlices(record);
  MakeWayForAttempts(record, slices);
  std::stable_sort(slices.begin(), slices.end(),
                   [](const Slice& a, const Slice& b) {
                     return std::tie(a.worker, a.start, b.end) <
                            std::tie(b.worker, b.start, a.end);
                   });
  std::vector<Slice*> open;
  for (Slice& slice : slices) {
    if (!open.empty() && open.back()->worker != slice.worker) open.clear();
    while (!open.empty() && open.back()->end < slice.end) {
      open.back()->end = std::min(open.back()->end, slice.start);
      open.pop_back();
    }
    open.push_back(&slice);
  }
  return slices;
}

std::string SpanName(const Catalog& catalog, const PhaseSpan& span) {
  return span.suite ? PhaseName(span.phase, catalog.suites[*span.suite].name)
                    : PhaseName(span.phase);
}

std::string LaneName(const RunRecord& record, int lane) {
  return record.lanes.empty() ? WorkerName(lane)
                              : record.lanes[static_cast<size_t>(lane)];
}

int64_t Microseconds(Duration duration) {
  return duration / std::chrono::microseconds(1);
}

}  // namespace gtest_parallel::internal
