#include "gtest_parallel/worker/own_tests.h"

#include <optional>
#include <set>
#include <string>
#include <utility>

#include "gtest_parallel/model/families.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/model/hash.h"

namespace gtest_parallel::internal {
namespace {

std::optional<std::string> IfAny(const char* text) {
  return text == nullptr ? std::nullopt : std::optional<std::string>(text);
}

Assertion AssertionFor(const Part& part) {
  return {part.is_skip, part.file, part.line, part.message};
}

}  // namespace

Catalog OwnCatalog(const Bridge& bridge, bool with_tests) {
  Catalog catalog;
  Binary& binary = catalog.binaries.emplace_back();
  binary.abilities = bridge.runner.IsBatch() ? kLinkedBatch : kLinked;
  binary.googletest_minor = bridge.startup.MinorVersion();
  Hash names;
  Hash parameters;
  bridge.inventory.Visit(
      [&](const Inventory::Entry& suite) {
        names.Add("").Add(suite.name);
        if (with_tests) catalog.AddSuite(suite.name, IfAny(suite.parameter));
      },
      [&](const Inventory::Entry& entry) {
        names.Add(entry.name);
        if (entry.parameter != nullptr)
          parameters.Add(WithoutPointers(entry.parameter));
        if (!with_tests) return;
        Test& test = catalog.AddTest(entry.name, entry.file, entry.line);
        test.value_param = IfAny(entry.parameter);
        test.selection = entry.selection;
      });
  binary.collection_hash = names.value();
  binary.parameters_hash = parameters.value();
  return catalog;
}

void RunLeases(const Bridge& bridge, Host& host, int seed, bool shuffled) {
  ListenFor(&host);
  bridge.runner.Run(
      host,
      [&](const Lease& lease) {
        return ExactFilter(OwnCatalog(bridge), lease.tests);
      },
      seed, shuffled);
}

Results ResultsOf(const RunRecord& record) {
  Results results;
  results.passed = record.status == RunStatus::kPassed;
  const auto counts = [&](Verdict verdict) {
    return verdict == Verdict::kSkipped ||
           FailsRun(verdict, record.fail_on_flaky);
  };
  std::set<std::pair<TestId, bool>> shown;  // With whether it is a skip.
  for (const TestResult& kept : record.results) {
    if (kept.attempts.empty() || !counts(kept.verdict) ||
        kept.verdict != record.last_results[kept.test].verdict)
      continue;
    for (const Part& part : kept.attempts.back().parts) {
      results.assertions.emplace_back(Owner::kTest, kept.test,
                                      AssertionFor(part));
      shown.emplace(kept.test, part.is_skip);
    }
  }
  for (TestId test = 0; test < record.last_results.size(); ++test) {
    const std::optional<Verdict> verdict = record.last_results[test].verdict;
    results.ran.push_back(verdict.has_value());
    // As GoogleTest shows the tests that fail-fast leaves.
    const bool is_skip =
        verdict == Verdict::kSkipped || verdict == Verdict::kCancelled;
    if (!verdict || !counts(*verdict) || shown.count({test, is_skip}) > 0)
      continue;
    results.assertions.emplace_back(
        Owner::kTest, test,
        Assertion{is_skip, "", -1, std::string(Name(*verdict))});
  }
  for (const RunError& error : record.errors) {
    results.assertions.emplace_back(
        error.suite ? Owner::kSuite : Owner::kRun, error.suite.value_or(0),
        error.part ? AssertionFor(*error.part)
                   : Assertion{false, "", -1, error.message});
  }
  return results;
}

}  // namespace gtest_parallel::internal
