#ifndef GTEST_PARALLEL_SCHEDULE_UNIT_H_
#define GTEST_PARALLEL_SCHEDULE_UNIT_H_

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/equipment.h"
#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

enum class Purpose : uint8_t {
  kVerdicts,
  kExitChecks,  // The tests have theirs. See supervise/exit_checks.h.
};

// The one way to have tests run, for the first time or again. All are of one
// binary.
struct Request {
  std::vector<TestId> tests;
  int64_t iteration = 0;
  uint32_t attempt = 1;  // A later one gets a fresh process.
  Purpose purpose = Purpose::kVerdicts;
  // If set, they go to the head of the queue at that time, and else to its end.
  std::optional<Duration> due = std::nullopt;
  bool prioritise = false;  // By the history.
};

// What a unit needs before it can be handed out.
struct Needs {
  BinaryId binary = 0;
  bool serial = false;
  std::vector<std::string> locks;
  int cpus = 1;
  std::optional<int> host;  // Only this worker will do.
  Equipment equipment = {};

  // Whether it takes more than a free worker.
  bool IsGuarded() const { return !locks.empty() || cpus > 1 || host; }
  auto Tie() const {
    return std::tie(binary, serial, locks, cpus, host, equipment);
  }
  bool operator<(const Needs& other) const { return Tie() < other.Tie(); }
  bool operator==(const Needs& other) const { return Tie() == other.Tie(); }
};

// Tests that wait, or are leased, together.
struct Unit {
  Needs needs;
  int64_t iteration = 0;
  uint32_t attempt = 1;
  bool whole = false;        // It may not be divided among processes.
  bool own_process = false;  // No other test may run in its process.
  bool death_tests = false;  // It starts with a death-test suite.
  std::vector<TestId> tests;
  Duration weight{};
  // Those of `tests` that have run already, and earn no verdict here: a
  // `together` group always runs from its start. Sorted.
  std::vector<TestId> lead_in;
  bool has_locks = false;  // Even where `needs` has no use for them.
  Purpose purpose = Purpose::kVerdicts;
  bool runs_entry = false;  // Its one test is Way::kAsEntry.
  bool is_mixed = false;  // Any stretch of `tests` is from all over its suite.

  bool NeedsFreshProcess() const {
    return own_process || attempt > 1 || !lead_in.empty();
  }
  bool LeadsIn(TestId test) const {
    return std::binary_search(lead_in.begin(), lead_in.end(), test);
  }
  bool EarnsVerdict(TestId test) const {
    return purpose == Purpose::kVerdicts && !LeadsIn(test);
  }
  std::vector<TestId> OwnTests() const {
    std::vector<TestId> own;
    std::copy_if(tests.begin(), tests.end(), std::back_inserter(own),
                 [this](TestId test) { return !LeadsIn(test); });
    return own;
  }
  // The same kind of unit, without tests.
  Unit EmptyCopy() const {
    return {needs, iteration, attempt, whole,     own_process, death_tests,
            {},    {},        lead_in, has_locks, purpose,     runs_entry};
  }
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SCHEDULE_UNIT_H_
