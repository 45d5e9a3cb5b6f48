// Runs leases. A build has one of two ways to: runner_private_api.cc, or
// runner_public_api.cc for a GoogleTest whose private members have changed.

#ifndef GTEST_PARALLEL_BRIDGE_RUNNER_H_
#define GTEST_PARALLEL_BRIDGE_RUNNER_H_

#include "gtest_parallel/bridge/host.h"
#include "gtest_parallel/bridge/inventory.h"
#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

// kLasting or kBatch.
Driver OwnDriver();

// Sets the Environments up, runs what `host` leases, and tears them down. Once
// a process. Afterwards the listener goes on telling `host` of failures.
void RunLeases(Host& host, const Inventory& inventory, int seed, bool shuffled);

// In the coordinator, after the run: has UnitTest show its results, for main to
// read. An excused failure shows as a pass. False if it can show only whether
// the run passed.
bool ShowResults(const RunRecord& record, const Inventory& inventory);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_BRIDGE_RUNNER_H_
