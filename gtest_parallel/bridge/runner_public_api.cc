// Runs one lease a process, as a filter, through GoogleTest's public API alone.
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "gtest_parallel/bridge/flags.h"
#include "gtest_parallel/bridge/listener.h"
#include "gtest_parallel/bridge/runner.h"
#include "gtest_parallel/model/exact_filter.h"

namespace gtest_parallel::internal {
namespace {

std::string NameOf(const testing::TestInfo* test) {
  return absl::StrCat(test->test_suite_name(), ".", test->name());
}

class BatchSteering final : public Steering {
 public:
  BatchSteering(const Inventory& inventory, const Lease& lease) {
    for (const TestId test : lease.tests) {
      const SuiteId suite = inventory.suite_of[test];
      tests_[inventory.tests[test]] = test;
      suites_[inventory.suites[suite]] = suite;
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

}  // namespace

Driver OwnDriver() { return Driver::kBatch; }

void RunLeases(Host& host, const Inventory& inventory, int seed,
               bool shuffled) {
  const std::optional<Lease> lease = host.NextLease();
  if (!lease) return;
  std::vector<std::string> wanted;
  for (const TestId test : lease->tests)
    wanted.push_back(NameOf(inventory.tests[test]));
  SetFilter(ExactFilter(wanted, [&] {
    std::vector<std::string> names;
    names.reserve(inventory.tests.size());
    for (const testing::TestInfo* test : inventory.tests)
      names.push_back(NameOf(test));
    return names;
  }));
  LeaveRunToCoordinator(seed, shuffled && !lease->in_order, lease->fail_fast);
  ListenFor(&host);
  BatchSteering steering(inventory, *lease);
  RunSteered(steering);
}

bool ShowResults(const RunRecord& record, const Inventory& /*inventory*/) {
  GTEST_FLAG_SET(throw_on_failure, false);
  GTEST_FLAG_SET(break_on_failure, false);
  if (record.status != RunStatus::kPassed) FailOutsideTests("the run failed");
  return false;
}

}  // namespace gtest_parallel::internal
