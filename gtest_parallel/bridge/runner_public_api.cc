// Runs one lease a process, as a filter, through GoogleTest's public API alone.
#include <cstdint>
#include <optional>
#include <unordered_map>

#include "gtest/gtest.h"
#include "gtest_parallel/bridge/shared.h"

namespace gtest_parallel::internal {
namespace {

class BatchSteering final : public Steering {
 public:
  BatchSteering(const Registry& registry, const Lease& lease) {
    for (const TestId test : lease.tests) {
      const SuiteId suite = registry.suite_of[test];
      tests_[registry.tests[test]] = test;
      suites_[registry.suites[suite]] = suite;
    }
  }

  SuiteId OnSuiteStart(const testing::TestSuite& suite) override {
    left_in_suite_ = suite.test_to_run_count();
    return IdOf(suites_, &suite);
  }
  TestId OnTestStart(const testing::TestInfo& test) override {
    return IdOf(tests_, &test);
  }
  bool OnTestEnd() override { return --left_in_suite_ > 0; }

 private:
  using Ids = std::unordered_map<const void*, uint32_t>;

  // What is not in the lease gets an id that the coordinator will refuse.
  static uint32_t IdOf(const Ids& ids, const void* object) {
    const auto found = ids.find(object);
    return found == ids.end() ? UINT32_MAX : found->second;
  }

  Ids suites_;
  Ids tests_;
  int left_in_suite_ = 0;
};

class BatchRunner final : public Runner {
 public:
  bool IsBatch() const override { return true; }

  void Run(Leases& leases, const FilterMaker& filter_for, int seed,
           bool shuffled) override {
    const std::optional<Lease> lease = leases.NextLease();
    if (!lease) return;
    OwnStartup().SetFilter(filter_for(*lease));
    BatchSteering steering(OwnRegistry(), *lease);
    RunSteered(steering, seed, shuffled && !lease->in_order, lease->fail_fast);
  }

  bool Show(const Results& results) override {
    GTEST_FLAG_SET(throw_on_failure, false);
    GTEST_FLAG_SET(break_on_failure, false);
    if (!results.passed) OwnListener().Fail("the run failed");
    return false;
  }
};

}  // namespace

Runner& OwnRunner() {
  static BatchRunner runner;
  return runner;
}

}  // namespace gtest_parallel::internal
