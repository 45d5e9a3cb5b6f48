// Follows one worker process from its start to its exit. What it says passes
// the protocol's checker, the stopper times it, and the sink takes its
// attempts. A test is in flight only between its start event and its end event,
// so no other is ever blamed for the process's death.

#ifndef GTEST_PARALLEL_SUPERVISE_WORKER_WATCH_H_
#define GTEST_PARALLEL_SUPERVISE_WORKER_WATCH_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "gtest_parallel/schedule/estimates.h"
#include "gtest_parallel/supervise/attempt_sink.h"
#include "gtest_parallel/supervise/entry_runs.h"
#include "gtest_parallel/supervise/phase_log.h"
#include "gtest_parallel/supervise/recovery.h"
#include "gtest_parallel/supervise/stopper.h"

namespace gtest_parallel::internal {

class WorkerWatch {
 public:
  // The parts of the run that learn from workers, and not from hooks.
  struct Learners {
    Estimates& estimates;
    Recovery& recovery;
    EntryRuns& entries;
    ExitChecks& exit_checks;
  };

  // Starts the process. Its slot has a process for it, and a unit.
  WorkerWatch(Context& context, const Learners& learners, StartRequest request);

  // Returns how it ended, with its last event.
  std::optional<Ending> Hear(Heard& heard);
  // Takes the locks of its slot's unit, unless another run has one of them.
  bool TakeLocks();
  // These two answer LeaseWanted.
  void GiveUnit();
  void Dismiss();

  Duration NextDue() const;
  void Advance();
  void Cancel(const Cancellation& cancellation);
  std::string Describe() const;

 private:
  struct Flight {
    TestId test = 0;
    Attempt attempt;
    Transcript transcript;
  };

  void On(Collected& event);
  void On(PhaseEntered& event);
  void On(EnvironmentsSetUp& event);
  void On(LeaseWanted& event);
  void On(TestStarted& event);
  void On(PartRecorded& event);
  void On(SubtestStarted& event);
  void On(SubtestEnded& event);
  void On(PropertyRecorded& event);
  void On(TestFinished& event);
  void On(HookReturned& /*event*/) {}
  void On(TestLeft& event);
  void On(Misbehaved& event);
  void On(OutputOverflowed& event);
  void On(NotStarted& event);
  void On(Exited& event);
  void On(FailFastSet& /*event*/) { context_.fail_fast = true; }
  void On(StillRunning& event);
  void On(LimitReplaced& event);
  void On(InnerTestStarted& event);
  void On(EntryPrinted& event);
  void On(WasForked& event) { entry_.forked = std::move(event); }

  Slot& slot() const { return context_.scheduler.SlotOf(request_.worker); }
  SlotProcess& process() const { return *slot().process; }
  bool is_in_test() const { return process().test.has_value(); }
  Transcript& transcript() {
    return is_in_test() ? flight_.transcript : phases_.transcript();
  }

  bool Admit(const Event& event);
  bool AdmitWhileStopping(const Event& event);
  void Violate(const std::string& what);
  void EnterPhase(Phase phase, SuiteId suite);
  void Land(bool has_finished = true);
  void Finish(Flight& flight, Outcome outcome, bool was_passed_over = false);
  void Lose(TestId test, const std::string& reason);

  Duration SetupLimit() const;
  // Whether it will start more tests, whatever we take back.
  bool RunsOn() const;
  bool IsDueToBeCancelled() const;
  void Stop(Stopper::Reason reason, Force first);
  void OnLimit();
  Ending::Kind EndInTest(const ExitStatus& status);
  Ending::Kind EndStopped(const Stopper::Reason& reason);
  Ending::Kind EndOutsideTest(const ExitStatus& status);

  Context& context_;
  const Learners learners_;
  const StartRequest request_;
  Stopper stopper_;
  PhaseLog phases_;
  AttemptSink sink_;
  Duration at_;  // Of the event being heard.
  // For an entry's own command.
  EntryRuns::Ended entry_;
  Duration entry_ends_at_ = kNever;
  std::string limit_explained_;  // If not the policy's.

  Duration set_up_took_{};
  std::string skip_message_;
  std::optional<Outcome> environments_;
  uint32_t tests_started_ = 0;
  Flight flight_;
  std::map<TestId, Flight> left_;  // Their outcomes are still to come.
  bool holds_locks_ = false;
  bool waits_for_locks_ = false;
  bool leaves_suite_ = false;  // At the end of its lease.
  bool dismissed_ = false;
  bool extended_ = false;
  bool spared_ = false;  // The test that was stopped had finished already.
  std::optional<Cancellation> cancellation_;
  Duration cancel_at_ = kNever;
  std::optional<Ending> ending_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_WORKER_WATCH_H_
