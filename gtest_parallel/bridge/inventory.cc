#include <vector>

#include "gtest/gtest.h"
#include "gtest_parallel/bridge/shared.h"

namespace gtest_parallel::internal {
namespace {

Selection SelectionOf(const testing::TestInfo& test) {
  if (test.should_run()) return Selection::kSelected;
  return test.is_reportable() ? Selection::kDisabled : Selection::kExcluded;
}

class RegisteredTests final : public Inventory, public Registry {
 public:
  void Take() override {
    const testing::UnitTest& unit = *testing::UnitTest::GetInstance();
    for (int s = 0; s < unit.total_test_suite_count(); ++s) {
      const testing::TestSuite& suite =
          *suites.emplace_back(unit.GetTestSuite(s));
      for (int t = 0, count = suite.total_test_count(); t < count; ++t)
        tests.push_back(suite.GetTestInfo(t));
      suite_of.resize(tests.size(), static_cast<SuiteId>(s));
    }
  }

  void Visit(const Visitor& suite, const Visitor& test) const override {
    for (TestId id = 0; id < tests.size(); ++id) {
      const testing::TestInfo& info = *tests[id];
      if (id == 0 || suite_of[id] != suite_of[id - 1])
        suite({info.test_suite_name(),
               suites[suite_of[id]]->type_param(),
               "",
               0,
               {}});
      test({info.name(), info.value_param(), info.file(), info.line(),
            SelectionOf(info)});
    }
  }

  void Renumber(const std::vector<SuiteId>& old_suites,
                const std::vector<TestId>& old_tests) override {
    const Registry old = static_cast<Registry&>(*this);
    std::vector<SuiteId> new_suite(suites.size());
    for (SuiteId suite = 0; suite < old_suites.size(); ++suite) {
      suites[suite] = old.suites[old_suites[suite]];
      new_suite[old_suites[suite]] = suite;
    }
    for (TestId test = 0; test < old_tests.size(); ++test) {
      tests[test] = old.tests[old_tests[test]];
      suite_of[test] = new_suite[old.suite_of[old_tests[test]]];
    }
  }
};

RegisteredTests& Registered() {
  static auto& tests = *new RegisteredTests;
  return tests;
}

}  // namespace

Inventory& OwnInventory() { return Registered(); }
const Registry& OwnRegistry() { return Registered(); }

}  // namespace gtest_parallel::internal
