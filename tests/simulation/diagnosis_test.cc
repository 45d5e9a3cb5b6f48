#include "gtest_parallel/supervise/diagnosis.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <iterator>
#include <random>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/simulation/simulation_testing.h"

namespace gtest_parallel::internal {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Kind = Diagnosis::Kind;
using IsBad = std::function<bool(const Trial&)>;

bool Has(const std::vector<TestId>& tests, TestId test) {
  return std::find(tests.begin(), tests.end(), test) != tests.end();
}

TEST(Bisection, FindsEverySubsetOfAFewSuspects) {
  const std::vector<TestId> suspects = {5, 4, 3, 2, 1, 0};
  for (uint32_t mask = 1; mask < 64; ++mask) {
    std::vector<TestId> guilty;
    std::copy_if(suspects.begin(), suspects.end(), std::back_inserter(guilty),
                 [&](TestId test) { return (mask >> test & 1U) != 0; });
    const auto has_all = [&](const std::vector<TestId>& tests) {
      return std::includes(tests.begin(), tests.end(), guilty.begin(),
                           guilty.end(), std::greater<>());
    };
    EXPECT_EQ(FindCulprits(suspects, has_all), guilty);
  }
}

TEST(Bisection, NamesNobodyIfATrialIsUnknownOrTheEffectHasGone) {
  for (const std::optional<bool> effect : {std::optional<bool>(), {false}}) {
    EXPECT_EQ(FindCulprits({1, 2, 3}, [&](const auto&) { return effect; }),
              std::nullopt);
  }
}

// A run in which the last test failed, after `earlier` others.
RunRecord RunEndingInFailure(int earlier, int workers = 1,
                             Duration each = 1ms) {
  World world(workers);
  world.Add("A", {{Act::kPass, each}}, earlier);
  world.Add("A", {{Act::kFail, each}});
  return Simulate(world).record;
}

RunTrial Counting(const IsBad& is_bad, int& trials, int most = 1000) {
  return [is_bad, &trials, most](const Trial& trial) {
    if (++trials > most) return TrialResult::kUnknown;
    return is_bad(trial) ? TrialResult::kBad : TrialResult::kGood;
  };
}

Diagnosis Diagnose(const RunRecord& record, const IsBad& fails,
                   int most = 1000) {
  int trials = 0;
  std::vector<TestId> culprits;
  return DiagnoseTest(record, record.results.back(),
                      Counting(fails, trials, most), culprits);
}

TEST(Diagnosis, FailsAlone) {
  const Diagnosis found =
      Diagnose(RunEndingInFailure(5), [](const Trial&) { return true; });
  EXPECT_EQ(found.kind, Kind::kFailsAlone);
  EXPECT_THAT(found.culprits, IsEmpty());
}

TEST(Diagnosis, FlakySaysHowOften) {
  int runs = 0;
  const Diagnosis found = Diagnose(
      RunEndingInFailure(5), [&](const Trial&) { return ++runs % 2 == 0; });
  EXPECT_EQ(found.kind, Kind::kFlaky);
  EXPECT_THAT(found.explanation, HasSubstr("2 of 5 runs"));
}

TEST(Diagnosis, APolluterAnywhereAmongAThousandTakesAtMost25Trials) {
  const RunRecord record = RunEndingInFailure(1000);
  for (TestId polluter = 0; polluter < 1000; ++polluter) {
    int trials = 0;
    std::vector<TestId> culprits;
    const Diagnosis found = DiagnoseTest(
        record, record.results.back(),
        Counting([&](const Trial& trial) { return Has(trial.tests, polluter); },
                 trials),
        culprits);
    ASSERT_EQ(found.kind, Kind::kOrderDependent);
    ASSERT_THAT(found.culprits, ElementsAre(record.catalog.FullName(polluter)));
    ASSERT_LE(trials, 25);
  }
}

TEST(Diagnosis, NamesBothOfTwoTestsThatPolluteOnlyTogether) {
  // They all start within one tick of the clock.
  const Diagnosis found =
      Diagnose(RunEndingInFailure(50, 1, 0ms), [](const Trial& trial) {
        return Has(trial.tests, 7) && Has(trial.tests, 31);
      });
  EXPECT_EQ(found.kind, Kind::kOrderDependent);
  EXPECT_THAT(found.culprits, ElementsAre("A.T7", "A.T31"));
}

TEST(Diagnosis, NamesAPredecessorThatRanInAnotherProcess) {
  const Diagnosis found =
      Diagnose(RunEndingInFailure(20, 4),
               [](const Trial& trial) { return !Has(trial.tests, 3); });
  EXPECT_EQ(found.kind, Kind::kNeedsPredecessor);
  EXPECT_THAT(found.culprits, ElementsAre("A.T3"));
  EXPECT_THAT(found.explanation,
              HasSubstr("--parallel_rule='A.T3:A.T20 together'"));
}

TEST(Diagnosis, NamesTheNeighbourThatClashesEvenNowAndThen) {
  int meetings = 0;
  const Diagnosis found =
      Diagnose(RunEndingInFailure(3, 4), [&](const Trial& trial) {
        return trial.beside == 1U && ++meetings % 2 == 0;
      });
  EXPECT_EQ(found.kind, Kind::kBesideOthers);
  EXPECT_THAT(found.culprits, ElementsAre("A.T1"));
  EXPECT_THAT(found.explanation, HasSubstr("'A.T1:A.T3 lock=shared'"));
  EXPECT_THAT(found.explanation, HasSubstr("--parallel_serial=A.T3"));
}

TEST(Diagnosis, LetsANeighbourGoFirst) {
  const Diagnosis found =
      Diagnose(RunEndingInFailure(3, 4), [](const Trial& trial) {
        return trial.beside == 1U && trial.lead > Duration();
      });
  EXPECT_THAT(found.culprits, ElementsAre("A.T1"));
}

TEST(Diagnosis, TriesANeighbourThatSeemsToHaveMissedOnlyInAStockBinary) {
  RunRecord record = RunEndingInFailure(1, 2);
  record.results.front().attempts.front().elapsed = {};
  const IsBad clashes = [](const Trial& trial) { return trial.beside == 0U; };
  EXPECT_EQ(Diagnose(record, clashes).kind, Kind::kInconclusive);

  record.catalog.binaries.front().abilities = AbilitiesOf(Main::kUnlinked);
  EXPECT_THAT(Diagnose(record, clashes).culprits, ElementsAre("A.T0"));

  record.processes.front().end = record.processes.back().start;
  EXPECT_EQ(Diagnose(record, clashes).kind, Kind::kInconclusive);
}

TEST(Diagnosis, IsInconclusiveIfTheFailureNeverReturns) {
  EXPECT_EQ(
      Diagnose(RunEndingInFailure(7, 2), [](const Trial&) { return false; })
          .kind,
      Kind::kInconclusive);
}

TEST(Diagnosis, NamesNoWrongCulpritWheneverTimeRunsOut) {
  const RunRecord record = RunEndingInFailure(50);
  for (int most = 0; most < 25; ++most) {
    const Diagnosis found = Diagnose(
        record, [](const Trial& trial) { return Has(trial.tests, 9); }, most);
    if (found.kind == Kind::kInconclusive) {
      EXPECT_THAT(found.explanation, HasSubstr("time ran out"));
    } else {
      EXPECT_THAT(found.culprits, ElementsAre("A.T9"));
    }
  }
}

TEST(Diagnosis, SeldomPinsAFlakeOnAnotherTest) {
  const RunRecord record = RunEndingInFailure(23, 8);
  std::mt19937_64 random(1);
  for (const uint64_t percent : {5U, 10U, 30U, 50U, 90U}) {
    int pinned = 0;
    for (int round = 0; round < 200; ++round) {
      const auto flakes = [&](const Trial&) {
        return random() % 100 < percent;
      };
      if (!Diagnose(record, flakes).culprits.empty()) ++pinned;
    }
    EXPECT_LE(pinned, 6) << percent;
  }
}

Diagnosis DiagnoseLeak(const IsBad& leaks) {
  int trials = 0;
  std::vector<TestId> culprits;
  return DiagnoseExit(RunEndingInFailure(40), 0, Counting(leaks, trials),
                      culprits);
}

TEST(ExitDiagnosis, NamesTheTestThatLeaks) {
  for (const TestId leaker : {0U, 17U, 40U}) {
    const Diagnosis found = DiagnoseLeak([&](const Trial& trial) {
      return trial.asks_about_exit && Has(trial.tests, leaker);
    });
    EXPECT_THAT(found.culprits, ElementsAre("A.T" + std::to_string(leaker)));
  }
}

TEST(ExitDiagnosis, NamesNoTestIfEveryProcessLeaksOrNoneDoes) {
  for (const bool leaks : {true, false}) {
    const Diagnosis found = DiagnoseLeak([&](const Trial&) { return leaks; });
    EXPECT_EQ(found.kind, Kind::kInconclusive);
    EXPECT_THAT(found.culprits, IsEmpty());
  }
}

}  // namespace
}  // namespace gtest_parallel::internal
