// WorkerWatch, continued: answering a process that wants tests.
#include <algorithm>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/core/worker_watch.h"

namespace gtest_parallel::internal {
namespace {

bool EndsItsSuite(const Catalog& catalog, TestId test) {
  const Suite& suite = catalog.SuiteOf(test);
  return std::none_of(catalog.tests.begin() + test + 1,
                      catalog.tests.begin() + suite.first + suite.size,
                      [](const Test& later) {
                        return later.selection == Selection::kSelected;
                      });
}

}  // namespace

bool WorkerWatch::TakeLocks() {
  std::set<std::string> locks;
  // An experiment's locks only keep its groups apart.
  if (!context_.plan.order && !context_.plan.policies.by_test.empty()) {
    for (const TestId test : slot().unit->tests) {
      const Policy& policy = context_.plan.policies.For(test);
      locks.insert(policy.locks.begin(), policy.locks.end());
    }
  }
  if (locks.empty() && !holds_locks_) return true;
  const bool taken = context_.pool.Lock(request_.process, locks);
  holds_locks_ = taken && !locks.empty();
  if (!std::exchange(waits_for_locks_, !taken) && !taken) {
    context_.reporter.Noticed(absl::StrCat(
        WorkerName(request_.worker),
        " waits for another run to free lock=", absl::StrJoin(locks, ",")));
  }
  return taken;
}

bool WorkerWatch::AnyFailureEndsRun(const Unit& unit) const {
  return context_.fail_fast && unit.lead_in.empty() &&
         !context_.exit_checks.have_begun() &&
         std::all_of(unit.tests.begin(), unit.tests.end(), [&](TestId test) {
           const Policy& policy = context_.plan.policies.For(test);
           return policy.reruns == 0 && !policy.xfail;
         });
}

void WorkerWatch::GiveUnit() {
  const Unit& unit = *slot().unit;
  slot().given = true;
  Occupant& self = occupant();
  self.wants_lease = false;
  self.had_lease = true;
  self.spent = !self.lasting || unit.own_process;
  if (self.iteration != unit.iteration) self.ran_ordinary_tests = false;
  self.iteration = iteration_ = unit.iteration;
  self.busy_since = context_.now.active;
  attempt_ = unit.attempt;
  fails_fast_ = !self.lasting && AnyFailureEndsRun(unit);
  lead_in_ = unit.lead_in;
  // Where only other runs want the lock, it costs no further set-up.
  leaves_suite_ =
      !unit.needs.locks.empty() ||
      (holds_locks_ && EndsItsSuite(context_.catalog, unit.tests.back()));
  const bool in_order =
      !context_.plan.order &&
      context_.plan.policies.For(unit.tests.front()).together && unit.whole;
  watchdog_.Restart(context_.now.active, context_.plan.setup_timeout);
  context_.pool.Give(request_.process,
                     {unit.tests, unit.iteration, unit.attempt, leaves_suite_,
                      fails_fast_, in_order});
}

void WorkerWatch::Dismiss() {
  occupant().wants_lease = false;
  occupant().leaving = dismissed_ = true;
  watchdog_.Restart(context_.now.active, context_.plan.setup_timeout);
  context_.pool.Dismiss(request_.process);
}

}  // namespace gtest_parallel::internal
