// Runs any number of leases, in any order, inside one RUN_ALL_TESTS().
//
// Once the Environments are set up, we call TestSuite::Run ourselves for each
// suite that a lease leads to. Its loop visits the places of test_indices_ in
// turn, so as one test ends we swap the next into the following place. To leave
// the suite, we switch off the tests in the places that remain.
//
// This is the only file that touches GoogleTest's private members.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "gtest_parallel/bridge/shared.h"

namespace gtest_parallel::internal {
namespace {

using testing::TestInfo;
using testing::TestPartResult;
using testing::TestResult;
using testing::TestSuite;

void (TestSuite::*run_suite)() = nullptr;
bool TestSuite::*suite_should_run = nullptr;
std::vector<int> TestSuite::*test_indices = nullptr;
std::vector<TestInfo*> TestSuite::*test_list = nullptr;
bool TestInfo::*test_should_run = nullptr;
void (TestResult::*clear_result)() = nullptr;
void (TestResult::*add_part)(const TestPartResult&) = nullptr;

void FindPrivateMembers();

// An explicit instantiation may name private members. If one is renamed or
// changes its type, this fails to compile.
template <auto RunSuite, auto SuiteShouldRun, auto TestIndices, auto TestList,
          auto TestShouldRun, auto ClearResult, auto AddPart>
struct PrivateMembers {
  friend void FindPrivateMembers() {
    run_suite = RunSuite;
    suite_should_run = SuiteShouldRun;
    test_indices = TestIndices;
    test_list = TestList;
    test_should_run = TestShouldRun;
    clear_result = ClearResult;
    add_part = AddPart;
  }
};
template struct PrivateMembers<
    &TestSuite::Run, &TestSuite::should_run_, &TestSuite::test_indices_,
    &TestSuite::test_info_list_, &TestInfo::should_run_, &TestResult::Clear,
    &TestResult::AddTestPartResult>;

void SetShouldRun(const TestSuite& suite, bool value) {
  const_cast<TestSuite&>(suite).*suite_should_run = value;
}
void SetShouldRun(const TestInfo& test, bool value) {
  const_cast<TestInfo&>(test).*test_should_run = value;
}
void Clear(const TestResult& result) {
  (const_cast<TestResult&>(result).*clear_result)();
}

// One stay in a suite, from its set-up to its tear-down.
class Visit {
 public:
  // The suite's tests have the ids from `first` on.
  Visit(const TestSuite& suite, const Registry& registry, TestId first)
      : suite_(suite),
        indices_(const_cast<TestSuite&>(suite).*test_indices),
        first_(first),
        index_of_(indices_.size()),
        place_of_(indices_.size()) {
    std::iota(indices_.begin(), indices_.end(), 0);
    std::iota(place_of_.begin(), place_of_.end(), size_t{0});
    std::iota(index_of_.begin(), index_of_.end(), size_t{0});
    // Newer versions have just sorted the suite's list.
    std::unordered_map<const TestInfo*, size_t> moved;
    for (size_t index = 0; index < indices_.size(); ++index) {
      if (At(index) != registry.tests[first + index]) moved[At(index)] = index;
    }
    for (size_t offset = 0; !moved.empty() && offset < indices_.size();
         ++offset) {
      const auto found = moved.find(registry.tests[first + offset]);
      if (found != moved.end()) index_of_[offset] = found->second;
    }
  }

  // Makes it the test that GoogleTest's loop comes to next. False if it has run
  // during this visit already.
  bool Place(TestId test) {
    const size_t index = index_of_[test - first_];
    const size_t place = place_of_[index];
    if (place < next_place_) return false;
    std::swap(place_of_[index],
              place_of_[static_cast<size_t>(indices_[next_place_])]);
    std::swap(indices_[place], indices_[next_place_]);
    const TestInfo& info = *At(next_place_++);
    SetShouldRun(info, true);
    Clear(*info.result());
    return true;
  }

  void End() const {
    for (size_t place = next_place_; place < indices_.size(); ++place)
      SetShouldRun(*At(place), false);
  }

 private:
  const TestInfo* At(size_t place) const {
    return suite_.GetTestInfo(static_cast<int>(place));
  }

  const TestSuite& suite_;
  std::vector<int>& indices_;  // By place: an index into the suite's list.
  TestId first_;
  std::vector<size_t> index_of_;  // By TestId, from `first_`.
  std::vector<size_t> place_of_;  // By index.
  size_t next_place_ = 0;
};

// GoogleTest applies its filter to every test as a run begins. Where that has
// been done, the suites are all but emptied meanwhile.
class HiddenTests {
 public:
  void Hide(const Registry& registry) {
    bool shows_one = false;  // Or it would set no Environment up.
    for (const TestSuite* suite : registry.suites) {
      Hidden& hidden =
          hidden_.emplace_back(Hidden{suite, suite->should_run(), {}});
      if (hidden.should_run && !std::exchange(shows_one, true)) {
        const std::vector<TestInfo*>& tests = suite->*test_list;
        hidden.tests = {*std::find_if(
            tests.begin(), tests.end(),
            [](const TestInfo* test) { return test->should_run(); })};
      }
      hidden.Swap();
    }
  }

