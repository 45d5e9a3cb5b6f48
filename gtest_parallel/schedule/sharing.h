// Whether an idle worker should take over the tail of a busy one's lease. It
// does if the later of the two then finishes sooner, counting the start-up and
// the suite set-ups that the move would repeat.

#ifndef GTEST_PARALLEL_SCHEDULE_SHARING_H_
#define GTEST_PARALLEL_SCHEDULE_SHARING_H_

#include <cstddef>
#include <optional>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/time.h"
#include "gtest_parallel/schedule/estimates.h"
#include "gtest_parallel/schedule/slot.h"

namespace gtest_parallel::internal {

struct Helper {
  Duration start_up{};           // Before it could begin.
  std::optional<SuiteId> suite;  // The one that it has set up already.
  bool has_process = false;
};

// How many tests of its unit `busy` should keep; all, if sharing gains nothing.
size_t TestsToKeep(const Slot& busy, const Helper& helper,
                   const Catalog& catalog, const Estimates& estimates,
                   Duration now);

// Whether the slot's unit has waited so long for a process that another had
// better be started for it.
bool IsStalledAtStart(const Slot& busy, const Estimates& estimates,
                      Duration now);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SCHEDULE_SHARING_H_
