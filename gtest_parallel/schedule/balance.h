#ifndef GTEST_PARALLEL_SCHEDULE_BALANCE_H_
#define GTEST_PARALLEL_SCHEDULE_BALANCE_H_

#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/schedule/plan.h"

namespace gtest_parallel::internal {

// By TestId, each test's shard. Only the selected ones have weight. The tests
// of a `together` group share one, and so do entries that are in one order. A
// test that `times` does not know counts as an average one of its suite.
std::vector<int> BalanceShards(const Catalog& catalog, const Plan& plan,
                               const Hints& times, int shards);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SCHEDULE_BALANCE_H_
