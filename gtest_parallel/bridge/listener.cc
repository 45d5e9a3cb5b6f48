#include "gtest_parallel/bridge/listener.h"

#include <atomic>
#include <utility>

#include "absl/strings/string_view.h"
#include "gtest/gtest.h"
#include "gtest_parallel/bridge/subtests.h"
#include "gtest_parallel/bridge/trace.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

std::atomic<Host*> current_host{nullptr};

void Tell(Event event) {
  if (Host* const host = current_host) host->Tell(std::move(event));
}

const testing::TestResult& ResultOutsideSuites() {
  return testing::UnitTest::GetInstance()->ad_hoc_test_result();
}

Part PartOf(const testing::TestPartResult& result) {
  return MakePart(result.skipped(),
                  absl::NullSafeStringView(result.file_name()),
                  result.line_number(), result.message());
}

void TellProperties(const testing::TestResult& result,
                    PropertyRecorded::Owner owner, uint32_t id) {
  for (int i = 0; i < result.test_property_count(); ++i) {
    const testing::TestProperty& property = result.GetTestProperty(i);
    Tell(PropertyRecorded{owner, id, Abridge(property.key(), kMaxMessageBytes),
                          Abridge(property.value(), kMaxMessageBytes)});
  }
}

class Listener final : public testing::EmptyTestEventListener {
 public:
  void Run(Steering& steering) {
    steering_ = &steering;
    may_fail_fast_ = GTEST_FLAG_GET(fail_fast);
    const bool failed = RUN_ALL_TESTS() != 0;
    steering_ = nullptr;
    // An exception from an Environment ends the run without another word.
    if (state_ == State::kStarting && failed)
      Tell(EnvironmentsSetUp{Outcome::kFailed});
    state_ = State::kOver;
    TellProperties(ResultOutsideSuites(), PropertyRecorded::Owner::kRun, 0);
  }

  void OnTestProgramStart(const testing::UnitTest& /*unit*/) override {
    if (steering_ != nullptr) Tell(PhaseEntered{Phase::kEnvironmentSetUp, 0});
  }

  void OnEnvironmentsSetUpEnd(const testing::UnitTest& /*unit*/) override {
    if (steering_ == nullptr) return;
    const testing::TestResult& result = ResultOutsideSuites();
    const Outcome outcome = result.Skipped()           ? Outcome::kSkipped
                            : result.HasFatalFailure() ? Outcome::kFailed
                                                       : Outcome::kPassed;
    Tell(EnvironmentsSetUp{outcome});
    HandOverFailFast();
    state_ = outcome == Outcome::kPassed ? State::kRunning : State::kRefused;
    if (state_ == State::kRunning) steering_->OnReady();
  }

  void OnTestSuiteStart(const testing::TestSuite& suite) override {
    if (state_ != State::kRunning) return;
    suite_ = steering_->OnSuiteStart(suite);
    Tell(PhaseEntered{Phase::kSuiteSetUp, suite_});
  }

  void OnTestStart(const testing::TestInfo& test) override {
    if (state_ != State::kRunning) return;
    test_ = steering_->OnTestStart(test);
    Tell(TestStarted{test_});
  }

  void OnTestPartResult(const testing::TestPartResult& result) override {
    // After an Environment has failed, GoogleTest skips each test in turn.
    if (result.passed() || (result.skipped() && state_ == State::kRefused))
      return;
    NoteInSubtests(result.skipped() ? Outcome::kSkipped : Outcome::kFailed);
    Tell(PartRecorded{PartOf(result)});
  }

  void OnTestEnd(const testing::TestInfo& test) override {
    if (state_ != State::kRunning) return;
    const testing::TestResult& result = *test.result();
    HandOverFailFast();
    TellProperties(result, PropertyRecorded::Owner::kTest, test_);
    Tell(TestFinished{test_, result.Failed()    ? Outcome::kFailed
                             : result.Skipped() ? Outcome::kSkipped
                                                : Outcome::kPassed});
    if (!steering_->OnTestEnd())
      Tell(PhaseEntered{Phase::kSuiteTearDown, suite_});
  }

  void OnTestSuiteEnd(const testing::TestSuite& suite) override {
    if (state_ != State::kRunning) return;
    TellProperties(suite.ad_hoc_test_result(), PropertyRecorded::Owner::kSuite,
                   suite_);
    Tell(PhaseEntered{Phase::kBetweenTests, suite_});
  }

  void OnEnvironmentsTearDownStart(const testing::UnitTest& /*unit*/) override {
    if (steering_ == nullptr) return;
    if (state_ == State::kRunning) steering_->OnDone();
    state_ = State::kOver;
    Tell(PhaseEntered{Phase::kEnvironmentTearDown, 0});
  }

 private:
  enum class State : uint8_t { kStarting, kRunning, kRefused, kOver };

  // GoogleTest would skip what follows a failure, even one that is excused.
  void HandOverFailFast() const {
    if (may_fail_fast_ || !GTEST_FLAG_GET(fail_fast)) return;
    GTEST_FLAG_SET(fail_fast, false);
    Tell(FailFastSet());
  }

  bool may_fail_fast_ = false;
  Steering* steering_ = nullptr;
  std::atomic<State> state_{State::kStarting};
  SuiteId suite_ = 0;
  TestId test_ = 0;
};

Listener* listener = nullptr;  // GoogleTest owns it.

}  // namespace

void InstallListener() {
  listener = new Listener;
  testing::UnitTest::GetInstance()->listeners().Append(listener);
}

void ListenFor(Host* host) { current_host = host; }

Host* CurrentHost() { return current_host; }

std::vector<Part> PartsOutsideSuites() {
  const testing::TestResult& result = ResultOutsideSuites();
  std::vector<Part> parts;
  for (int i = 0; i < result.total_part_count(); ++i) {
    if (!result.GetTestPartResult(i).passed())
      parts.push_back(PartOf(result.GetTestPartResult(i)));
  }
  return parts;
}

void FailOutsideTests(const std::string& message) {
  ADD_FAILURE_AT(nullptr, -1) << message;
}

void RunSteered(Steering& steering) {
  for (Part& part : PartsOutsideSuites()) Tell(PartRecorded{std::move(part)});
  listener->Run(steering);
}

}  // namespace gtest_parallel::internal
