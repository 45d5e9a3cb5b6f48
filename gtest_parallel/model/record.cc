#include "gtest_parallel/model/record.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace gtest_parallel::internal {
namespace {

// Moves each item to its new place.
template <typename T>
void Rearrange(std::vector<T>& items, const std::vector<uint32_t>& places) {
  std::vector<T> moved(items.size());
  for (size_t old = 0; old < items.size(); ++old)
    moved[places[old]] = std::move(items[old]);
  items = std::move(moved);
}

void Renumber(RunRecord& record) {
  Catalog& catalog = record.catalog;
  std::multimap<BinaryId, SuiteId> order;
  for (SuiteId id = 0; id < catalog.suites.size(); ++id)
    order.emplace_hint(order.end(), catalog.suites[id].binary, id);
  std::vector<SuiteId> suites(catalog.suites.size());
  std::vector<TestId> tests(catalog.tests.size());
  SuiteId next_suite = 0;
  TestId next_test = 0;
  for (const auto& [binary, id] : order) {
    Suite& suite = catalog.suites[id];
    suites[id] = next_suite++;
    const TestId first = std::exchange(suite.first, next_test);
    for (TestId test = first; test < first + suite.size; ++test) {
      tests[test] = next_test++;
      catalog.tests[test].suite = suites[id];
    }
  }
  if (std::is_sorted(suites.begin(), suites.end())) return;

  Rearrange(catalog.suites, suites);
  Rearrange(record.suite_overheads, suites);
  Rearrange(catalog.tests, tests);
  Rearrange(record.last_results, tests);
  for (TestResult& result : record.results) result.test = tests[result.test];
  for (EntryTime& time : record.entry_times) time.entry = tests[time.entry];
  for (RunError& error : record.errors) {
    if (error.suite) error.suite = suites[*error.suite];
  }
  for (PhaseSpan& span : record.spans) {
    if (span.suite) span.suite = suites[*span.suite];
  }
  for (auto& [id, properties] : std::exchange(record.suite_properties, {}))
    record.suite_properties[suites[id]] = std::move(properties);
}

}  // namespace

RunError FailureInCollection(const std::string& binary, std::string message) {
  RunError error;
  error.kind = RunError::Kind::kFailure;
  error.binary = binary;
  error.phase = PhaseName(Phase::kCollection);
  error.message = std::move(message);
  return error;
}

RunStatus Judge(const RunRecord& record) {
  if (!record.interrupted_by.empty()) return RunStatus::kInterrupted;
  const Counts& counts = record.counts;
  const bool worker_error = std::any_of(
      record.errors.begin(), record.errors.end(), [](const RunError& error) {
        return error.kind == RunError::Kind::kWorkerError;
      });
  if (worker_error || counts[Verdict::kLost] > 0 ||
      counts.Settled() != counts.selected) {
    return RunStatus::kBroken;
  }
  const bool test_failed = std::any_of(
      kAllVerdicts.begin(), kAllVerdicts.end(), [&](Verdict verdict) {
        return counts[verdict] > 0 && FailsRun(verdict, record.fail_on_flaky);
      });
  return test_failed || !record.errors.empty() ? RunStatus::kFailed
                                               : RunStatus::kPassed;
}

void SortByBinary(RunRecord& record) {
  Catalog& catalog = record.catalog;
  if (!std::exchange(catalog.listed_suites, {}).empty()) Renumber(record);
  std::sort(record.results.begin(), record.results.end(),
            [](const TestResult& a, const TestResult& b) {
              return std::tie(a.iteration, a.test) <
                     std::tie(b.iteration, b.test);
            });
}

}  // namespace gtest_parallel::internal
