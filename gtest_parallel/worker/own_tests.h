// This process's tests, once the bridge's inventory is taken.

#ifndef GTEST_PARALLEL_WORKER_OWN_TESTS_H_
#define GTEST_PARALLEL_WORKER_OWN_TESTS_H_

#include "gtest_parallel/model/record.h"
#include "gtest_parallel/worker/host.h"

namespace gtest_parallel::internal {

// One unnamed binary. Without `with_tests` only its hashes show them, which is
// far quicker. The selection is the one that GoogleTest has made.
Catalog OwnCatalog(const Bridge& bridge, bool with_tests = true);

// Runs what `host` leases. Afterwards it goes on being told of failures.
void RunLeases(const Bridge& bridge, Host& host, int seed, bool shuffled);

// What UnitTest is to show of a run. An excused failure shows as a pass.
Results ResultsOf(const RunRecord& record);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_WORKER_OWN_TESTS_H_