  void Restore() {
    for (Hidden& hidden : std::exchange(hidden_, {})) {
      hidden.Swap();
      SetShouldRun(*hidden.suite, hidden.should_run);
    }
  }

 private:
  struct Hidden {
    void Swap() { tests.swap(const_cast<TestSuite*>(suite)->*test_list); }

    const TestSuite* suite;
    bool should_run;
    std::vector<TestInfo*> tests;
  };

  std::vector<Hidden> hidden_;
};

class LastingSteering final : public Steering {
 public:
  LastingSteering(Leases& leases, const Registry& registry, bool is_filtered)
      : leases_(leases), registry_(registry), ran_(registry.tests.size()) {
    if (is_filtered) hidden_.Hide(registry);
  }

  void OnProgramStart() override { hidden_.Restore(); }

  void OnReady() override {
    while (claimed_ || Claim(/*may_ask=*/true)) {
      const TestSuite& suite = *registry_.suites[registry_.suite_of[*claimed_]];
      // A failure from an earlier visit would turn the tests into skips.
      Clear(suite.ad_hoc_test_result());
      SetShouldRun(suite, true);
      (const_cast<TestSuite&>(suite).*run_suite)();
    }
    // GoogleTest's own loop over the suites comes next.
    for (const TestSuite* suite : registry_.suites) SetShouldRun(*suite, false);
  }

  SuiteId OnSuiteStart(const TestSuite& suite) override {
    const std::vector<SuiteId>& suite_of = registry_.suite_of;
    suite_ = suite_of[*claimed_];
    iteration_ = lease_.iteration;
    const auto first =
        std::lower_bound(suite_of.begin(), suite_of.end(), suite_);
    visit_.emplace(suite, registry_,
                   static_cast<TestId>(first - suite_of.begin()));
    visit_->Place(*claimed_);
    return suite_;
  }

  TestId OnTestStart(const TestInfo& /*test*/) override {
    ran_[*claimed_] = true;
    return *std::exchange(claimed_, std::nullopt);
  }

  bool OnTestEnd() override {
    const bool stays = Claim(/*may_ask=*/!lease_.leave_suite) &&
                       registry_.suite_of[*claimed_] == suite_ &&
                       lease_.iteration == iteration_ &&
                       visit_->Place(*claimed_);
    if (!stays) visit_->End();
    return stays;
  }

  // So that users' listeners and Environments count this worker's tests.
  void OnDone() override {
    for (TestId test = 0; test < ran_.size(); ++test) {
      if (registry_.tests[test]->should_run() != ran_[test])
        SetShouldRun(*registry_.tests[test], ran_[test]);
      if (ran_[test])
        SetShouldRun(*registry_.suites[registry_.suite_of[test]], true);
    }
  }

 private:
  bool Claim(bool may_ask) {
    while (!dismissed_) {
      if (next_ < lease_.tests.size() && leases_.Claim()) {
        claimed_ = lease_.tests[next_++];
        return true;
      }
      if (!may_ask) return false;
      std::optional<Lease> lease = leases_.NextLease();
      dismissed_ = !lease;
      lease_ = std::move(lease).value_or(Lease());
      next_ = 0;
    }
    return false;
  }

  Leases& leases_;
  const Registry& registry_;
  Lease lease_;
  size_t next_ = 0;
  bool dismissed_ = false;
  std::optional<TestId> claimed_;  // And not yet started.
  std::optional<Visit> visit_;
  SuiteId suite_ = 0;
  int64_t iteration_ = 0;
  std::vector<bool> ran_;
  HiddenTests hidden_;
};

class LastingRunner final : public Runner {
 public:
  LastingRunner() { FindPrivateMembers(); }

  bool IsBatch() const override { return false; }

  void PrepareForks() override { is_filtered_ = OwnStartup().Select(); }

  void Run(Leases& leases, const FilterMaker& /*filter_for*/, int seed,
           bool /*shuffled*/) override {
    LastingSteering steering(leases, OwnRegistry(), is_filtered_);
    RunSteered(steering, seed, /*shuffled=*/false, /*fail_fast=*/false);
  }

  bool Show(const Results& results) override {
    const Registry& registry = OwnRegistry();
    for (TestId test = 0; test < registry.tests.size(); ++test)
      SetShouldRun(*registry.tests[test], results.ran[test]);
    for (const auto& [owner, id, said] : results.assertions) {
      const TestResult& result =
          owner == Owner::kTest ? *registry.tests[id]->result()
          : owner == Owner::kSuite
              ? registry.suites[id]->ad_hoc_test_result()
              : testing::UnitTest::GetInstance()->ad_hoc_test_result();
      (const_cast<TestResult&>(result).*add_part)(
          TestPartResult(said.is_skip ? TestPartResult::kSkip
                                      : TestPartResult::kNonFatalFailure,
                         said.file.c_str(), said.line, said.message.c_str()));
    }
    return true;
  }

 private:
  bool is_filtered_ = false;
};

}  // namespace

Runner& OwnRunner() {
  static LastingRunner runner;
  return runner;
}

}  // namespace gtest_parallel::internal
