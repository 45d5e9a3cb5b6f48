// The settings that hold for a test once flags and rules are combined.

#ifndef GTEST_PARALLEL_MODEL_POLICY_H_
#define GTEST_PARALLEL_MODEL_POLICY_H_

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/equipment.h"
#include "gtest_parallel/model/rule.h"
#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

// `locks` stays sorted, with each name once.
inline void InsertLock(const std::string& name,
                       std::vector<std::string>& locks) {
  const auto place = std::lower_bound(locks.begin(), locks.end(), name);
  if (place == locks.end() || *place != name) locks.insert(place, name);
}

struct Policy {
  Duration timeout = kNever;  // With --parallel_timeout_scale applied.
  // Completes "timed out after …": "10s, from db_test.cc:12;
  // --parallel_timeout=60s is overridden".
  std::string timeout_explained;
  int reruns = 0;
  std::string
      rerun_on;  // If set, an RE2 that a failure must match to be rerun.
  bool serial = false;
  std::vector<std::string> locks;  // As InsertLock keeps them.
  int cpus = 1;
  Equipment equipment;
  std::string refusal;  // Why it fails without running, if it does.
  // Tests of one binary with the same value share a process, in order.
  std::optional<uint32_t> together;
  Isolation isolation = Isolation::kWorker;
  bool xfail = false;
  std::string xfail_source;
  // The rule that sets the test aside, if one does.
  std::string skip_source;
  std::string quarantine_source;

  bool IsSkipped() const { return !skip_source.empty(); }
  bool IsRunnable() const { return !IsSkipped() && refusal.empty(); }
  bool IsQuarantined() const { return !quarantine_source.empty(); }
};

// What holds for a binary of a build tree as a whole.
struct BinaryPolicy {
  std::vector<BinaryId> after;  // It starts when these have ended.
  // These run whenever it does, and a set-up that fails keeps it from running.
  std::vector<BinaryId> set_ups;
  std::vector<BinaryId> clean_ups;
  std::string resource_file;  // If one of the set-ups writes the run's.
  bool is_awaited = false;
  double cost = 0;                // The highest starts first.
  Duration entry_limit = kNever;  // Of each entry, with the scale applied.
  std::optional<Duration> grace;  // Between a timeout's signal and the kill.
  // Where entries run one at a time: each one's place in the whole run's order.
  // Those that share processes have one place.
  std::map<const Entry*, uint32_t> turns;
  // As under CTest, crashes have no cap, a lock covers a whole process, and the
  // status 77 is a failure.
  bool is_of_entries = false;

  bool IsFirst() const { return after.empty() && turns.empty(); }
  bool IsInAnOrder() const { return is_awaited || !after.empty(); }
};

// Tests that match the same rules share one Policy.
struct Policies {
  std::vector<Policy> distinct = {Policy()};
  std::vector<uint32_t> by_test;  // Empty if distinct[0] holds for all.

  const Policy& For(TestId test) const {
    return distinct[by_test.empty() ? 0 : by_test[test]];
  }
};

// What earlier runs say about this one's tests. It changes how they are
// ordered and shared out, never how they are judged. Each vector is empty where
// nothing is known.
struct Hints {
  std::vector<std::optional<Duration>> durations;  // By TestId.
  std::vector<bool> failed;                        // By TestId.

  std::vector<std::optional<Duration>> suite_overheads;  // By SuiteId.
  std::vector<std::optional<Duration>> start_ups = {};   // By BinaryId.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_POLICY_H_
