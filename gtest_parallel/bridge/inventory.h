// The tests that this process has registered.

#ifndef GTEST_PARALLEL_BRIDGE_INVENTORY_H_
#define GTEST_PARALLEL_BRIDGE_INVENTORY_H_

#include <cstdint>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/matching.h"

namespace testing {
class TestInfo;
class TestSuite;
}  // namespace testing

namespace gtest_parallel::internal {

// GoogleTest's own objects, by our ids. Tests are known by pointer from here
// on, because GoogleTest reorders its lists.
struct Inventory {
  std::vector<const testing::TestSuite*> suites;
  std::vector<const testing::TestInfo*> tests;
  std::vector<SuiteId> suite_of;  // By TestId.
  uint64_t collection_hash = 0;
  uint64_t parameters_hash = 0;
};

// All tests, selected or not, in listing order.
Inventory TakeInventory();

// Gives a worker's tests the ids that the coordinator has for them.
void Renumber(Inventory& inventory, const Matching& matching);

// Has GoogleTest apply its filter and sharding, by way of a listing on stdout.
// False if it objects to a run of what it selected: newer versions can be told
// to, where that is nothing.
bool LetGoogleTestSelect();

// 12 for the GoogleTest 1.12 that this program is built with. A version that
// changed nothing that we depend on counts as the one before.
int OwnGoogleTestMinor();

// A catalog of one unnamed binary, with the selection that GoogleTest has made.
Catalog CatalogOf(const Inventory& inventory);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_BRIDGE_INVENTORY_H_
