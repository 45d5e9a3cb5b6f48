#include "gtest_parallel/report/files/catalog_builder.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "absl/strings/str_cat.h"

namespace gtest_parallel::internal {

std::string NamedTest::Identity() const {
  return absl::StrCat(position, " ", binary.size(), " ", binary, suite, ".",
                      test.name);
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

std::vector<std::vector<std::vector<TestId>>> CatalogBuilder::Arrange() {
  for (const NamedTest& test : tests_) {
    if (binary_ids_.count(test.binary) > 0) continue;
    Binary binary;
    binary.name = binary.path = test.binary;
    AddBinary(std::move(binary));
  }
  std::vector<TestId> order(tests_.size());
  std::iota(order.begin(), order.end(), TestId{0});
  std::sort(order.begin(), order.end(), [this](TestId a, TestId b) {
    return std::tie(tests_[a].position, a) < std::tie(tests_[b].position, b);
  });
  std::vector<std::vector<std::vector<TestId>>> suites(binaries_.size());
  std::vector<std::map<std::string, size_t>> places(binaries_.size());
  for (const TestId index : order) {
    const BinaryId binary = binary_ids_[tests_[index].binary];
    const auto [place, is_new] =
        places[binary].try_emplace(tests_[index].suite, suites[binary].size());
    if (is_new) suites[binary].emplace_back();
    suites[binary][place->second].push_back(index);
  }
  return suites;
}

std::vector<int64_t> CatalogBuilder::Finish(RunRecord& record) {
  Catalog& catalog = record.catalog;
  std::vector<TestId> final_ids(tests_.size());
  std::vector<int64_t> positions;
  for (const std::vector<std::vector<TestId>>& suites : Arrange()) {
    catalog.binaries.push_back(std::move(binaries_[catalog.binaries.size()]));
    for (const std::vector<TestId>& members : suites) {
      const NamedTest& first = tests_[members.front()];
      suite_ids_[{first.binary, first.suite}] =
          static_cast<SuiteId>(catalog.suites.size());
      catalog.AddSuite(first.suite, first.type_param);
      for (const TestId index : members) {
        NamedTest& named = tests_[index];
        final_ids[index] = static_cast<TestId>(catalog.tests.size());
        positions.push_back(named.position);
        Test& test = catalog.AddTest(std::move(named.test.name), named.file,
                                     named.test.line);
        test.selection = named.test.selection;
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
  return positions;
}

std::optional<SuiteId> CatalogBuilder::FindSuite(
    const std::string& binary, const std::string& suite) const {
  const auto found = suite_ids_.find({binary, suite});
  if (found == suite_ids_.end()) return std::nullopt;
  return found->second;
}

}  // namespace gtest_parallel::internal
