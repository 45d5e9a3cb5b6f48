// Turns what GoogleTest tells its listeners into our events.

#ifndef GTEST_PARALLEL_BRIDGE_LISTENER_H_
#define GTEST_PARALLEL_BRIDGE_LISTENER_H_

#include <string>
#include <vector>

#include "gtest_parallel/bridge/host.h"
#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/result.h"

namespace testing {
class TestInfo;
class TestSuite;
}  // namespace testing

namespace gtest_parallel::internal {

// Call it before users can add listeners. Ours then hears of a test's start
// first and of its end last, after theirs have added their failures.
void InstallListener();

// From now on, failures and subtests are told to `host`; to nobody if it is
// null.
void ListenFor(Host* host);
// The host that is being told, or null.
Host* CurrentHost();

// Failures and skips outside any suite so far, as from a static initialiser.
std::vector<Part> PartsOutsideSuites();

// Adds one, as an assertion would.
void FailOutsideTests(const std::string& message);

// What a way of running leases does at the turns of GoogleTest's run.
class Steering {
 public:
  virtual ~Steering() = default;

  // The Environments are set up, and have neither skipped nor failed fatally.
  virtual void OnReady() {}
  virtual SuiteId OnSuiteStart(const testing::TestSuite& suite) = 0;
  virtual TestId OnTestStart(const testing::TestInfo& test) = 0;
  // Returns whether another test follows before the suite's tear-down.
  virtual bool OnTestEnd() = 0;
  // The Environments are about to be torn down.
  virtual void OnDone() {}
};

// Calls RUN_ALL_TESTS(), and tells the current host all that happens in it.
void RunSteered(Steering& steering);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_BRIDGE_LISTENER_H_
