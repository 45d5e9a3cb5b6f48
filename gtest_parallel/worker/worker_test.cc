#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <variant>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "gtest_parallel/worker/hooks.h"
#include "gtest_parallel/worker/own_tests.h"
#include "gtest_parallel/worker/subtests.h"

namespace gtest_parallel::internal {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

// Both a hook's host and GoogleTest's listener.
class WorkerTest : public testing::Test, public Host, public Listener {
 public:
  void Tell(OwnEvent event) override { events.push_back(std::move(event)); }
  std::optional<Lease> NextLease() override { return std::nullopt; }
  bool Claim() override { return false; }
  void Install(Observer& /*observer*/) override {}
  std::vector<Assertion> AssertionsOutsideSuites() const override {
    return failures;
  }
  void Fail(const std::string& message) override {
    failures.push_back({false, "", -1, message});
  }

  void TearDown() override { ListenFor(nullptr); }

  template <typename Kind>
  std::vector<Kind> Told() const {
    std::vector<Kind> told;
    for (const OwnEvent& event : events) {
      if (const auto* one = std::get_if<Kind>(&event)) told.push_back(*one);
    }
    return told;
  }

  std::vector<OwnEvent> events;
  std::vector<Assertion> failures;
};

TEST_F(WorkerTest, AProvisionHookSeesWhatEarlierOnesReturned) {
  Hooks hooks;
  hooks.provision = {
      [](auto&, auto&, WorkerInputs& inputs) { inputs["a"] = "1"; },
      [](auto&, auto&, WorkerInputs& inputs) {
        inputs["b"] = inputs["a"] + "2";
      }};
  RunHooks(hooks, /*provisions=*/true, *this, *this);
  EXPECT_THAT(Told<HookReturned>().at(0).inputs,
              ElementsAre(Pair("a", "1"), Pair("b", "12")));
}

TEST_F(WorkerTest, DownHooksRunLastRegisteredFirst) {
  std::string order;
  Hooks hooks;
  hooks.down = {[&](auto&...) { order += "a"; },
                [&](auto&...) { order += "b"; }};
  RunHooks(hooks, /*provisions=*/false, *this, *this);
  EXPECT_EQ(order, "ba");
}

TEST_F(WorkerTest, AHookThatReturnsTooMuchHasFailed) {
  Hooks hooks;
  hooks.provision = {[](auto&, auto&, WorkerInputs& inputs) {
    inputs["a"].resize(2 * kMaxInputBytes);
  }};
  RunHooks(hooks, /*provisions=*/true, *this, *this);
  EXPECT_THAT(failures.at(0).message, HasSubstr("past the limit"));
  EXPECT_TRUE(events.empty());
}

TEST_F(WorkerTest, AFailureCountsForItsOwnThreadsSubtestsOrElseForAll) {
  ListenFor(this);
  const uint32_t outer = BeginSubtest("outer");
  std::thread([] {
    const uint32_t own = BeginSubtest("own");
    NoteInSubtests(Outcome::kFailed);
    EndSubtest(own, /*by_exception=*/false);
  }).join();
  EndSubtest(BeginSubtest("inner"), /*by_exception=*/false);
  std::thread([] { NoteInSubtests(Outcome::kSkipped); }).join();
  EndSubtest(outer, /*by_exception=*/false);

  EXPECT_EQ(Told<SubtestStarted>().back().name, "outer / inner");
  std::vector<Outcome> outcomes;
  for (const SubtestEnded& ended : Told<SubtestEnded>())
    outcomes.push_back(ended.outcome);
  EXPECT_THAT(outcomes, ElementsAre(Outcome::kFailed, Outcome::kPassed,
                                    Outcome::kSkipped));
}

TEST(ResultsForMain, ShowEachFailingVerdictAndNoExcusedOne) {
  RunRecord record;
  for (const Verdict verdict :
       {Verdict::kFlaky, Verdict::kCrashed, Verdict::kCancelled})
    record.last_results.push_back({verdict, {}});
  record.last_results.emplace_back();
  const Results results = ResultsOf(record);
  EXPECT_THAT(results.ran, ElementsAre(true, true, true, false));
  std::vector<std::pair<uint32_t, bool>> shown;
  for (const auto& [owner, id, assertion] : results.assertions)
    shown.emplace_back(id, assertion.is_skip);
  EXPECT_THAT(shown, ElementsAre(Pair(1, false), Pair(2, true)));
}

}  // namespace
}  // namespace gtest_parallel::internal
