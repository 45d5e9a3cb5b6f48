// The exact odds that the check of a fork lets a failure through.
#include "gtest_parallel/supervise/fork_check.h"

#include <functional>

#include "gtest/gtest.h"

namespace gtest_parallel::internal {
namespace {

using Step = ForkCheck::Step;
using Finding = ForkCheck::Finding;
// That a step fails, given how the latest new template's first fork went.
using Odds = std::function<double(Step, bool new_one_failed)>;

// Follows every way that the check can go.
double OddsOfBlame(const Odds& odds, const ForkCheck& check = {},
                   bool new_one_failed = false) {
  const Step step = check.Next();
  const double failure = odds(step, new_one_failed);
  double sum = 0;
  for (const bool fails : {true, false}) {
    ForkCheck after = check;
    const Finding finding = after.Note(fails);
    double blame = finding == Finding::kForkIsToBlame ? 1 : 0;
    if (finding == Finding::kNotYet) {
      blame = OddsOfBlame(
          odds, after, step == Step::kForkNewTemplate ? fails : new_one_failed);
    }
    sum += (fails ? failure : 1 - failure) * blame;
  }
  return sum;
}

TEST(ForkCheck, LetsFewFailuresThroughThatComeByChance) {
  for (int percent = 0; percent <= 100; ++percent) {
    const double chance = percent / 100.0;
    EXPECT_LT(OddsOfBlame([&](Step, bool) { return chance; }), 0.05) << chance;
  }
}

TEST(ForkCheck, LetsFewFailuresThroughThatComeWithAStartUpsSeed) {
  for (int percent = 0; percent <= 100; ++percent) {
    const double chance = percent / 100.0;
    const auto odds = [&](Step step, bool new_one_failed) {
      if (step == Step::kForkAgedTemplate) return new_one_failed ? 1.0 : 0.0;
      return step == Step::kForkFirstTemplate ? 1 : chance;
    };
    EXPECT_LT(OddsOfBlame(odds), 0.05) << chance;
  }
}

TEST(ForkCheck, BlamesForksThatAllFail) {
  EXPECT_EQ(OddsOfBlame(
                [](Step step, bool) { return step == Step::kAfresh ? 0 : 1; }),
            1);
}

TEST(ForkCheck, BlamesForksThatFailAfterTheFirst) {
  EXPECT_EQ(
      OddsOfBlame([](Step step, bool) {
        return step == Step::kAfresh || step == Step::kForkNewTemplate ? 0 : 1;
      }),
      1);
}

TEST(ForkCheck, CostsARealFailureOneRun) {
  ForkCheck check;
  EXPECT_EQ(check.Next(), Step::kAfresh);
  EXPECT_EQ(check.Note(/*has_failed=*/true), Finding::kFailureStands);
}

}  // namespace
}  // namespace gtest_parallel::internal
