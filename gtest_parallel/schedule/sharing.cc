#include "gtest_parallel/schedule/sharing.h"

#include <algorithm>
#include <chrono>

namespace gtest_parallel::internal {
namespace {

// About what it costs to move a lease.
constexpr Duration kLeastGain = std::chrono::microseconds(200);
constexpr Duration kLeastStall = std::chrono::seconds(1);

// How much longer the process's present test or phase will take. Past any
// estimate, the best guess is: as long again as it has taken.
Duration Wait(const Slot& slot, const Estimates& estimates, Duration now) {
  if (!slot.process) return {};
  const Duration elapsed = now - slot.process->busy_since;
  const Duration expected =
      slot.process->test ? estimates.Time(*slot.process->test) : Duration();
  return elapsed < expected ? expected - elapsed : elapsed;
}

}  // namespace

size_t TestsToKeep(const Slot& busy, const Helper& helper,
                   const Catalog& catalog, const Estimates& estimates,
                   Duration now) {
  const std::vector<TestId>& tests = busy.unit->tests;
  const auto suite_at = [&](size_t index) {
    return catalog.tests[tests[index]].suite;
  };
  const auto has_entered = [&](SuiteId suite) {
    return busy.given && busy.process->suite == suite;
  };
  const auto is_being_set_up = [&](SuiteId suite) {
    return has_entered(suite) && busy.process->in_suite_set_up;
  };
  // The set-up that the busy worker is spared if it stops before this test.
  const auto entry_cost = [&](size_t index) {
    const bool enters = index == busy.started
                            ? !has_entered(suite_at(index))
                            : suite_at(index - 1) != suite_at(index);
    return enters ? estimates.Overhead(suite_at(index)) : Duration();
  };
  // While no worker has started, all start alike, and any split is a gain;
  // unless the first has stood by.
  const bool at_outset = !helper.has_process && helper.start_up == Duration() &&
                         !estimates.StartUp(busy.unit->needs.binary);
  const Duration wait = at_outset ? Duration() : Wait(busy, estimates, now);

  Duration busy_end = wait;
  for (size_t index = busy.started; index < tests.size(); ++index)
    busy_end += entry_cost(index) + estimates.Time(tests[index]);
  Duration helper_end = helper.start_up;
  Duration best_end = busy_end - (at_outset ? Duration() : kLeastGain);
  size_t keep = tests.size();
  for (size_t index = tests.size();
       index-- > busy.started && helper_end < busy_end;) {
    const SuiteId suite = suite_at(index);
    if ((index + 1 == tests.size() || suite_at(index + 1) != suite) &&
        helper.suite != suite) {
      helper_end += std::max(estimates.Overhead(suite),
                             is_being_set_up(suite) ? 2 * wait : Duration());
    }
    helper_end += estimates.Time(tests[index]);
    busy_end -= entry_cost(index) + estimates.Time(tests[index]);
    if (std::max(helper_end, busy_end) < best_end) {
      best_end = std::max(helper_end, busy_end);
      keep = index;
    }
  }
  if (keep < tests.size() || !busy.process) return keep;
  // Estimates can be wrong by any factor, so a test never waits long behind
  // another, or behind a phase that it would not have to repeat, for want of a
  // gain that shows in them.
  if (wait <= kLeastGain + 2 * (helper.start_up +
                                estimates.Overhead(suite_at(keep - 1))))
    return keep;
  keep = busy.started + busy.Unstarted() / 2;
  while (keep < tests.size() && is_being_set_up(suite_at(keep))) ++keep;
  return keep;
}

bool IsStalledAtStart(const Slot& busy, const Estimates& estimates,
                      Duration now) {
  const std::optional<Duration> start_up =
      estimates.StartUp(busy.unit->needs.binary);
  return !busy.given && busy.process && !busy.process->has_environments &&
         start_up &&
         now - busy.process->busy_since > kLeastStall + 2 * *start_up;
}

}  // namespace gtest_parallel::internal
