// Follows one worker process from its start to its exit: checks that what it
// says makes sense, times it, and enters what happens in the ledger. A test is
// in flight only between its start event and its finish event, so no other is
// ever blamed for the process's death.

#ifndef GTEST_PARALLEL_SUPERVISE_WORKER_WATCH_H_
#define GTEST_PARALLEL_SUPERVISE_WORKER_WATCH_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gtest_parallel/supervise/recovery.h"
#include "gtest_parallel/supervise/tally.h"
#include "gtest_parallel/supervise/transcript.h"
#include "gtest_parallel/supervise/watchdog.h"

namespace gtest_parallel::internal {

class WorkerWatch {
 public:
  // Starts the process. Its slot has a process for it, and a unit.
  WorkerWatch(Context& context, Recovery& recovery, StartRequest request);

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
  // "gw1: Suite.Name is still running after 60s".
  std::string Describe() const;

 private:
  struct Flight {
    TestId test = 0;
    Attempt attempt;
    Transcript transcript;
  };

  // Why we are ending the process.
  struct Stopping {
    // Of the test in flight. None if the process misbehaved: the test is lost.
    std::optional<Outcome> outcome;
    std::string cause;
    std::string phase;  // For a worker error, if not the present one.
    Duration at{};
    // It has moved on since, so what it says now is not about the stopped test.
    bool moved_on = false;
    bool spared = false;  // The test turned out to have finished already.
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
  void On(HookReturned& event);
  void On(TestLeft& event);
  void On(TestTranscribed& event);
  void On(Misbehaved& event);
  void On(OutputOverflowed& event);
  void On(NotStarted& event);
  void On(Exited& event);
  void On(FailFastSet& event);
  void On(StillRunning& event);
  void On(LimitReplaced& event);
  void On(InnerTestStarted& event);
  void On(EntryPrinted& event);

  Slot& slot() const { return context_.scheduler.SlotOf(request_.worker); }
  SlotProcess& process() const { return *slot().process; }
  bool IsInFlight(TestId test) const {
    return in_flight_ && flight_.test == test;
  }
  bool IsOwnSuite(SuiteId suite) const {
    return suite < context_.catalog.suites.size() &&
           context_.catalog.suites[suite].binary == request_.binary;
  }
  // For an event that moves the process on: false if it is being stopped.
  bool MayMoveOn();
  // For the end of a test: false if it is not to be believed, or is too late.
  bool MayLeave(TestId test);
  void EnterPhase(Phase phase, SuiteId suite);
  void LeavePhase();
  void NoteOverhead();
  void Land(bool has_finished = true);
  void NoteFailureAfter(uint32_t tests);

  void Abandon(TestId test, Verdict verdict, const std::string& reason);
  void RunAgain(Flight& flight);
  // False if running the test alone could tell no more.
  bool Doubt(Flight& flight);
  bool WasPassedOver(const Flight& flight) const;
  void Conclude(Flight& flight, Outcome outcome);
  void Violate(const std::string& what);

  Duration SetupLimit() const;

  std::string PhaseText() const;
  RunError NewError(std::string message) const;

  bool AnyFailureEndsRun(const Unit& unit) const;
  // Whether it will start more tests, whatever we take back.
  bool RunsOn() const;
  bool IsDueToBeCancelled() const;
  void Stop(std::optional<Outcome> outcome, std::string cause, Force first);
  void OnLimit();
  Ending::Kind EndInTest(const ExitStatus& status);
  Ending::Kind EndOutsideTest(const ExitStatus& status);
  void ReportDeath(std::string message);

  Context& context_;
  Recovery& recovery_;
  const StartRequest request_;
  Duration at_;  // Of the event being heard.
  Watchdog watchdog_;
  // For an entry's own command.
  EntryRuns::Ended entry_;
  Duration entry_ends_at_ = kNever;
  std::string limit_explained_;  // If not the policy's.

  Phase phase_ = Phase::kCollection;
  SuiteId suite_ = 0;
  Duration phase_start_;
  Transcript phase_transcript_;
  Duration set_up_took_{};
  std::string skip_message_;
  std::optional<Outcome> environments_;

  uint32_t tests_started_ = 0;
  bool in_flight_ = false;
  Flight flight_;
  std::map<TestId, Flight> unresolved_;  // Tests that have left.
  Unit lease_;                           // Its last one, without the tests.
  Tally tally_;
  bool holds_locks_ = false;
  bool waits_for_locks_ = false;
  bool leaves_suite_ = false;  // At the end of its lease.
  bool fails_fast_ = false;    // Its batch halts itself at a failure.
  // It has, after so many tests: what follows are GoogleTest's skips.
  std::optional<uint32_t> halted_after_;
  bool dismissed_ = false;
  bool extended_ = false;
  std::optional<Cancellation> cancellation_;
  Duration cancel_at_ = kNever;
  std::optional<Stopping> stopping_;
  std::optional<Ending> ending_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_WORKER_WATCH_H_
