#include "gtest_parallel/drivers/stock/shared_families.h"

#include <map>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/phase.h"

namespace gtest_parallel::internal {

std::vector<TestFamily> SharedFamilies(const Catalog& catalog,
                                       const Lease& lease) {
  std::map<SuiteId, std::set<TestId>> leased;
  for (const TestId test : lease.tests) {
    if (catalog.tests[test].value_param)
      leased[catalog.tests[test].suite].insert(test);
  }
  std::vector<TestFamily> shared;
  for (const auto& [suite, tests] : leased) {
    for (const TestFamily& family : NumberedFamilies(catalog, suite)) {
      std::set<bool> is_here;
      for (TestId test = family.first; test < family.end; ++test) {
        if (catalog.tests[test].selection == Selection::kSelected)
          is_here.insert(tests.count(test) > 0);
      }
      if (is_here.size() > 1) shared.push_back(family);
    }
  }
  return shared;
}

std::optional<Misbehaved> CheckValues(const Catalog& catalog,
                                      const std::vector<TestFamily>& families,
                                      const BatchReport& report) {
  for (const TestFamily& family : families) {
    std::set<std::string> listed;
    for (TestId test = family.first; test < family.end; ++test)
      listed.insert(ParameterOf(catalog, test));
    for (TestId test = family.first; test < family.end; ++test) {
      const auto ran = report.tests.find(catalog.FullName(test));
      if (ran == report.tests.end()) continue;
      const std::string value = WithoutPointers(ran->second.value_param);
      if (value == ParameterOf(catalog, test) || listed.count(value) == 0)
        continue;
      return Misbehaved{
          PhaseName(Phase::kCollection),
          absl::StrCat(ran->first,
                       " ran with another test's value (ValuesIn over an "
                       "unordered container?), so a value may have gone "
                       "untested; sort the values, or add --parallel_rule='",
                       PatternOf(catalog, family), " together'")};
    }
  }
  return std::nullopt;
}

}  // namespace gtest_parallel::internal
