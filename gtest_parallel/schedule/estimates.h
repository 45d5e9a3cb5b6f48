// How long things will take. A test has a fixed weight: its duration in the
// history, or a default. What this run measures turns weights into times.

#ifndef GTEST_PARALLEL_SCHEDULE_ESTIMATES_H_
#define GTEST_PARALLEL_SCHEDULE_ESTIMATES_H_

#include <algorithm>
#include <optional>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/policy.h"
#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

class Estimates {
 public:
  Estimates(const Catalog& catalog, const Hints& hints);

  // Takes in what has been appended to the catalog and the hints.
  void Grow();

  // Whether the history has a time for it.
  bool Knows(TestId test) const {
    return !hints_.durations.empty() && hints_.durations[test];
  }
  // Whether any of its tests has run.
  bool HasSeen(SuiteId suite) const {
    return suite_paces_[suite].weight > Duration();
  }

  // Always positive.
  Duration Weight(TestId test) const;
  Duration Time(TestId test) const;
  Duration Time(BinaryId binary, Duration weight) const;
  // At the pace of the slowest binary so far; kNever until several have run.
  Duration TimeAtWorst(Duration weight) const;

  // A suite's set-up and tear-down.
  Duration Overhead(SuiteId suite) const { return overheads_[suite]; }
  // A guess at it for the suites that have not run: the last that was measured.
  Duration LatestOverhead() const { return latest_overhead_; }
  // From a worker's start, hook included, to its first suite; absent until one
  // got there.
  std::optional<Duration> StartUp(BinaryId binary) const {
    return start_ups_[binary];
  }

  void NoteTest(TestId test, Duration elapsed);
  void NoteOverhead(SuiteId suite, Duration overhead) {
    overheads_[suite] = latest_overhead_ = overhead;
  }
  void NoteStartUp(BinaryId binary, Duration elapsed) {
    start_ups_[binary] = std::max(elapsed, catalog_.binaries[binary].load_time);
  }

 private:
  struct Pace {
    Duration weight{};
    Duration elapsed{};

    Duration Scale(Duration other_weight) const;
  };

  const Catalog& catalog_;
  const Hints& hints_;
  std::vector<Pace> suite_paces_;
  std::vector<Pace> binary_paces_;
  std::vector<Duration> overheads_;
  Duration latest_overhead_{};
  std::vector<std::optional<Duration>> start_ups_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SCHEDULE_ESTIMATES_H_
