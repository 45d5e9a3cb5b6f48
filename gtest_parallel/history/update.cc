#include "gtest_parallel/history/update.h"

#include <algorithm>
#include <chrono>
#include <optional>

namespace gtest_parallel::internal {
namespace {

// A test that is quicker than this, and did not fail, is not listed.
constexpr Duration kNotable = std::chrono::milliseconds(1);
// A test that loses its CPU for a moment is late by about this much.
constexpr Duration kNoise = std::chrono::milliseconds(5);
constexpr Duration kNoiseInStartUp = std::chrono::milliseconds(250);
constexpr Duration kNoiseInMean = std::chrono::microseconds(100);

bool TellsAnything(const LastResult& last) {
  return last.verdict.has_value() &&
         (last.verdict != Verdict::kCancelled || last.was_blocked ||
          last.elapsed.has_value());
}

TestHistory UpdatedTest(TestHistory test, const LastResult& last,
                        bool fail_on_flaky) {
  const Verdict verdict = last.verdict.value_or(Verdict::kLost);
  test.failed = FailsRun(verdict, fail_on_flaky);
  // A cancelled test would have taken longer than it got.
  if (last.elapsed.has_value() &&
      (verdict != Verdict::kCancelled || last.elapsed > test.elapsed)) {
    test.elapsed = last.elapsed;
  }
  return test;
}

// What failed outside tests comes back only if they run again: those of its
// suite, or else all of its binary. The rest of the errors lose their tests.
bool FailedAround(const RunRecord& record, SuiteId suite) {
  const Catalog& catalog = record.catalog;
  const std::string& binary =
      catalog.binaries[catalog.suites[suite].binary].name;
  return std::any_of(
      record.errors.begin(), record.errors.end(), [&](const RunError& error) {
        return error.binary == binary && error.suite.value_or(suite) == suite &&
               error.phase != "restart budget";
      });
}

// `after` starts with the listed tests that are to be kept even if `id` lacks
// them.
void UpdateSuite(const SuiteHistory& before, const RunRecord& record,
                 SuiteId id, SuiteHistory& after) {
  const Suite& suite = record.catalog.suites[id];
  const bool failed_around = FailedAround(record, id);
  Duration quick_total{};
  int64_t quick_count = 0;
  for (TestId test = suite.first; test < suite.first + suite.size; ++test) {
    const std::string& name = KeyOf(record.catalog.tests[test]);
    const TestHistory* listed = FindEntry(before.tests, name);
    TestHistory entry = listed == nullptr ? TestHistory() : *listed;
    const LastResult& last = record.last_results[test];
    if (TellsAnything(last))
      entry = UpdatedTest(entry, last, record.fail_on_flaky);
    if (failed_around && last.verdict) entry.failed = true;
    if (const Entry* const own = record.catalog.tests[test].entry.get();
        own && last.verdict)
      entry.entry = entry.failed ? PrintableLine(own->name) : "";
    if (entry.failed || entry.elapsed >= kNotable) {
      after.tests[PrintableLine(name)] = entry;
      continue;
    }
    if (listed != nullptr) after.tests.erase(PrintableLine(name));
    if (entry.elapsed.has_value()) {
      quick_total += *entry.elapsed;
      ++quick_count;
    }
  }
  after.quick_mean =
      quick_count > 0 ? quick_total / quick_count : before.quick_mean;
  const bool measured = id < record.suite_overheads.size() &&
                        record.suite_overheads[id].has_value();
  after.overhead = measured ? record.suite_overheads[id] : before.overhead;
}

bool Differ(std::optional<Duration> a, std::optional<Duration> b,
            Duration noise) {
  const Duration first = a.value_or(Duration::zero());
  const Duration second = b.value_or(Duration::zero());
  return std::chrono::abs(first - second) >
         std::max(noise, std::max(first, second) / 4);
}

// Whether a test that `one` lists is otherwise in `other`.
bool AnyTestDiffers(const SuiteHistory& one, const SuiteHistory& other) {
  const TestHistory unlisted;
  return std::any_of(one.tests.begin(), one.tests.end(), [&](const auto& pair) {
    const auto found = other.tests.find(pair.first);
    const TestHistory& twin =
        found == other.tests.end() ? unlisted : found->second;
    return pair.second.failed != twin.failed ||
           pair.second.entry != twin.entry ||
           Differ(pair.second.elapsed, twin.elapsed, kNoise);
  });
}

}  // namespace

bool LearnedAbout(const RunRecord& record, BinaryId binary) {
  const auto [first, end] = record.catalog.TestsOf(binary);
  return end <= record.last_results.size() &&
         std::any_of(record.last_results.begin() + first,
                     record.last_results.begin() + end, TellsAnything);
}

BinaryHistory Updated(const BinaryHistory& before, const RunRecord& record,
                      BinaryId binary) {
  const Catalog& catalog = record.catalog;
  // A stock binary lists only what passes the filter, so a test that is not in
  // the catalog may still exist.
  const bool partial =
      record.is_partial || catalog.binaries[binary].abilities.is_stock;
  BinaryHistory after = partial ? before : BinaryHistory();
  const SuiteHistory unknown;
  for (auto [id, end] = catalog.SuitesOf(binary); id < end; ++id) {
    const std::string name = PrintableLine(catalog.suites[id].name);
    const auto known = before.find(name);
    SuiteHistory& suite = after[name];
    UpdateSuite(known == before.end() ? unknown : known->second, record, id,
                suite);
    if (suite.tests.empty() && !suite.quick_mean && !suite.overhead)
      after.erase(name);
  }
  if (const std::optional<Duration> start_up =
          catalog.binaries[binary].start_up) {
    after[kStartUpKey].overhead = start_up;
  } else if (const auto known = before.find(kStartUpKey);
             known != before.end()) {
    after.insert(*known);
  }
  return after;
}

std::set<std::string> EntriesThatRanWhole(const RunRecord& record) {
  std::set<std::string> names;
  std::set<std::string> cut_short;
  if (record.filter != "*" || record.shard.total > 1) return names;
  for (TestId test = 0; test < record.last_results.size(); ++test) {
    const Entry* const entry = record.catalog.tests[test].entry.get();
    const LastResult& last = record.last_results[test];
    if (entry == nullptr || !last.verdict) continue;
    (TellsAnything(last) ? names : cut_short)
        .insert(PrintableLine(entry->name));
  }
  for (const std::string& name : cut_short) names.erase(name);
  return names;
}

void ForgetFailures(const std::set<std::string>& entries,
                    BinaryHistories& binaries) {
  for (auto& [name, binary] : binaries) {
    for (auto& [suite_name, suite] : binary) {
      for (auto& [test_name, test] : suite.tests) {
        if (entries.count(test.entry) > 0) test = {test.elapsed};
      }
    }
  }
}

bool DiffersMaterially(const BinaryHistory& before, const BinaryHistory& after,
                       uint64_t tests_run) {
  const Duration noise_in_mean =
      std::max(kNoiseInMean,
               kNoise / static_cast<int64_t>(std::max<uint64_t>(tests_run, 1)));
  return !std::equal(
      before.begin(), before.end(), after.begin(), after.end(),
      [&](const auto& old_suite, const auto& new_suite) {
        const SuiteHistory& a = old_suite.second;
        const SuiteHistory& b = new_suite.second;
        return old_suite.first == new_suite.first &&
               !Differ(
                   a.overhead, b.overhead,
                   old_suite.first == kStartUpKey ? kNoiseInStartUp : kNoise) &&
               !Differ(a.quick_mean, b.quick_mean, noise_in_mean) &&
               !AnyTestDiffers(a, b) && !AnyTestDiffers(b, a);
      });
}

}  // namespace gtest_parallel::internal
