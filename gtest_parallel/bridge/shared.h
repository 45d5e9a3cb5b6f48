// What the bridge's files share.

#ifndef GTEST_PARALLEL_BRIDGE_SHARED_H_
#define GTEST_PARALLEL_BRIDGE_SHARED_H_

#include <vector>

#include "gtest/gtest.h"
#include "gtest_parallel/bridge/interface.h"

namespace gtest_parallel::internal {

Startup& OwnStartup();
Inventory& OwnInventory();
Listener& OwnListener();
Runner& OwnRunner();

// GoogleTest's own objects, by our ids. Tests are known by pointer, because
// GoogleTest reorders its lists.
struct Registry {
  std::vector<const testing::TestSuite*> suites;
  std::vector<const testing::TestInfo*> tests;
  std::vector<SuiteId> suite_of;  // By TestId.
};
const Registry& OwnRegistry();

// What a way of running leases does at the turns of GoogleTest's run.
class Steering {
 public:
  virtual ~Steering() = default;
  // Before any listener that main has added hears of the run.
  virtual void OnProgramStart() {}
  // The Environments are set up, and have neither skipped nor failed fatally.
  virtual void OnReady() {}
  virtual SuiteId OnSuiteStart(const testing::TestSuite& suite) = 0;
  virtual TestId OnTestStart(const testing::TestInfo& test) = 0;
  // Returns whether another test follows before the suite's tear-down.
  virtual bool OnTestEnd() = 0;
  // The Environments are about to be torn down.
  virtual void OnDone() {}
};

// Calls RUN_ALL_TESTS(), without what the coordinator does for the whole run,
// and tells the observer all that happens. `shuffled` and `fail_fast` are for a
// batch, which GoogleTest orders and cuts short itself.
void RunSteered(Steering& steering, int seed, bool shuffled, bool fail_fast);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_BRIDGE_SHARED_H_
