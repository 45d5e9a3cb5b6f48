#include "gtest_parallel/schedule/estimates.h"

#include <algorithm>
#include <chrono>

namespace gtest_parallel::internal {
namespace {

constexpr Duration kUnknown = std::chrono::milliseconds(1);
constexpr Duration kLeast = std::chrono::microseconds(1);
// A stock binary counts whole milliseconds, so its 0 may be most of one.
constexpr Duration kLeastOfStock = std::chrono::microseconds(500);
// Keeps the sum over a million tests from overflowing, whatever a history says.
constexpr Duration kMost = std::chrono::hours(1);

}  // namespace

Estimates::Estimates(const Catalog& catalog, const Hints& hints)
    : catalog_(catalog), hints_(hints) {
  Grow();
}

void Estimates::Grow() {
  const size_t known = overheads_.size();
  suite_paces_.resize(catalog_.suites.size());
  binary_paces_.resize(catalog_.binaries.size());
  overheads_.resize(catalog_.suites.size());
  start_ups_.resize(catalog_.binaries.size());
  for (size_t suite = known;
       suite < std::min(overheads_.size(), hints_.suite_overheads.size());
       ++suite) {
    overheads_[suite] =
        std::min(hints_.suite_overheads[suite].value_or(Duration()), kMost);
  }
}

Duration Estimates::Weight(TestId test) const {
  if (hints_.durations.empty()) return kUnknown;
  const bool is_rough = catalog_.BinaryOf(test).abilities.is_stock;
  return std::clamp(hints_.durations[test].value_or(kUnknown),
                    is_rough ? kLeastOfStock : kLeast, kMost);
}

Duration Estimates::Pace::Scale(Duration other_weight) const {
  if (weight == Duration()) return other_weight;
  return std::max(
      kLeast, FromSeconds(std::min(ToSeconds(other_weight) *
                                       ToSeconds(elapsed) / ToSeconds(weight),
                                   1e6)));
}

Duration Estimates::Time(TestId test) const {
  // The history knows this test; the pace only knows its neighbours.
  if (Knows(test)) return Weight(test);
  const SuiteId suite = catalog_.tests[test].suite;
  const Pace& pace = suite_paces_[suite];
  return (pace.weight > Duration()
              ? pace
              : binary_paces_[catalog_.suites[suite].binary])
      .Scale(kUnknown);
}

Duration Estimates::Time(BinaryId binary, Duration weight) const {
  return binary_paces_[binary].Scale(weight);
}

Duration Estimates::TimeAtWorst(Duration weight) const {
  constexpr int kSeveral = 8;
  int binaries = 0;
  Duration worst{};
  for (const Pace& pace : binary_paces_) {
    if (pace.weight == Duration()) continue;
    ++binaries;
    worst = std::max(worst, pace.Scale(weight));
  }
  return binaries < kSeveral ? kNever : worst;
}

void Estimates::NoteTest(TestId test, Duration elapsed) {
  const SuiteId suite = catalog_.tests[test].suite;
  for (Pace* pace :
       {&suite_paces_[suite], &binary_paces_[catalog_.suites[suite].binary]}) {
    pace->weight = Later(pace->weight, Weight(test));
    pace->elapsed = Later(pace->elapsed, elapsed);
  }
}

}  // namespace gtest_parallel::internal
