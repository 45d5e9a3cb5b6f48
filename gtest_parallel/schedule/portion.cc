#include "gtest_parallel/schedule/portion.h"

#include <algorithm>

#include "gtest_parallel/schedule/grouping.h"

namespace gtest_parallel::internal {
namespace {

constexpr size_t kMostTestsPerBatch = 4 * kMostTestsPerUnit;
// Linux takes 128 KiB in one argument.
constexpr size_t kMostFilterBytes = 100000;
// A batch's tests last this many start-ups, unless that is more than one
// worker's part of what is left.
constexpr int kStartUpsPerBatch = 16;

size_t TestsThatFitAnArgument(const Backlog::Lane& lane,
                              const Catalog& catalog) {
  size_t tests = 0;
  size_t bytes = 0;
  for (const Unit& unit : lane.units) {
    for (const TestId test : unit.tests) {
      bytes += catalog.SuiteOf(test).name.size() +
               catalog.tests[test].name.size() + 2;
      if (bytes > kMostFilterBytes) return tests;
      ++tests;
    }
  }
  return tests;
}

Duration BatchWeight(BinaryId binary, const Backlog::Lane& lane,
                     Duration all_weight, int workers,
                     const Estimates& estimates) {
  const Duration share = all_weight / (2 * workers);
  const std::optional<Duration> start_up = estimates.StartUp(binary);
  if (!start_up) return share;
  const double lane_seconds = ToSeconds(estimates.Time(binary, lane.weight)) +
                              ToSeconds(estimates.LatestOverhead()) *
                                  static_cast<double>(lane.units.size());
  // The weight of the tests that could run in the time of one start-up.
  const Duration start_up_weight =
      FromSeconds(ToSeconds(lane.weight) *
                  std::min(1.0, ToSeconds(*start_up) / lane_seconds));
  const Duration weight = std::max(
      share,
      std::min(lane.weight / workers, kStartUpsPerBatch * start_up_weight));
  // It leaves behind no scrap that would be mostly start-up.
  const bool takes_all = start_up_weight >= lane.weight ||
                         lane.weight - weight <= start_up_weight / 2;
  return takes_all ? lane.weight : weight;
}

}  // namespace

Backlog::Portion PortionFor(const Needs& needs, const Backlog& backlog,
                            const Catalog& catalog, const Plan& plan,
                            const Estimates& estimates) {
  const Binary& binary = catalog.binaries[needs.binary];
  const Backlog::Lane& lane = backlog.lanes().at(needs);
  const bool alone = plan.workers == 1 || needs.serial;
  Backlog::Portion portion;
  if (!binary.abilities.is_batch) {
    // One at a time where what comes next depends on how this one ends.
    const bool singly = plan.fail_fast || needs.serial ||
                        (needs.cpus > 1 && needs.locks.empty());
    portion.tests = singly ? 1 : kMostTestsPerUnit;
    if (!alone) portion.weight = backlog.ParallelWeight() / (4 * plan.workers);
    return portion;
  }
  portion.tests = binary.reads_flag_files
                      ? kMostTestsPerBatch
                      : TestsThatFitAnArgument(lane, catalog);
  if (plan.in_process) portion.tests = SIZE_MAX;
  portion.is_batch = true;
  if (!alone && needs.locks.empty()) {
    portion.divide_suites = true;
    portion.weight = BatchWeight(needs.binary, lane, backlog.ParallelWeight(),
                                 plan.workers, estimates);
  }
  return portion;
}

}  // namespace gtest_parallel::internal
