#ifndef GTEST_PARALLEL_SCHEDULE_SLOT_H_
#define GTEST_PARALLEL_SCHEDULE_SLOT_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/model/result.h"
#include "gtest_parallel/model/time.h"
#include "gtest_parallel/schedule/unit.h"

namespace gtest_parallel::internal {

// The process that fills a slot, as far as handing out work is concerned.
struct SlotProcess {
  ProcessId id = 0;
  uint64_t workers_ended_before = 0;  // In the whole run.
  BinaryId binary = 0;
  int64_t iteration = 0;
  Equipment equipment;
  bool lasting = true;
  bool runs_entry = false;
  bool has_environments = false;
  bool wants_lease = false;
  bool had_lease = false;
  bool ran_ordinary_tests = false;
  bool spent = false;            // It may have no further lease.
  bool leaving = false;          // Dismissed, or being stopped.
  std::optional<SuiteId> suite;  // The one that it has entered.
  bool in_suite_set_up = false;
  std::optional<TestId> test;  // In flight.
  Duration started{};          // On the active clock.
  Duration busy_since{};       // With its test or phase, on the active clock.
};

// One worker identity, such as gw3, through all its processes.
struct Slot {
  // Work is assigned first, and a process is then started or reused for it, so
  // no process starts idle.
  std::optional<Unit> unit;
  bool given = false;  // The process has `unit` as its lease.
  size_t started = 0;  // The first so many tests of `unit` have started.
  std::optional<SlotProcess> process;
  std::optional<BinaryId> last_binary;  // Of its latest unit.
  int hooks_running = 0;  // Worker-down hooks of earlier processes.
  bool has_crashed = false;
  bool retired = false;
  std::set<BinaryId> retired_from;

  size_t Unstarted() const { return unit ? unit->tests.size() - started : 0; }
  bool CanRun(BinaryId binary) const {
    return !retired && retired_from.count(binary) == 0;
  }
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SCHEDULE_SLOT_H_
