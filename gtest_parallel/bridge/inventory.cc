#include "gtest_parallel/bridge/inventory.h"

#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "gtest/gtest.h"
#include "gtest_parallel/bridge/flags.h"
#include "gtest_parallel/bridge/runner.h"
#include "gtest_parallel/model/hash.h"

namespace gtest_parallel::internal {
namespace {

// GoogleTest does not state its version, so we go by what came with each.
#if defined(GTEST_INTERNAL_HAS_PREMATURE_EXIT_FILE)
constexpr int kMinorVersion = 18;
#elif defined(GTEST_INTERNAL_HAS_COMPARE_LIB)
constexpr int kMinorVersion = 16;
#elif defined(GTEST_HAS_NOTIFICATION_)
constexpr int kMinorVersion =
    std::is_constructible_v<testing::TestSuite, std::string, const char*,
                            std::nullptr_t, std::nullptr_t>
        ? 15
        : 14;
#else
constexpr int kMinorVersion = 12;
#endif

std::optional<std::string> IfAny(const char* text) {
  return text == nullptr ? std::nullopt : std::optional<std::string>(text);
}

Selection SelectionOf(const testing::TestInfo& test) {
  if (test.should_run()) return Selection::kSelected;
  return test.is_reportable() ? Selection::kDisabled : Selection::kExcluded;
}

}  // namespace

Inventory TakeInventory() {
  const testing::UnitTest& unit = *testing::UnitTest::GetInstance();
  Inventory inventory;
  Hash names;
  Hash parameters;
  for (int s = 0; s < unit.total_test_suite_count(); ++s) {
    const testing::TestSuite* const suite = unit.GetTestSuite(s);
    inventory.suites.push_back(suite);
    names.Add("").Add(suite->name());
    for (int t = 0, count = suite->total_test_count(); t < count; ++t) {
      const testing::TestInfo* const test = suite->GetTestInfo(t);
      inventory.tests.push_back(test);
      inventory.suite_of.push_back(static_cast<SuiteId>(s));
      names.Add(test->name());
      if (test->value_param() != nullptr)
        parameters.Add(WithoutPointers(test->value_param()));
    }
  }
  inventory.collection_hash = names.value();
  inventory.parameters_hash = parameters.value();
  return inventory;
}

void Renumber(Inventory& inventory, const Matching& matching) {
  const Inventory old = inventory;
  std::vector<SuiteId> new_suite(old.suites.size());
  for (SuiteId suite = 0; suite < matching.suites.size(); ++suite) {
    inventory.suites[suite] = old.suites[matching.suites[suite]];
    new_suite[matching.suites[suite]] = suite;
  }
  for (TestId test = 0; test < matching.tests.size(); ++test) {
    inventory.tests[test] = old.tests[matching.tests[test]];
    inventory.suite_of[test] = new_suite[old.suite_of[matching.tests[test]]];
  }
}

bool LetGoogleTestSelect() {
  SilenceGoogleTest();
  const std::string output = GTEST_FLAG_GET(output);
  const int repeat = GTEST_FLAG_GET(repeat);
  GTEST_FLAG_SET(output, "");
  GTEST_FLAG_SET(repeat, 1);
  GTEST_FLAG_SET(list_tests, true);
  bool agrees = RUN_ALL_TESTS() == 0;
  GTEST_FLAG_SET(list_tests, false);
  if (agrees && testing::UnitTest::GetInstance()->test_to_run_count() == 0)
    agrees = RUN_ALL_TESTS() == 0;
  GTEST_FLAG_SET(output, output);
  GTEST_FLAG_SET(repeat, repeat);
  return agrees;
}

int OwnGoogleTestMinor() { return kMinorVersion; }

Catalog CatalogOf(const Inventory& inventory) {
  Catalog catalog;
  Binary& binary = catalog.binaries.emplace_back();
  binary.driver = OwnDriver();
  binary.googletest_minor = kMinorVersion;
  binary.collection_hash = inventory.collection_hash;
  binary.parameters_hash = inventory.parameters_hash;
  catalog.tests.reserve(inventory.tests.size());
  for (TestId id = 0; id < inventory.tests.size(); ++id) {
    if (inventory.suite_of[id] == catalog.suites.size()) {
      const testing::TestSuite& suite =
          *inventory.suites[inventory.suite_of[id]];
      catalog.AddSuite(suite.name(), IfAny(suite.type_param()));
    }
    const testing::TestInfo& info = *inventory.tests[id];
    Test& test = catalog.AddTest(info.name(), info.file(), info.line());
    test.value_param = IfAny(info.value_param());
    test.selection = SelectionOf(info);
  }
  return catalog;
}

}  // namespace gtest_parallel::internal
