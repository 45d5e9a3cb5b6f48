// Turns what GoogleTest tells its listeners into calls of the Observer.

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "gtest_parallel/bridge/shared.h"

namespace gtest_parallel::internal {
namespace {

const testing::TestResult& ResultOutsideSuites() {
  return testing::UnitTest::GetInstance()->ad_hoc_test_result();
}

Assertion AssertionOf(const testing::TestPartResult& result) {
  const char* const file = result.file_name();
  return {result.skipped(), file == nullptr ? "" : file, result.line_number(),
          result.message()};
}

class Translator final : public testing::EmptyTestEventListener,
                         public Listener {
 public:
  // GoogleTest owns it from here on.
  void Install(Observer& observer) override {
    observer_ = &observer;
    testing::UnitTest::GetInstance()->listeners().Append(this);
  }

  std::vector<Assertion> AssertionsOutsideSuites() const override {
    const testing::TestResult& result = ResultOutsideSuites();
    std::vector<Assertion> assertions;
    for (int i = 0; i < result.total_part_count(); ++i) {
      if (!result.GetTestPartResult(i).passed())
        assertions.push_back(AssertionOf(result.GetTestPartResult(i)));
    }
    return assertions;
  }

  void Fail(const std::string& message) override {
    ADD_FAILURE_AT(nullptr, -1) << message;
  }

  void Run(Steering& steering) {
    for (const Assertion& early : AssertionsOutsideSuites())
      observer_->OnAssertion(early);
    steering_ = &steering;
    may_fail_fast_ = GTEST_FLAG_GET(fail_fast);
    const bool failed = RUN_ALL_TESTS() != 0;
    steering_ = nullptr;
    // An exception from an Environment ends the run without another word.
    if (state_ == State::kStarting && failed)
      observer_->OnEnvironmentsSetUp(Outcome::kFailed);
    state_ = State::kOver;
    TellProperties(ResultOutsideSuites(), Owner::kRun, 0);
  }

  void OnTestProgramStart(const testing::UnitTest& /*unit*/) override {
    if (steering_ == nullptr) return;
    steering_->OnProgramStart();
    observer_->OnPhase(Phase::kEnvironmentSetUp, 0);
  }

  void OnEnvironmentsSetUpEnd(const testing::UnitTest& /*unit*/) override {
    if (steering_ == nullptr) return;
    const testing::TestResult& result = ResultOutsideSuites();
    const Outcome outcome = result.Skipped()           ? Outcome::kSkipped
                            : result.HasFatalFailure() ? Outcome::kFailed
                                                       : Outcome::kPassed;
    observer_->OnEnvironmentsSetUp(outcome);
    HandOverFailFast();
    state_ = outcome == Outcome::kPassed ? State::kRunning : State::kRefused;
    if (state_ == State::kRunning) steering_->OnReady();
  }

  void OnTestSuiteStart(const testing::TestSuite& suite) override {
    if (state_ != State::kRunning) return;
    suite_ = steering_->OnSuiteStart(suite);
    observer_->OnPhase(Phase::kSuiteSetUp, suite_);
  }

  void OnTestStart(const testing::TestInfo& test) override {
    if (state_ != State::kRunning) return;
    test_ = steering_->OnTestStart(test);
    observer_->OnTestStart(test_);
  }

  void OnTestPartResult(const testing::TestPartResult& result) override {
    // After an Environment has failed, GoogleTest skips each test in turn.
    if (result.passed() || (result.skipped() && state_ == State::kRefused))
      return;
    observer_->OnAssertion(AssertionOf(result));
  }

  void OnTestEnd(const testing::TestInfo& test) override {
    if (state_ != State::kRunning) return;
    const testing::TestResult& result = *test.result();
    HandOverFailFast();
    TellProperties(result, Owner::kTest, test_);
    observer_->OnTestEnd(test_, result.Failed()    ? Outcome::kFailed
                                : result.Skipped() ? Outcome::kSkipped
                                                   : Outcome::kPassed);
    if (!steering_->OnTestEnd())
      observer_->OnPhase(Phase::kSuiteTearDown, suite_);
  }

  void OnTestSuiteEnd(const testing::TestSuite& suite) override {
    if (state_ != State::kRunning) return;
    TellProperties(suite.ad_hoc_test_result(), Owner::kSuite, suite_);
    observer_->OnPhase(Phase::kBetweenTests, suite_);
  }

  void OnEnvironmentsTearDownStart(const testing::UnitTest& /*unit*/) override {
    if (steering_ == nullptr) return;
    if (state_ == State::kRunning) steering_->OnDone();
    state_ = State::kOver;
    observer_->OnPhase(Phase::kEnvironmentTearDown, 0);
  }

 private:
  enum class State : uint8_t { kStarting, kRunning, kRefused, kOver };

  // GoogleTest would skip what follows a failure, even one that is excused.
  void HandOverFailFast() const {
    if (may_fail_fast_ || !GTEST_FLAG_GET(fail_fast)) return;
    GTEST_FLAG_SET(fail_fast, false);
    observer_->OnFailFast();
  }

  void TellProperties(const testing::TestResult& result, Owner owner,
                      uint32_t id) const {
    for (int i = 0; i < result.test_property_count(); ++i) {
      const testing::TestProperty& property = result.GetTestProperty(i);
      observer_->OnProperty(owner, id, property.key(), property.value());
    }
  }

  Observer* observer_ = nullptr;
  bool may_fail_fast_ = false;
  Steering* steering_ = nullptr;
  std::atomic<State> state_{State::kStarting};
  SuiteId suite_ = 0;
  TestId test_ = 0;
};

Translator& OwnTranslator() {
  static auto& translator = *new Translator;
  return translator;
}

}  // namespace

Listener& OwnListener() { return OwnTranslator(); }

void RunSteered(Steering& steering, int seed, bool shuffled, bool fail_fast) {
  OwnStartup().Silence();
  GTEST_FLAG_SET(repeat, 1);
  GTEST_FLAG_SET(fail_fast, fail_fast);
  GTEST_FLAG_SET(list_tests, false);
  GTEST_FLAG_SET(shuffle, shuffled);
  GTEST_FLAG_SET(random_seed, seed);
  OwnTranslator().Run(steering);
}

}  // namespace gtest_parallel::internal
