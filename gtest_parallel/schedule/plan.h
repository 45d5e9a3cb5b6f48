#ifndef GTEST_PARALLEL_SCHEDULE_PLAN_H_
#define GTEST_PARALLEL_SCHEDULE_PLAN_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/policy.h"
#include "gtest_parallel/model/settings.h"
#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

// What is worked out before a run. A flag that needs no working out is read
// from the RunRecord's settings.
struct Plan {
  Policies policies;
  Hints hints;
  // By BinaryId. Empty if all have the usual one, which puts them in no order.
  std::vector<BinaryPolicy> binaries;
  int workers = 1;
  // Without them, no policy uses any.
  std::optional<std::vector<Resource>> resources;
  // These tests in this order, in place of the selected ones in stock order.
  std::optional<std::vector<TestId>> order;
  // For a diagnosis: tests that wait until then, on the active clock; and
  // entries that are to run only some of their tests.
  std::map<TestId, Duration> not_before;
  std::map<TestId, std::string> entry_filters;
  // If set, it is asked which tests need not run, when their turn has come.
  std::function<std::set<TestId>(const std::vector<TestId>&)> left_out_of;
  // Then the first results count for more than the run's length.
  bool quickest_first = false;
  // If set, it is asked of an entry that has failed: whether to be observed has
  // cost it a set-uid program's privileges. Its next run has them.
  std::function<bool(const Entry&)> lacked_privileges;
  bool fail_fast = false;
  // These binaries, and in them what failed last time, start before all else.
  std::set<BinaryId> failed_last_time;
  KeepTemp keep_temp = KeepTemp::kNone;
  bool process_per_iteration = false;
  bool forks_entries = false;  // Where that is like a fresh start, and pays.
  // One process, which cannot be replaced or stopped.
  bool in_process = false;
  bool keep_passed = true;  // Whether the record needs plain passes.
  Duration setup_timeout = kNever;
  Duration run_timeout = kNever;
  int64_t max_restarts = INT64_MAX;

  bool HasOrder() const { return !binaries.empty(); }
  const BinaryPolicy& For(BinaryId binary) const {
    static const auto& usual = *new BinaryPolicy;
    return HasOrder() ? binaries[binary] : usual;
  }
};

// A moment, on both of the run's clocks.
struct Instant {
  Duration wall{};    // For reports.
  Duration active{};  // For limits: it stands still while the run is stalled.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SCHEDULE_PLAN_H_
