#include "gtest_parallel/schedule/balance.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "gtest_parallel/model/together.h"
#include "gtest_parallel/schedule/packing.h"

namespace gtest_parallel::internal {
namespace {

// What it costs to run any test, and what one is taken for if none is known.
constexpr int64_t kLeastMicroseconds = 5;
constexpr int64_t kUnknownMicroseconds = 1000;
// Keeps sums from overflowing, whatever the file says.
constexpr Duration kLongestWeighed = std::chrono::hours(24);

std::optional<int64_t> TimeAt(const std::vector<std::optional<Duration>>& times,
                              size_t index) {
  if (index >= times.size() || !times[index]) return std::nullopt;
  return std::clamp(*times[index], Duration(), kLongestWeighed) /
         std::chrono::microseconds(1);
}

std::vector<int64_t> WeightsOfTests(const Catalog& catalog, const Plan& plan,
                                    const Hints& times) {
  const auto mean = [&](TestId first, size_t size, int64_t fallback) {
    int64_t sum = 0;
    int64_t count = 0;
    for (size_t test = first; test < first + size; ++test) {
      const std::optional<int64_t> time = TimeAt(times.durations, test);
      sum += time.value_or(0);
      count += time ? 1 : 0;
    }
    return count == 0 ? fallback : sum / count;
  };
  const int64_t usual = mean(0, catalog.tests.size(), kUnknownMicroseconds);
  std::vector<int64_t> weights;
  for (const Suite& suite : catalog.suites) {
    const int64_t usual_here = mean(suite.first, suite.size, usual);
    for (TestId test = suite.first; test < suite.first + suite.size; ++test) {
      weights.push_back(
          kLeastMicroseconds +
          (plan.policies.For(test).IsSkipped()
               ? 0
               : TimeAt(times.durations, test).value_or(usual_here)));
    }
  }
  return weights;
}

// Sets of tests that share a shard. Each is known by its first test.
class Bonds {
 public:
  Bonds(const Catalog& catalog, const Plan& plan)
      : firsts_(catalog.tests.size()) {
    std::iota(firsts_.begin(), firsts_.end(), TestId{0});
    const TogetherGroups groups(catalog, plan.policies);
    for (const std::vector<TestId>& group : groups.all()) {
      for (const TestId test : group) Join(test, group.front());
    }
    for (BinaryId binary = 0; binary < plan.binaries.size(); ++binary) {
      const BinaryPolicy& policy = plan.binaries[binary];
      const auto [first, end] = catalog.TestsOf(binary);
      for (const auto* others :
           {&policy.after, &policy.set_ups, &policy.clean_ups}) {
        for (const BinaryId other : *others)
          Join(first, catalog.TestsOf(other).first);
      }
      if (!policy.IsInAnOrder() && policy.set_ups.empty() &&
          policy.clean_ups.empty())
        continue;
      for (TestId test = first; test < end; ++test) Join(test, first);
    }
  }

  TestId FirstOf(TestId test) {
    while (firsts_[test] != test) test = firsts_[test] = firsts_[firsts_[test]];
    return test;
  }

 private:
  void Join(TestId a, TestId b) {
    a = FirstOf(a);
    b = FirstOf(b);
    firsts_[std::max(a, b)] = std::min(a, b);
  }

  std::vector<TestId> firsts_;
};

// A piece that spans several suites gets a suite of its own, which costs what
// they all do; and likewise for binaries.
uint32_t SuiteFor(const std::set<SuiteId>& spanned, Workload& workload) {
  Workload::Suite joint;
  std::set<uint32_t> binaries;
  for (const SuiteId suite : spanned) {
    joint.overhead += workload.suites[suite].overhead;
    binaries.insert(joint.binary = workload.suites[suite].binary);
  }
  if (binaries.size() > 1) {
    int64_t start_ups = 0;
    for (const uint32_t binary : binaries)
      start_ups += workload.start_ups[binary];
    joint.binary = static_cast<uint32_t>(workload.start_ups.size());
    workload.start_ups.push_back(start_ups);
  }
  workload.suites.push_back(joint);
  return static_cast<uint32_t>(workload.suites.size() - 1);
}

}  // namespace

std::vector<int> BalanceShards(const Catalog& catalog, const Plan& plan,
                               const Hints& times, int shards) {
  Workload workload;
  for (BinaryId binary = 0; binary < catalog.binaries.size(); ++binary)
    workload.start_ups.push_back(TimeAt(times.start_ups, binary).value_or(0));
  for (SuiteId suite = 0; suite < catalog.suites.size(); ++suite) {
    workload.suites.push_back(
        {catalog.suites[suite].binary,
         TimeAt(times.suite_overheads, suite).value_or(0)});
  }

  const std::vector<int64_t> weights = WeightsOfTests(catalog, plan, times);
  Bonds bonds(catalog, plan);
  std::vector<std::optional<size_t>> piece_of(
      catalog.tests.size());                           // By first.
  std::map<size_t, std::set<SuiteId>> further_suites;  // By piece.
  for (TestId test = 0; test < catalog.tests.size(); ++test) {
    if (catalog.tests[test].selection != Selection::kSelected) continue;
    const SuiteId suite = catalog.tests[test].suite;
    std::optional<size_t>& piece = piece_of[bonds.FirstOf(test)];
    if (!piece) {
      piece = workload.pieces.size();
      workload.pieces.push_back({suite, 0});
    }
    workload.pieces[*piece].weight += weights[test];
    if (workload.pieces[*piece].suite != suite)
      further_suites[*piece].insert(suite);
  }
  for (auto& [piece, spanned] : further_suites) {
    spanned.insert(workload.pieces[piece].suite);
    workload.pieces[piece].suite = SuiteFor(spanned, workload);
  }

  const std::vector<int> packed = Pack(workload, shards);
  std::vector<int> shard_of(catalog.tests.size());
  for (TestId test = 0; test < catalog.tests.size(); ++test) {
    // A disabled entry keeps its place in an order.
    if (const std::optional<size_t> piece = piece_of[bonds.FirstOf(test)])
      shard_of[test] = packed[*piece];
  }
  return shard_of;
}

}  // namespace gtest_parallel::internal
