#include "gtest_parallel/supervise/worker_watch.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>
#include <variant>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/supervise/protocol_checker.h"
#include "gtest_parallel/supervise/tool_reports.h"

namespace gtest_parallel::internal {
namespace {

// Tests that are heard of together are laid end to end, which may reach this
// far into the future.
constexpr Duration kMostLead = std::chrono::milliseconds(10);
// The most that a time in whole milliseconds leaves out.
constexpr Duration kRoundedOff = std::chrono::microseconds(999);

bool EndsItsSuite(const Catalog& catalog, TestId test) {
  const Suite& suite = catalog.SuiteOf(test);
  return std::none_of(catalog.tests.begin() + test + 1,
                      catalog.tests.begin() + suite.first + suite.size,
                      [](const Test& later) {
                        return later.selection == Selection::kSelected;
                      });
}

bool AnyFailureCounts(const Policies& policies, const Unit& unit) {
  return std::all_of(unit.tests.begin(), unit.tests.end(), [&](TestId test) {
    const Policy& policy = policies.For(test);
    return unit.EarnsVerdict(test) && policy.reruns == 0 && !policy.xfail &&
           !policy.IsQuarantined();
  });
}

}  // namespace

WorkerWatch::WorkerWatch(Context& context, const Learners& learners,
                         StartRequest request)
    : context_(context),
      learners_(learners),
      request_(std::move(request)),
      stopper_(context.pool, request_.process, context.now,
               context.plan.For(request_.binary).grace.value_or(kGrace)),
      phases_(context, request_, Phase::kCollection),
      sink_(context, learners.exit_checks, phases_),
      at_(context.now.wall) {
  stopper_.Restart(SetupLimit());
  context_.pool.Start(request_);
}

std::optional<Ending> WorkerWatch::Hear(Heard& heard) {
  at_ = std::max(at_, heard.at);
  const auto* const finished = std::get_if<TestFinished>(&heard.event);
  if (const auto left =
          finished != nullptr ? left_.find(finished->test) : left_.end();
      left != left_.end()) {
    left->second.transcript.AddOutput(heard.output);
    left->second.transcript.FitPartsTo(finished->outcome);
    Finish(left->second, finished->outcome, finished->was_passed_over);
    left_.erase(left);
    return std::nullopt;
  }
  if (!stopper_.has_moved_on() || !is_in_test() ||
      TestEndedBy(heard.event) == process().test)
    transcript().AddOutput(heard.output);
  if (stopper_.reason() ? AdmitWhileStopping(heard.event) : Admit(heard.event))
    std::visit([this](auto& event) { On(event); }, heard.event);
  return ending_;
}

Duration WorkerWatch::SetupLimit() const {
  const Duration entrys = context_.plan.For(request_.binary).entry_limit;
  return entrys == kNever || context_.record.settings.setup_timeout
             ? context_.plan.setup_timeout
             : entrys;
}

bool WorkerWatch::Admit(const Event& event) {
  const std::string violation = Violation(event, context_.catalog, slot());
  if (!violation.empty()) Violate(violation);
  return violation.empty();
}

bool WorkerWatch::AdmitWhileStopping(const Event& event) {
  if (const std::optional<TestId> ended = TestEndedBy(event)) {
    // An end that preceded our first signal stands, however late it is heard.
    const bool in_time = ended == process().test && !stopper_.has_moved_on() &&
                         stopper_.reason()->outcome != Outcome::kCrashed &&
                         at_ < stopper_.reason()->at;
    spared_ |= in_time;
    stopper_.NoteMovedOn();
    return in_time;
  }
  if (IsAnyOf<Collected, PhaseEntered, EnvironmentsSetUp, LeaseWanted,
              TestStarted>(event))
    stopper_.NoteMovedOn();
  if (const auto* property = std::get_if<PropertyRecorded>(&event))
    return property->owner != Owner::kSuite;
  return IsAnyOf<EntryPrinted, FailFastSet, NotStarted, Exited>(event) ||
         (IsAnyOf<PartRecorded>(event) && !stopper_.has_moved_on());
}

void WorkerWatch::Violate(const std::string& what) {
  Misbehaved event{
      "protocol",
      absl::StrCat(
          "the worker ", what,
          "; a test may have overwritten its memory or written to its socket")};
  On(event);
}

void WorkerWatch::EnterPhase(Phase phase, SuiteId suite) {
  if (IsSuitePhase(phases_.phase())) {
    Duration overhead = at_ - phases_.start();
    if (phases_.phase() == Phase::kSuiteSetUp) {
      set_up_took_ = overhead;
    } else {
      overhead += set_up_took_;
    }
    learners_.estimates.NoteOverhead(phases_.suite(), overhead);
    context_.ledger.NoteOverhead(phases_.suite(), overhead);
  }
  phases_.Enter(phase, suite, at_);
  process().in_suite_set_up = phase == Phase::kSuiteSetUp;
  process().busy_since = context_.now.active;
  extended_ = false;
  stopper_.Restart(SetupLimit());
}

void WorkerWatch::On(Collected& event) {
  for (const SuiteId suite : event.shifted_suites) {
    if (context_.scheduler.IsKeptWhole(suite) ||
        !HasSelectedTest(context_.catalog, suite))
      continue;
    context_.ledger.Warn(absl::StrCat(
        "the parameters of ", context_.catalog.suites[suite].name,
        " may change places between processes (ValuesIn over an unordered "
        "container?), so one process runs all its tests; sort the values, or a "
        "name may mean another value when it is rerun"));
    context_.scheduler.KeepWhole(suite, learners_.recovery.HostOf(suite));
  }
}

void WorkerWatch::On(PhaseEntered& event) {
  // An exception from a listener unwinds the run past a test that never ends.
  if (is_in_test()) return;
  EnterPhase(event.phase, event.suite);
  if (event.phase == Phase::kSuiteSetUp) process().suite = event.suite;
  if (event.phase == Phase::kSuiteTearDown) process().suite.reset();
  if (event.phase >= Phase::kEnvironmentTearDown) {
    process().wants_lease = false;
    // One that leaves unbidden, with nothing done, would be started for ever.
    if (slot().given && slot().Unstarted() == 0 && tests_started_ > 0)
      process().leaving = true;
  }
}

void WorkerWatch::On(EnvironmentsSetUp& event) {
  environments_ = event.outcome;
  process().has_environments = true;
  // A run must not pass on the word that something failed, unheard.
  if (event.outcome == Outcome::kFailed && !context_.ledger.HasFailure())
    return Violate("says that an Environment failed, but not how");
  EnterPhase(Phase::kBetweenTests, 0);
  if (request_.runs_entry) return;
  const Duration start_up =
      at_ - context_.record.processes[request_.process].start;
  learners_.estimates.NoteStartUp(request_.binary, start_up);
  context_.ledger.NoteStartUp(request_.binary,
                              *learners_.estimates.StartUp(request_.binary));
  learners_.recovery.NoteEnvironments(request_.worker, request_.binary,
                                      event.outcome, skip_message_);
  if (event.outcome == Outcome::kPassed) return;
  process().leaving = true;
  context_.scheduler.Requeue(context_.scheduler.Vacate(request_.worker));
}

void WorkerWatch::On(LeaseWanted& /*event*/) {
  // CTest's locks cover the whole of a process.
  const bool keeps_locks =
      context_.plan.For(request_.binary).is_of_entries && holds_locks_;
  process().spent |= keeps_locks;
  if (slot().given && !keeps_locks) context_.scheduler.Vacate(request_.worker);
  if (leaves_suite_ && !keeps_locks && std::exchange(holds_locks_, false))
    context_.pool.Lock(request_.process, {});
  process().wants_lease = true;
  stopper_.Pause();
}

void WorkerWatch::On(TestStarted& event) {
  if (!context_.scheduler.NoteStart(request_.worker, event.test))
    return Violate("started another test than the one that it was to run next");
  const SuiteId suite = context_.catalog.tests[event.test].suite;
  SlotProcess& self = process();
  if (phases_.phase() == Phase::kSuiteSetUp) {
    learners_.recovery.NoteSuiteEntered(request_.worker, suite);
    self.ran_ordinary_tests =
        self.ran_ordinary_tests ||
        !IsDeathTestSuite(context_.catalog.suites[suite].name);
  }
  EnterPhase(Phase::kBetweenTests, suite);
  self.test = event.test;
  flight_.test = event.test;
  flight_.attempt = Attempt();
  flight_.attempt.process = request_.process;
  flight_.attempt.tests_before = tests_started_++;
  flight_.attempt.start = at_;
  // The clock may have been read just before the test started.
  const Duration ahead = std::max(at_ - context_.now.wall, Duration());
  Duration limit = context_.plan.policies.For(event.test).timeout;
  if (request_.runs_entry) {
    entry_ends_at_ =
        Later(context_.now.active, learners_.entries.TimeLeft(event.test));
    limit = std::min(limit, learners_.entries.TimeLeft(event.test));
  } else if (!sink_.lease().EarnsVerdict(event.test)) {
    // One that has met its limit already is not held to it so closely again.
    limit = Later(limit, limit);
  }
  stopper_.Restart(limit, std::min(ahead, kGrace));
  context_.reporter.TestStarted(request_.worker, event.test);
}

void WorkerWatch::On(PartRecorded& event) {
  if (is_in_test()) return flight_.transcript.AddPart(std::move(event.part));
  if (event.part.is_skip) {
    const Part& skip = event.part;
    skip_message_ = std::string(absl::StripAsciiWhitespace(skip.message));
    // An Environment's set-up gives its message to the tests that it skips.
    if (phases_.phase() == Phase::kEnvironmentSetUp) return;
    return phases_.transcript().AddOutput(
        {absl::StrCat(skip.file, ":", skip.line, ": Skipped\n", skip_message_,
                      skip_message_.empty() ? "" : "\n"),
         0, ""});
  }
  sink_.NoteFailureOutsideTests(tests_started_);
  RunError error = phases_.NewError(event.part.message);
  error.kind = RunError::Kind::kFailure;
  error.part = std::move(event.part);
  context_.ledger.AddError(std::move(error));
}

void WorkerWatch::On(SubtestStarted& event) {
  if (is_in_test())
    flight_.transcript.StartSubtest(event.id, std::move(event.name));
}

void WorkerWatch::On(SubtestEnded& event) {
  // Another thread's subtest may outlive the test that it started in.
  if (is_in_test()) flight_.transcript.EndSubtest(event.id, event.outcome);
}

void WorkerWatch::On(PropertyRecorded& event) {
  if (event.owner == Owner::kTest) {
    if (!sink_.lease().EarnsVerdict(event.id)) return;
    if (process().test == event.id)
      return flight_.transcript.SetProperty(event.key, std::move(event.value));
  }
  context_.ledger.AddProperty(std::move(event), sink_.lease().iteration);
}

void WorkerWatch::Land(bool has_finished) {
  context_.scheduler.grouping().NoteRun(flight_.test, has_finished);
  flight_.attempt.elapsed = at_ - flight_.attempt.start;
  learners_.estimates.NoteTest(flight_.test, flight_.attempt.elapsed);
  process().test.reset();
  EnterPhase(Phase::kBetweenTests, phases_.suite());
  context_.reporter.WorkerLeftTest(request_.worker);
}

void WorkerWatch::On(TestFinished& event) {
  Land();
  flight_.attempt.cause = std::move(event.cause);
  Finish(flight_, event.outcome);
}

void WorkerWatch::On(TestLeft& event) {
  // An end is never moved back: that could put it before a timeout's signal.
  Attempt& attempt = flight_.attempt;
  if (event.elapsed) {
    at_ = std::max(at_, std::min(attempt.start + *event.elapsed,
                                 context_.now.wall + kMostLead));
  }
  Land();
  if (event.elapsed)
    attempt.elapsed = std::min(attempt.elapsed, *event.elapsed + kRoundedOff);
  left_[event.test] = std::exchange(flight_, {});
}

void WorkerWatch::On(StillRunning& event) {
  if (is_in_test() && sink_.lease().EarnsVerdict(flight_.test))
    context_.reporter.AttemptSoFar(flight_.test,
                                   flight_.transcript.SoFar(event.output));
}

void WorkerWatch::On(LimitReplaced& event) {
  if (!is_in_test()) return;
  const Duration limit = FromSeconds(
      ToSeconds(event.limit) * context_.record.settings.timeout_scale.value);
  limit_explained_ =
      FormatDuration(limit) + ", from CTest's TIMEOUT_AFTER_MATCH";
  stopper_.Restart(limit);
}

void WorkerWatch::On(InnerTestStarted& event) {
  if (!is_in_test()) return;
  const Duration now = context_.now.active;
  const Policy& policy = learners_.entries.PolicyOf(flight_.test, event.name);
  const bool is_first = Later(now, policy.timeout) < entry_ends_at_;
  limit_explained_ = is_first ? policy.timeout_explained : "";
  stopper_.Restart(is_first || entry_ends_at_ == kNever ? policy.timeout
                                                        : entry_ends_at_ - now);
  entry_.in_flight = std::move(event.name);
  entry_.in_flight_since = at_;
}

void WorkerWatch::On(EntryPrinted& event) {
  flight_.transcript.Replace(std::move(event.output), std::move(event.parts));
  entry_.printed = std::move(event);
}

bool WorkerWatch::TakeLocks() {
  std::set<std::string> locks;
  // An experiment's locks only keep its groups apart.
  if (!context_.plan.order && !context_.plan.policies.by_test.empty()) {
    for (const TestId test : slot().unit->tests) {
      const Policy& policy = context_.plan.policies.For(test);
      locks.insert(policy.locks.begin(), policy.locks.end());
    }
  }
  if (locks.empty() && !holds_locks_) return true;
  const bool taken = context_.pool.Lock(request_.process, locks);
  holds_locks_ = taken && !locks.empty();
  if (!std::exchange(waits_for_locks_, !taken) && !taken) {
    context_.reporter.Noticed(absl::StrCat(
        WorkerName(request_.worker),
        " waits for another run to free lock=", absl::StrJoin(locks, ",")));
  }
  return taken;
}

void WorkerWatch::GiveUnit() {
  const Unit& unit = *slot().unit;
  slot().given = true;
  SlotProcess& self = process();
  self.wants_lease = false;
  self.had_lease = true;
  self.spent = !self.lasting || unit.own_process;
  if (self.iteration != unit.iteration) self.ran_ordinary_tests = false;
  self.iteration = unit.iteration;
  self.busy_since = context_.now.active;

  const bool halts = context_.fail_fast && !self.lasting && !unit.runs_entry &&
                     AnyFailureCounts(context_.plan.policies, unit);
  sink_.BeginLease(unit, halts);
  // Where only other runs want the lock, it costs no further set-up.
  leaves_suite_ =
      !unit.needs.locks.empty() ||
      (holds_locks_ && EndsItsSuite(context_.catalog, unit.tests.back()));
  const bool in_order =
      !context_.plan.order &&
      context_.plan.policies.For(unit.tests.front()).together && unit.whole;
  stopper_.Restart(SetupLimit());
  Lease lease = {unit.tests,    unit.iteration, unit.attempt,
                 leaves_suite_, halts,          in_order};
  if (unit.runs_entry) learners_.entries.Complete(lease);
  context_.pool.Give(request_.process, lease);
}

void WorkerWatch::Dismiss() {
  process().wants_lease = false;
  process().leaving = dismissed_ = true;
  stopper_.Restart(SetupLimit());
  context_.pool.Dismiss(request_.process);
}

void WorkerWatch::Finish(Flight& flight, Outcome outcome,
                         bool was_passed_over) {
  Attempt& attempt = flight.attempt;
  const bool finished_well =
      outcome == Outcome::kPassed || outcome == Outcome::kSkipped;
  attempt.outcome = finished_well && flight.transcript.HasFailure()
                        ? Outcome::kFailed
                        : outcome;
  flight.transcript.MoveInto(attempt);
  if (attempt.outcome > Outcome::kFailed)
    attempt.stacks = context_.pool.Resolve(request_.process, attempt.output);
  if (!request_.runs_entry)
    return sink_.Take(flight.test, std::move(attempt), was_passed_over);
  entry_.entry = flight.test;
  entry_.iteration = sink_.lease().iteration;
  entry_.number = sink_.lease().attempt;
  entry_.attempt = std::move(attempt);
  entry_.active = context_.now.active - process().started;
  learners_.entries.Take(std::move(entry_), context_.now.active);
}

void WorkerWatch::Lose(TestId test, const std::string& reason) {
  Unit lost = sink_.lease();
  lost.tests = {test};
  learners_.recovery.Abandon(lost, Verdict::kLost, reason);
}

void WorkerWatch::Stop(Stopper::Reason reason, Force first) {
  if (!context_.catalog.binaries[request_.binary].abilities.shows_stacks)
    first = std::max(first, Force::kTerminate);
  stopper_.Stop(std::move(reason), first);
  process().wants_lease = false;
  process().spent = true;
  // Its tests would only hang the next worker in the same set-up.
  if (phases_.phase() == Phase::kSuiteSetUp) return;
  // Its tests need not wait for it to die, and it must not start another.
  context_.scheduler.Requeue(context_.scheduler.TakeBack(request_.worker));
}

void WorkerWatch::On(Misbehaved& event) {
  Stop({std::nullopt, std::move(event.message), std::move(event.phase)},
       Force::kKill);
  stopper_.NoteMovedOn();
}

void WorkerWatch::On(OutputOverflowed& /*event*/) {
  Stop({Outcome::kCrashed,
        "was killed for printing more than --parallel_max_output"},
       Force::kKill);
}

void WorkerWatch::OnLimit() {
  if (!is_in_test()) {
    return Stop(
        {Outcome::kTimedOut,
         absl::StrCat("was still running after ", FormatDuration(SetupLimit()),
                      " (--parallel_setup_timeout)")},
        Force::kStacks);
  }
  context_.scheduler.grouping().NoteRun(flight_.test, false);
  context_.scheduler.Requeue(context_.scheduler.TakeBack(request_.worker));
  // If it has claimed its next test, this one has finished, and word of that is
  // on its way. A kill now would hit the next.
  if (process().lasting && slot().Unstarted() > 0 &&
      !std::exchange(extended_, true))
    return stopper_.Extend();
  const std::string& limit =
      limit_explained_.empty()
          ? context_.plan.policies.For(flight_.test).timeout_explained
          : limit_explained_;
  Stop({Outcome::kTimedOut, "timed out after " + limit}, Force::kStacks);
}

bool WorkerWatch::RunsOn() const {
  return !process().lasting && !sink_.has_halted() && slot().Unstarted() > 0;
}

void WorkerWatch::Cancel(const Cancellation& cancellation) {
  cancellation_ = cancellation;
  // A batch cannot be held back from its next test, so it gets no time.
  const bool can_wind_down =
      !cancellation.urgent ||
      (!is_in_test() && phases_.phase() >= Phase::kBetweenTests);
  cancel_at_ = std::min(
      cancel_at_,
      context_.now.active + (can_wind_down && !RunsOn() ? kGrace : Duration()));
}

bool WorkerWatch::IsDueToBeCancelled() const {
  return cancellation_ && !stopper_.reason() &&
         (cancellation_->urgent || (is_in_test() && !sink_.has_halted()) ||
          RunsOn());
}

Duration WorkerWatch::NextDue() const {
  return std::min(stopper_.NextDue(),
                  IsDueToBeCancelled() ? cancel_at_ : kNever);
}

void WorkerWatch::Advance() {
  if (stopper_.IsPastLimit()) {
    OnLimit();
  } else if (IsDueToBeCancelled() && context_.now.active >= cancel_at_) {
    Stop({Outcome::kCancelled, "was cancelled by " + cancellation_->reason},
         cancellation_->with_stacks ? Force::kStacks : Force::kTerminate);
  }
  if (stopper_.TakeNotice()) context_.reporter.Noticed(Describe());
  stopper_.Escalate();
}

std::string WorkerWatch::Describe() const {
  if (process().wants_lease) return WorkerName(request_.worker) + ": idle";
  return stopper_.Describe(request_.worker,
                           !is_in_test() ? phases_.Name()
                           : entry_.in_flight.empty()
                               ? context_.catalog.FullName(flight_.test)
                               : entry_.in_flight);
}

void WorkerWatch::On(NotStarted& event) {
  if (!event.out_of_resources) phases_.Fail(event.message, at_);
  ending_ = Ending{event.out_of_resources ? Ending::Kind::kOutOfResources
                                          : Ending::Kind::kDied,
                   phases_.phase(), 0, false, std::move(event.message)};
}

void WorkerWatch::On(Exited& event) {
  for (const auto& [test, flight] : left_)
    Lose(test, "its worker never said how it went");
  transcript().NoteSanitizerDeath(event.sanitizer_note);
  const std::optional<Stopper::Reason>& stopped = stopper_.reason();
  const Ending::Kind kind = is_in_test() ? EndInTest(event.status)
                            : stopped    ? EndStopped(*stopped)
                                         : EndOutsideTest(event.status);
  ending_ = Ending{kind,
                   phases_.phase(),
                   phases_.suite(),
                   tests_started_ > 0,
                   stopped && !stopped->outcome ? stopped->cause : "",
                   flight_.test};
  sink_.NoteExit(event.status, kind == Ending::Kind::kOrderly);
  if (holds_locks_) context_.pool.Lock(request_.process, {});
}

Ending::Kind WorkerWatch::EndInTest(const ExitStatus& status) {
  const std::optional<Stopper::Reason>& stopped = stopper_.reason();
  const std::string subtest = flight_.transcript.SubtestInFlight();
  Land(/*has_finished=*/false);
  // In process the exit itself is witnessed, even where its status is not.
  if (stopped ? !stopped->outcome
              : !status.IsKnown() && !context_.plan.in_process) {
    Lose(flight_.test,
         absl::StrCat("it was running when ", WorkerName(request_.worker),
                      " could no longer be followed"));
    phases_.transcript() = std::move(flight_.transcript);
    if (stopped) return EndStopped(*stopped);
    phases_.Fail("the worker ended, and its exit status is unknown", at_);
    return Ending::Kind::kDied;
  }
  Attempt& attempt = flight_.attempt;
  attempt.exit = status;
  attempt.cause = "crashed while running this test: " + status.Describe();
  if (stopped) {
    attempt.elapsed = std::max(stopped->at - attempt.start, Duration());
    attempt.cause = std::string(absl::StripPrefix(stopped->cause, "was "));
  }
  if (!subtest.empty())
    absl::StrAppend(&attempt.cause, ", in subtest \"", subtest, "\"");
  Finish(flight_, stopped ? *stopped->outcome : Outcome::kCrashed);
  return stopped ? Ending::Kind::kStopped : Ending::Kind::kCrashed;
}

Ending::Kind WorkerWatch::EndStopped(const Stopper::Reason& reason) {
  const std::string worker = WorkerName(request_.worker);
  if (reason.outcome == Outcome::kCancelled) {
    if (cancellation_->urgent && phases_.phase() != Phase::kBetweenTests)
      context_.ledger.Warn(
          absl::StrCat(worker, " ", reason.cause, " during ", phases_.Name()));
  } else if (spared_) {
    context_.ledger.Warn(worker +
                         " was killed without its tear-down: a test finished "
                         "just as its time ran out");
  } else {
    phases_.Fail((reason.outcome ? "the worker " : "") + reason.cause, at_,
                 reason.phase);
    return reason.outcome ? Ending::Kind::kHung : Ending::Kind::kDied;
  }
  phases_.Leave(at_);
  return Ending::Kind::kStopped;
}

Ending::Kind WorkerWatch::EndOutsideTest(const ExitStatus& status) {
  const Transcript& printed = phases_.transcript();
  // To CTest, that status is a failure.
  const bool says_skipped = !context_.plan.For(request_.binary).is_of_entries &&
                            sink_.SkipsExplain(status, printed);
  const bool is_sound =
      status.ok() || says_skipped || sink_.FailuresExplain(status, printed);
  if (phases_.phase() != Phase::kExit || !is_sound) {
    const std::string after =
        sink_.Races().empty() ? "" : ", after " + sink_.Races();
    phases_.Fail(absl::StrCat("the worker died outside any test: ",
                              status.Describe(), after),
                 at_);
    return Ending::Kind::kDied;
  }
  if (const std::string report = ValgrindReport(printed.Text());
      !report.empty()) {
    phases_.Fail("Valgrind found errors: " + report, at_);
    return Ending::Kind::kDied;
  }
  if (says_skipped) context_.ledger.NoteSaysSkipped();
  const bool refused = environments_ && environments_ != Outcome::kPassed;
  const bool finished = dismissed_ || (!process().lasting && slot().given &&
                                       slot().Unstarted() == 0);
  if (!refused && !finished) {
    phases_.Fail("the worker exited with status 0 before it had run its tests",
                 at_);
    return Ending::Kind::kQuitEarly;
  }
  phases_.Leave(at_);
  return Ending::Kind::kOrderly;
}

}  // namespace gtest_parallel::internal
