// Shards that are split by time, on the shapes of the benchmark's workloads.

#include "gtest_parallel/schedule/balance.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "gtest_parallel/schedule/packing.h"
#include "tests/simulation/world_testing.h"

namespace gtest_parallel::internal {
namespace {

template <typename Weight>
void AddSuites(Workload& workload, int suites, int tests, int64_t overhead,
               const Weight& weight) {
  for (; suites > 0; --suites) {
    for (int test = 0; test < tests; ++test)
      workload.pieces.push_back(
          {static_cast<uint32_t>(workload.suites.size()), weight()});
    workload.suites.push_back(
        {static_cast<uint32_t>(workload.start_ups.size() - 1), overhead});
  }
}

// `scale` is about the usual test's weight.
Workload Uneven(int binaries, int suites, int tests, double scale) {
  std::mt19937_64 random(7);
  const auto weight = [&] {
    double sum =
        -6;  // Twelve uniform numbers make a normal one, in any library.
    for (int i = 0; i < 12; ++i)
      sum += static_cast<double>(random() % 1000) / 1000;
    return 1 + static_cast<int64_t>(scale * std::exp(1.5 * sum));
  };
  Workload workload;
  for (; binaries > 0; --binaries) {
    workload.start_ups.push_back(3000);
    AddSuites(workload, suites, tests, 20, weight);
  }
  return workload;
}

// No split beats it: each shard starts a binary, and each suite is set up once.
int64_t LowerBound(const Workload& workload, int shards) {
  int64_t total = 0;
  int64_t longest = 0;
  for (const Workload::Suite& suite : workload.suites) total += suite.overhead;
  for (const Workload::Piece& piece : workload.pieces) {
    total += piece.weight;
    longest =
        std::max(longest, piece.weight + workload.suites[piece.suite].overhead);
  }
  return workload.start_ups.front() + std::max(longest, total / shards);
}

double OverBound(const Workload& workload, int shards) {
  const std::vector<int> shard_of = Pack(workload, shards);
  EXPECT_EQ(shard_of.size(), workload.pieces.size());
  EXPECT_LT(*std::max_element(shard_of.begin(), shard_of.end()), shards);
  return static_cast<double>(LongestShard(workload, shard_of)) /
         static_cast<double>(LowerBound(workload, shards));
}

TEST(Packing, IsWithinAFiftiethOfTheBoundOnUnevenAndSkewedTests) {
  const Workload uneven = Uneven(1, 233, 28, 500);
  Workload skewed = {{3000}, {}, {}};
  AddSuites(skewed, 10, 20, 20, [] { return 10000; });
  AddSuites(skewed, 1, 1, 20, [] { return 2000000; });
  for (const int shards : {2, 3, 4, 7, 8, 16, 32, 64}) {
    EXPECT_LE(OverBound(uneven, shards), 1.02) << shards;
    EXPECT_LE(OverBound(skewed, shards), 1.02) << shards;
  }
}

// The times are only estimates, so a shard should not be filled for nothing.
TEST(Packing, SpreadsTheRestBesideAPieceThatBoundsTheRun) {
  Workload workload = {{3000}, {}, {}};
  AddSuites(workload, 1, 1, 20, [] { return 2000000; });
  AddSuites(workload, 1, 6, 20, [] { return 100; });
  const std::vector<int> shard_of = Pack(workload, 4);
  for (int shard = 0; shard < 4; ++shard) {
    EXPECT_EQ(std::count(shard_of.begin(), shard_of.end(), shard),
              shard == shard_of.front() ? 1 : 2);
  }
}

TEST(Packing, RepeatsACostlySetUpOnlyWhereThatGains) {
  Workload workload = {{300000}, {}, {}};
  AddSuites(workload, 4, 50, 200000, [] { return 1000; });
  // The best, in ms: two suites each; a suite and a third; one; half of one; a
  // sixteenth of one.
  for (const auto& [shards, best] :
       {std::pair(2, 800), {3, 767}, {4, 550}, {8, 525}, {64, 504}}) {
    EXPECT_LE(LongestShard(workload, Pack(workload, shards)), best * 1002)
        << shards;
  }
}

TEST(Packing, KeepsBinariesWithCostlyStartUpsWhole) {
  Workload workload;
  for (int binary = 0; binary < 100; ++binary) {
    workload.start_ups.push_back(300000);
    AddSuites(workload, 2, 10, 20, [] { return 100; });
  }
  EXPECT_LE(LongestShard(workload, Pack(workload, 10)), 10 * 302040 * 1.002);
}

TEST(Packing, SplitsAMillionTestsAmongAThousandShards) {
  const Workload workload = Uneven(100, 100, 100, 30000);
  std::vector<int> in_turn;
  for (size_t piece = 0; piece < workload.pieces.size(); ++piece)
    in_turn.push_back(static_cast<int>(piece % 10000 % 1000));
  const double ours = OverBound(workload, 1000);
  EXPECT_LE(ours, 1.01);
  RecordProperty("ours", std::to_string(ours));
  RecordProperty(
      "googletests",
      std::to_string(static_cast<double>(LongestShard(workload, in_turn)) /
                     static_cast<double>(LowerBound(workload, 1000))));
}

TEST(Balance, KeepsGroupsWholeAndTakesANewTestForAUsualOne) {
  World world;
  world.Add("A", {kPasses}, 3);
  world.Add("B", {kPasses}, 3);
  world.Rule(2, 2).together = 0;
  Hints times;
  times.durations = {4s, std::nullopt, 4s, 1s, 1s, 2s};
  // 4 + 4 against (4 + 1) + 1 + 2.
  const std::vector<int> shards =
      BalanceShards(world.record.catalog, world.plan, times, 2);
  const int other = 1 - shards[0];
  EXPECT_EQ(shards,
            (std::vector{shards[0], shards[0], other, other, other, other}));
}

}  // namespace
}  // namespace gtest_parallel::internal
