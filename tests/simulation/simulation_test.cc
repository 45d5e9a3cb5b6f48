// The invariants of invariants_testing.cc, over random worlds and over every
// small one. SIMULATION_SEEDS sets how many random worlds, and
// SIMULATION_FIRST_SEED where they begin.
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/simulation/simulation_testing.h"

namespace gtest_parallel::internal {
namespace {

uint64_t NumberFrom(const char* variable, uint64_t otherwise) {
  const char* text = std::getenv(variable);
  uint64_t number = otherwise;
  EXPECT_TRUE(text == nullptr || absl::SimpleAtoi(text, &number)) << variable;
  return number;
}

void PlayRandom(World (*generate)(uint64_t seed)) {
  constexpr uint64_t kUsualSeeds = 3000;
  const uint64_t first = NumberFrom("SIMULATION_FIRST_SEED", 0);
  const uint64_t seeds = NumberFrom("SIMULATION_SEEDS", kUsualSeeds);
  std::set<Verdict> verdicts;
  std::set<RunStatus> statuses;
  for (uint64_t seed = first;
       seed < first + seeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(absl::StrCat("SIMULATION_FIRST_SEED=", seed));
    const Story story = Play(generate(seed));
    statuses.insert(story.record.status);
    for (const TestResult& result : story.record.results)
      verdicts.insert(result.verdict);
  }
  if (seeds < kUsualSeeds || testing::Test::HasFailure()) return;
  EXPECT_EQ(verdicts.size(), kAllVerdicts.size());
  EXPECT_EQ(statuses.size(), 4U);
}

TEST(Simulation, RandomWorldsKeepTheInvariants) { PlayRandom(GenerateWorld); }

TEST(Simulation, RandomGraphsKeepTheInvariants) { PlayRandom(GenerateGraph); }

class SmallWorlds : public testing::TestWithParam<Main> {
 protected:
  static World Empty(int workers) {
    World world(workers, GetParam());
    world.plan.setup_timeout = 1s;
    world.policy().timeout = 100ms;
    return world;
  }

  // An opaque binary is one test.
  static TestId Add(World& world, const char* suite, const Script& script) {
    if (GetParam() == Main::kOpaque && !world.script_of.empty())
      world.AddBinary(Main::kOpaque);
    return world.Add(suite, script);
  }

  // Calls `next` with each fault added at each step from `first` on.
  template <typename Next>
  static void WithEachFault(World world, uint64_t first, const Next& next) {
    const uint64_t steps = Simulate(world).steps;
    for (uint64_t step = first; step < steps; ++step) {
      for (int kind = 0; kind < kFaultKinds && !HasFailure(); ++kind) {
        SCOPED_TRACE(absl::StrCat("fault ", kind, " at step ", step));
        world.faults[step] = static_cast<Fault>(kind);
        next(world, step);
      }
      world.faults.erase(step);
    }
  }
};

TEST_P(SmallWorlds, AnyFaultAtAnyStepKeepsTheInvariants) {
  World world = Empty(2);
  world.policy().reruns = 1;
  world.binary().has_provision_hook = GetParam() < Main::kUnlinked;
  world.binary().has_down_hook = GetParam() < Main::kUnlinked;
  Add(world, "A", {{Act::kFail, 4ms}, {Act::kPass, 4ms}});
  world.Rule(Add(world, "A", {{Act::kPass, 4ms}})).locks = {"db"};
  world.Rule(Add(world, "B", {{Act::kPass, 4ms}})).locks = {"db"};
  world.Rule(Add(world, "B", {{Act::kPass, 4ms}})).serial = true;
  ASSERT_EQ(Play(world).record.status, RunStatus::kPassed);
  WithEachFault(world, 0, [](const World& struck, uint64_t) { Play(struck); });
}

// Some hundreds of thousands of runs in all.
TEST_P(SmallWorlds, DISABLED_AnyTwoFaultsKeepTheInvariants) {
  World world = Empty(2);
  Add(world, "A", {{Act::kPass, 4ms}});
  Add(world, "B", {{Act::kPass, 4ms}});
  WithEachFault(world, 0, [](const World& once, uint64_t step) {
    WithEachFault(once, step + 1,
                  [](const World& twice, uint64_t) { Play(twice); });
  });
}

TEST_P(SmallWorlds, EveryPairOfActsKeepsTheInvariants) {
  constexpr int kActs = static_cast<int>(Act::kFlood) + 1;
  for (int choice = 0; choice < kActs * kActs * 16 && !HasFailure(); ++choice) {
    SCOPED_TRACE(choice);
    World world = Empty(1 + choice % 2);
    world.policy().reruns = choice / 2 % 2;
    world.plan.max_restarts = choice / 4 % 2;
    world.plan.fail_fast = choice / 8 % 2 == 1;
    Add(world, "A", {{static_cast<Act>(choice / 16 % kActs)}});
    Add(world, "A", {{static_cast<Act>(choice / 16 / kActs)}, {Act::kPass}});
    Add(world, "A", {{Act::kPass}});
    Play(world);
  }
}

std::string NameOf(const testing::TestParamInfo<Main>& driver) {
  return std::array{"Lasting", "Batch", "Stock", "Opaque"}[driver.index];
}

INSTANTIATE_TEST_SUITE_P(, SmallWorlds,
                         testing::Values(Main::kLasting, Main::kBatch,
                                         Main::kUnlinked, Main::kOpaque),
                         NameOf);

}  // namespace
}  // namespace gtest_parallel::internal
