#include "gtest_parallel/report/files/catalog_builder.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/report/group_by.h"

namespace gtest_parallel::internal {

std::string NamedTest::Identity() const {
  return absl::StrCat(position, " ", binary.size(), " ", binary, suite, ".",
                      test.name, test.entry ? " in " + test.entry->name : "");
}

NamedTest NameTest(const RunRecord& record, TestId id) {
  const Catalog& catalog = record.catalog;
  const Suite& suite = catalog.SuiteOf(id);
  const int64_t position = record.positions.empty()
                               ? id - catalog.TestsOf(suite.binary).first
                               : record.positions[id];
  return {catalog.binaries[suite.binary].name,   suite.name, suite.type_param,
          catalog.files[catalog.tests[id].file], position,   catalog.tests[id]};
}

void CatalogBuilder::AddBinary(Binary binary) {
  const auto id = static_cast<BinaryId>(binaries_.size());
  if (binary_ids_.emplace(binary.name, id).second) {
    binaries_.push_back(std::move(binary));
  } else if (binary.start_up) {
    std::optional<Duration>& least =
        binaries_[binary_ids_[binary.name]].start_up;
    least = std::min(least.value_or(kNever), *binary.start_up);
  }
}

TestId CatalogBuilder::AddTest(NamedTest test) {
  tests_.push_back(std::move(test));
  return static_cast<TestId>(tests_.size() - 1);
}

void CatalogBuilder::Finish(RunRecord& record) {
  std::map<std::string, std::vector<TestId>> by_binary;
  for (TestId index = 0; index < tests_.size(); ++index) {
    const std::string& name = tests_[index].binary;
    by_binary[name].push_back(index);
    if (binary_ids_.count(name) > 0) continue;
    Binary binary;
    binary.name = binary.path = name;
    AddBinary(std::move(binary));
  }
  Catalog& catalog = record.catalog;
  std::vector<TestId> final_ids(tests_.size());
  for (Binary& binary : binaries_) {
    std::vector<TestId>& tests = by_binary[binary.name];
    catalog.binaries.push_back(std::move(binary));
    std::stable_sort(tests.begin(), tests.end(), [&](TestId a, TestId b) {
      return tests_[a].position < tests_[b].position;
    });
    for (const std::vector<TestId>& members : GroupBy(tests, [&](TestId index) {
           return std::pair(absl::string_view(tests_[index].suite),
                            tests_[index].test.IsWholeEntry());
         })) {
      const NamedTest& first = tests_[members.front()];
      suite_ids_[{first.binary, first.suite}] =
          static_cast<SuiteId>(catalog.suites.size());
      catalog.AddSuite(first.suite, first.type_param);
      for (const TestId index : members) {
        NamedTest& named = tests_[index];
        final_ids[index] = static_cast<TestId>(catalog.tests.size());
        record.positions.push_back(named.position);
        Test& test = catalog.AddTest(std::move(named.test.name), named.file,
                                     named.test.line);
        test.selection = named.test.selection;
        test.way = named.test.way;
        test.entry = std::move(named.test.entry);
        test.value_param = std::move(named.test.value_param);
      }
    }
  }
  for (TestResult& result : record.results) {
    result.test = final_ids[result.test];
    for (const Attempt& attempt : result.attempts) {
      record.processes[attempt.process].binary =
          catalog.SuiteOf(result.test).binary;
    }
  }
  std::sort(record.results.begin(), record.results.end(),
            [](const TestResult& a, const TestResult& b) {
              return std::tie(a.iteration, a.test) <
                     std::tie(b.iteration, b.test);
            });
  record.last_results.resize(catalog.tests.size());
  for (const TestResult& result : record.results) {
    LastResult& last = record.last_results[result.test];
    if (!last.verdict || !FailsRun(*last.verdict, record.fail_on_flaky))
      last.verdict = result.verdict;
    if (!result.attempts.empty()) last.elapsed = result.attempts.back().elapsed;
  }
  record.suite_overheads.resize(catalog.suites.size());
}

std::optional<SuiteId> CatalogBuilder::FindSuite(
    const std::string& binary, const std::string& suite) const {
  const auto found = suite_ids_.find({binary, suite});
  if (found == suite_ids_.end()) return std::nullopt;
  return found->second;
}

}  // namespace gtest_parallel::internal
