// A simulated process: a worker of any driver, or a hook. It says what a real
// one says, in the same order, one step at a time, so that a fault can strike
// between any two.

#ifndef GTEST_PARALLEL_TESTS_SIMULATION_PROCESS_TESTING_H_
#define GTEST_PARALLEL_TESTS_SIMULATION_PROCESS_TESTING_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "gtest_parallel/model/events.h"
#include "tests/simulation/simulation_testing.h"

namespace gtest_parallel::internal {

// What the simulated processes and their pool share.
struct Machine {
  explicit Machine(const World& its_world) : world(its_world) {}

  Instant Now() const { return {now + suspended, now}; }
  void After(Duration wait, std::function<void()> action) {
    agenda.emplace(now + wait, std::move(action));
  }

  const World& world;
  Story story;
  Duration now{};
  Duration suspended{};
  std::multimap<Duration, std::function<void()>> agenda;
  std::function<void(ProcessId, Heard)> deliver;
  std::function<void(const char* signal)> interrupt;
  std::optional<Fault> next_start;
  int processes = 0;  // Alive.
  // How far each script has got.
  std::vector<uint32_t> runs_of_test;
  std::map<std::pair<Phase, uint32_t>, uint32_t> runs_of_phase;
};

class SimulatedProcess {
 public:
  SimulatedProcess(Machine& machine, StartRequest request, uint32_t life);

  void Give(const Lease& lease);
  void Dismiss();
  size_t TakeBack(size_t keep);
  void Stop(Force force);

  // As far as the core has been told.
  bool wants_lease() const { return wants_lease_; }
  bool is_over() const { return is_over_; }
  Main driver() const;

 private:
  using Step = std::function<void()>;

  LifeStory& life() { return machine_.story.lives[life_]; }
  void Then(Step step) { steps_.push_back(std::move(step)); }
  void Proceed();
  void Sleep(Duration time);
  void Strike(Fault fault);
  void Say(Event event);
  void Post(Event event, Duration delay);
  bool Spawn();
  // `matters` if outside a test this death must keep the run from passing.
  void Die(ExitStatus status, bool matters = true);
  void End(ExitStatus status);
  void NoteTrouble();
  void NoteSuiteOutcome(Outcome outcome);
  void CarryOut(Act act);

  // These add steps.
  void Perform(Phase phase, uint32_t owner);
  void Enter(Phase phase, SuiteId suite = 0);
  void SetUpEnvironments(Step next);
  void EnterSuite(SuiteId suite);
  void LeaveSuite();
  void RunTest(TestId test);
  void Leave();
  void Exit();

  // An entry's own command, as drivers/command/ tells of it.
  void RunEntry();
  void RunInnerTest(TestId test);
  void EndEntry(ExitStatus status);

  void BeginBody(TestId test);
  Body& EndBody();
  void CallHook();
  void AskForLease();
  void RunNextOfLease();
  void FinishTest();

  Machine& machine_;
  const StartRequest request_;
  const uint32_t life_;
  std::deque<Step> steps_;
  bool sleeping_ = false;
  bool frozen_ = false;
  bool deaf_ = false;
  bool spawned_ = false;
  bool dead_ = false;
  bool exiting_ = false;
  bool any_test_failed_ = false;
  std::optional<Fault> next_message_;
  Duration last_delivery_{};
  bool wants_lease_ = false;
  bool is_over_ = false;

  Deed deed_;
  Outcome phase_outcome_ = Outcome::kPassed;
  Lease lease_;
  size_t claimed_ = 0;
  std::optional<SuiteId> suite_;
  int64_t suite_iteration_ = 0;
  bool suite_skips_ = false;
  bool halted_ = false;         // By GoogleTest's fail-fast: it skips the rest.
  std::optional<size_t> body_;  // In flight.
  bool seems_in_test_ = false;  // Word of a test's end has gone missing.
  // Of a stock binary: tests whose outcomes are read when it has ended.
  std::vector<TestFinished> unresolved_;
  EntryPrinted printed_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_TESTS_SIMULATION_PROCESS_TESTING_H_
