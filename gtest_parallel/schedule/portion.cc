#include "gtest_parallel/schedule/portion.h"

#include <algorithm>

#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/schedule/grouping.h"

namespace gtest_parallel::internal {
namespace {

// GoogleTest copies its filter for each test, so that is kept short.
constexpr size_t kMostNamesPerBatch = 4 * kMostTestsPerUnit;
// To deal out tests that seem too few for two processes costs up to one
// start-up.
constexpr Duration kCheapStartUp = std::chrono::milliseconds(50);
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

size_t TestsThatFitAFilter(const Backlog::Lane& lane, const Catalog& catalog) {
  size_t tests = 0;
  size_t names = 0;
  for (const Unit& unit : lane.units) {
    const size_t size = unit.tests.size();
    if (!catalog.binaries[unit.needs.binary].is_listed_whole ||
        size < kFewestTestsPerPattern ||
        size != catalog.SuiteOf(unit.tests.front()).size)
      names += size;
    tests += size;
    if (unit.whole || names >= kMostNamesPerBatch) break;
  }
  return tests;
}

// Whether it has a suite whose tests may take any time, and little speaks
// against running each suite in several processes.
bool IsWorthDealing(const Backlog::Lane& lane, const Catalog& catalog,
                    int workers, Duration start_up,
                    const Estimates& estimates) {
  size_t tests = 0;
  bool has_unknown = false;
  for (const Unit& unit : lane.units) {
    tests += unit.tests.size();
    if (unit.whole || unit.NeedsFreshProcess() ||
        unit.iteration != lane.units.front().iteration ||
        tests > kMostTestsPerUnit * static_cast<size_t>(workers))
      return false;
    const TestId test = unit.tests.front();
    has_unknown =
        has_unknown || (unit.tests.size() > 1 && !estimates.Knows(test) &&
                        !estimates.HasSeen(catalog.tests[test].suite));
  }
  const auto [first, end] = catalog.TestsOf(lane.units.front().needs.binary);
  Duration overheads{};
  int64_t seen = 0;
  for (SuiteId suite = catalog.tests[first].suite;
       suite <= catalog.tests[end - 1].suite; ++suite) {
    overheads += estimates.Overhead(suite);
    seen += estimates.HasSeen(suite) ? 1 : 0;
  }
  return has_unknown && seen > 0 &&
         overheads / seen * static_cast<int64_t>(lane.units.size()) <=
             std::max(start_up, kCheapStartUp);
}

Duration BatchWeight(BinaryId binary, Duration load_time,
                     const Backlog::Lane& lane, Duration all_weight,
                     int workers, const Estimates& estimates) {
  const Duration share = all_weight / (2 * workers);
  std::optional<Duration> start_up = estimates.StartUp(binary);
  if (!start_up && load_time > Duration() &&
      estimates.Knows(lane.units.front().tests.front()))
    start_up = load_time;
  // The first process has started already, and a second would cost far more.
  if (!start_up && lane.weight <= load_time &&
      (lane.weight <= all_weight / workers ||
       estimates.TimeAtWorst(lane.weight) <= load_time))
    return lane.weight;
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
                            Duration coming, const Catalog& catalog,
                            const Plan& plan, const Estimates& estimates) {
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
                      ? TestsThatFitAFilter(lane, catalog)
                      : TestsThatFitAnArgument(lane, catalog);
  if (plan.in_process) portion.tests = SIZE_MAX;
  portion.is_batch = true;
  if (!alone && needs.locks.empty()) {
    portion.divide_suites = true;
    portion.weight = BatchWeight(needs.binary, binary.load_time, lane,
                                 Later(backlog.ParallelWeight(), coming),
                                 plan.workers, estimates);
    const std::optional<Duration> start_up = estimates.StartUp(needs.binary);
    const bool is_last = coming == Duration() &&
                         lane.weight == backlog.ParallelWeight() &&
                         portion.weight >= lane.weight / plan.workers;
    if (is_last && start_up && binary.reads_flag_files && !needs.IsGuarded() &&
        (portion.weight < lane.weight || *start_up <= kCheapStartUp) &&
        IsWorthDealing(lane, catalog, plan.workers, *start_up, estimates))
      portion.hands = static_cast<size_t>(plan.workers);
  }
  return portion;
}

}  // namespace gtest_parallel::internal
