// The order in which stock GoogleTest runs tests. A seed gives the same order
// here as there, so a seed from either reproduces a run of the other.

#ifndef GTEST_PARALLEL_MODEL_ORDER_H_
#define GTEST_PARALLEL_MODEL_ORDER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gtest_parallel/model/catalog.h"

namespace gtest_parallel::internal {

// All of a binary's tests, selected or not; shuffled if there is a seed.
std::vector<TestId> StockOrder(const Catalog& catalog, BinaryId binary,
                               std::optional<int> seed);

// Flags with which their binary runs `tests` in one process, in this order or
// else with the last after all the others.
std::vector<std::string> FlagsToRunInOrder(const Catalog& catalog,
                                           const std::vector<TestId>& tests);

// The seed of an iteration (from 0) of a shuffled run that starts with `seed`.
int SeedOfIteration(int seed, int64_t iteration);

// The seed that --gtest_random_seed=`raw` stands for, from 1 to 99999.
int NormalisedSeed(uint32_t raw);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_ORDER_H_
