#include "gtest_parallel/report/slowest.h"

#include <algorithm>
#include <functional>
#include <map>

namespace gtest_parallel::internal {
namespace {

// In a shorter run, nobody minds which test was the slowest.
constexpr Duration kShortestBoundedRun = std::chrono::seconds(10);

using Times = std::vector<std::pair<Duration, uint32_t>>;

Times TimesOfTests(const RunRecord& record) {
  Times times;
  for (TestId test = 0; test < record.last_results.size(); ++test) {
    if (const std::optional<Duration> elapsed =
            record.last_results[test].elapsed)
      times.emplace_back(*elapsed, test);
  }
  return times;
}

Times Longest(Times times, size_t count) {
  const auto end =
      times.begin() + static_cast<ptrdiff_t>(std::min(count, times.size()));
  std::partial_sort(times.begin(), end, times.end(), std::greater<>());
  return {times.begin(), end};
}

}  // namespace

Times SlowestTests(const RunRecord& record, size_t count) {
  return Longest(TimesOfTests(record), count);
}

Times SlowestSuites(const RunRecord& record, size_t count) {
  std::map<SuiteId, Duration> sums;
  for (const auto& [elapsed, test] : TimesOfTests(record)) {
    if (record.catalog.IsWholeEntry(test)) continue;
    Duration& sum = sums[record.catalog.tests[test].suite];
    sum = Later(sum, elapsed);
  }
  Times times;
  for (const auto& [suite, sum] : sums)
    times.emplace_back(
        Later(sum, record.suite_overheads[suite].value_or(Duration())), suite);
  return Longest(std::move(times), count);
}

std::optional<TestId> BoundingTest(const RunRecord& record) {
  if (record.elapsed <= kShortestBoundedRun || record.workers < 2 ||
      record.counts.selected < 2)
    return std::nullopt;
  const Times times = TimesOfTests(record);
  if (times.empty()) return std::nullopt;
  const auto [longest, test] = *std::max_element(times.begin(), times.end());
  // Without it, the others could end a quarter sooner.
  Duration others{};
  for (const auto& [elapsed, other] : times) {
    if (other == test) continue;
    if (elapsed > longest / 4 * 3) return std::nullopt;
    others = Later(others, elapsed);
  }
  const bool bounds = longest >= record.elapsed / 2 &&
                      others / record.workers <= longest / 4 * 3;
  return bounds ? std::optional(test) : std::nullopt;
}

}  // namespace gtest_parallel::internal
