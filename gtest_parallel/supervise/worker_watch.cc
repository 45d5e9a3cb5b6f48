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
#include "gtest_parallel/supervise/ledger.h"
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

}  // namespace

WorkerWatch::WorkerWatch(Context& context, Recovery& recovery,
                         StartRequest request)
    : context_(context),
      recovery_(recovery),
      request_(std::move(request)),
      at_(context.now.wall),
      phase_start_(at_),
      tally_(context.catalog) {
  const BinaryPolicy& policy = context_.plan.For(request_.binary);
  watchdog_.SetGrace(policy.grace.value_or(kGrace));
  watchdog_.Restart(context_.now.active, SetupLimit());
  context_.pool.Start(request_);
}

std::optional<Ending> WorkerWatch::Hear(Heard& heard) {
  at_ = std::max(at_, heard.at);
  if (!stopping_ || !stopping_->moved_on || !in_flight_)
    (in_flight_ ? flight_.transcript : phase_transcript_)
        .AddOutput(heard.output);
  std::visit([this](auto& event) { On(event); }, heard.event);

  return ending_;
}

Duration WorkerWatch::SetupLimit() const {
  const Duration entrys = context_.plan.For(request_.binary).entry_limit;
  return entrys == kNever || context_.record.settings.setup_timeout
             ? context_.plan.setup_timeout
             : entrys;
}

bool WorkerWatch::MayMoveOn() {
  if (!stopping_) return true;
  // It outlived the SIGTERM. Kill it before it gets far into another test.
  if (!std::exchange(stopping_->moved_on, true))
    watchdog_.BeginStopping(context_.now.active, Force::kKill);
  return false;
}

bool WorkerWatch::MayLeave(TestId test) {
  if (!stopping_) {
    if (!IsInFlight(test)) Violate("finished a test that it had not started");
    return IsInFlight(test);
  }
  // A finish that preceded our first signal stands, however late it is heard.
  const bool in_time = IsInFlight(test) && !stopping_->moved_on &&
                       stopping_->outcome != Outcome::kCrashed &&
                       at_ < stopping_->at;
  if (in_time) stopping_->spared = true;
  MayMoveOn();
  return in_time;
}

void WorkerWatch::Violate(const std::string& what) {
  Misbehaved event{
      "protocol",
      absl::StrCat(
          "the worker ", what,
          "; a test may have overwritten its memory or written to its socket")};
  On(event);
}

std::string WorkerWatch::PhaseText() const {
  return PhaseName(
      phase_, IsSuitePhase(phase_) ? context_.catalog.suites[suite_].name : "");
}

RunError WorkerWatch::NewError(std::string message) const {
  RunError error;
  error.worker = WorkerName(request_.worker);
  error.binary = context_.catalog.binaries[request_.binary].name;
  error.phase = PhaseText();
  if (IsSuitePhase(phase_)) error.suite = suite_;
  error.process = request_.process;
  error.message = std::move(message);
  return error;
}

void WorkerWatch::NoteOverhead() {
  if (phase_ == Phase::kSuiteSetUp) set_up_took_ = at_ - phase_start_;
  const Duration overhead = phase_ == Phase::kSuiteSetUp
                                ? set_up_took_
                                : set_up_took_ + (at_ - phase_start_);
  context_.estimates.NoteOverhead(suite_, overhead);
  context_.ledger.NoteOverhead(suite_, overhead);
}

void WorkerWatch::LeavePhase() {
  if (phase_ != Phase::kBetweenTests) {
    context_.ledger.AddSpan(
        {request_.process, phase_,
         IsSuitePhase(phase_) ? std::optional(suite_) : std::nullopt,
         phase_start_, at_});
  }
  if (!phase_transcript_.HasOutput()) return;
  Attempt said;
  phase_transcript_.MoveInto(said);
  context_.reporter.PhasePrinted(request_.worker, said.output);
  for (const std::string& report : said.sanitizer_reports)
    context_.ledger.Warn(absl::StrCat(PhaseText(), ": ", report));
}

void WorkerWatch::EnterPhase(Phase phase, SuiteId suite) {
  if (IsSuitePhase(phase_)) NoteOverhead();
  LeavePhase();
  phase_ = phase;
  suite_ = suite;
  phase_start_ = at_;
  process().in_suite_set_up = phase == Phase::kSuiteSetUp;
  process().busy_since = context_.now.active;
  extended_ = false;
  watchdog_.Restart(context_.now.active, SetupLimit());
}

void WorkerWatch::On(Collected& event) {
  if (!MayMoveOn()) return;
  for (const SuiteId suite : event.shifted_suites) {
    if (!IsOwnSuite(suite)) return Violate("named a suite that does not exist");
    if (context_.scheduler.IsKeptWhole(suite) ||
        !HasSelectedTest(context_.catalog, suite))
      continue;
    context_.ledger.Warn(absl::StrCat(
        "the parameters of ", context_.catalog.suites[suite].name,
        " may change places between processes (ValuesIn over an unordered "
        "container?), so one process runs all its tests; sort the values, or a "
        "name may mean another value when it is rerun"));
    context_.scheduler.KeepWhole(suite, recovery_.HostOf(suite));
  }
}

void WorkerWatch::On(PhaseEntered& event) {
  // An exception from a listener unwinds the run past a test that never ends.
  if (!MayMoveOn() || in_flight_) return;
  if (event.phase <= Phase::kCollection || event.phase > Phase::kExit ||
      (IsSuitePhase(event.phase) && !IsOwnSuite(event.suite))) {
    return Violate("entered a phase that does not exist");
  }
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
  if (!MayMoveOn()) return;
  if (environments_ || in_flight_)
    return Violate("set its Environments up twice");
  environments_ = event.outcome;
  // A run must not pass on the word that something failed, unheard.
  if (event.outcome == Outcome::kFailed && !context_.ledger.HasFailure())
    return Violate("says that an Environment failed, but not how");
  EnterPhase(Phase::kBetweenTests, 0);
  if (request_.runs_entry) return;
  const Duration start_up =
      at_ - context_.record.processes[request_.process].start;
  context_.estimates.NoteStartUp(request_.binary, start_up);
  context_.ledger.NoteStartUp(request_.binary,
                              *context_.estimates.StartUp(request_.binary));
  recovery_.NoteEnvironments(request_.worker, request_.binary, event.outcome,
                             skip_message_);
  if (event.outcome == Outcome::kPassed) return;
  process().leaving = true;
  context_.scheduler.Requeue(context_.scheduler.Vacate(request_.worker));
}

void WorkerWatch::On(LeaseWanted& /*event*/) {
  if (!MayMoveOn()) return;
  const bool unfinished =
      in_flight_ ||
      (slot().given && (slot().Unstarted() > 0 || !process().lasting));
  if (unfinished || process().wants_lease || process().leaving)
    return Violate("asked for more tests before it had run its own");
  // CTest's locks cover the whole of a process.
  const bool keeps_locks =
      context_.plan.For(request_.binary).is_of_entries && holds_locks_;
  process().spent |= keeps_locks;
  if (slot().given && !keeps_locks) context_.scheduler.Vacate(request_.worker);
  if (leaves_suite_ && !keeps_locks && std::exchange(holds_locks_, false))
    context_.pool.Lock(request_.process, {});
  process().wants_lease = true;
  watchdog_.Pause();
}

void WorkerWatch::On(TestStarted& event) {
  if (!MayMoveOn()) return;
  if (in_flight_)
    return Violate(absl::StrCat("started a test before it had finished ",
                                context_.catalog.FullName(flight_.test)));
  if (!context_.scheduler.NoteStart(request_.worker, event.test))
    return Violate("started a test that was not next in its lease");
  const SuiteId suite = context_.catalog.tests[event.test].suite;
  SlotProcess& self = process();
  if (phase_ == Phase::kSuiteSetUp) {
    recovery_.NoteSuiteEntered(request_.worker, suite);
    self.ran_ordinary_tests =
        self.ran_ordinary_tests ||
        !IsDeathTestSuite(context_.catalog.suites[suite].name);
  }
  EnterPhase(Phase::kBetweenTests, suite);
  self.test = event.test;
  in_flight_ = true;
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
        Later(context_.now.active, context_.entries.TimeLeft(event.test));
    limit = std::min(limit, context_.entries.TimeLeft(event.test));
  } else if (!lease_.EarnsVerdict(event.test)) {
    // One that has met its limit already is not held to it so closely again.
    limit = Later(limit, limit);
  }
  watchdog_.Restart(Later(context_.now.active, std::min(ahead, kGrace)), limit);
  context_.reporter.TestStarted(request_.worker, event.test);
}

void WorkerWatch::On(PartRecorded& event) {
  if (stopping_ && stopping_->moved_on) return;
  if (in_flight_) return flight_.transcript.AddPart(std::move(event.part));
  if (event.part.is_skip) {
    const Part& skip = event.part;
    skip_message_ = std::string(absl::StripAsciiWhitespace(skip.message));
    // An Environment's set-up gives its message to the tests that it skips.
    if (phase_ == Phase::kEnvironmentSetUp) return;
    return phase_transcript_.AddOutput(
        {absl::StrCat(skip.file, ":", skip.line, ": Skipped\n", skip_message_,
                      skip_message_.empty() ? "" : "\n"),
         0, ""});
  }
  tally_.NoteFailureOutsideTests();
  if (IsSuitePhase(phase_)) NoteFailureAfter(tests_started_);
  RunError error = NewError(event.part.message);
  error.kind = RunError::Kind::kFailure;
  error.part = std::move(event.part);
  context_.ledger.AddError(std::move(error));
}

void WorkerWatch::On(SubtestStarted& event) {
  if (in_flight_ && !stopping_)
    flight_.transcript.StartSubtest(event.id, std::move(event.name));
}

void WorkerWatch::On(SubtestEnded& event) {
  // Another thread's subtest may outlive the test that it started in.
  if (in_flight_ && !stopping_)
    flight_.transcript.EndSubtest(event.id, event.outcome);
}

void WorkerWatch::On(PropertyRecorded& event) {
  if (event.owner == Owner::kTest) {
    if (!lease_.EarnsVerdict(event.id)) return;
    if (IsInFlight(event.id))
      return flight_.transcript.SetProperty(event.key, std::move(event.value));
    if (const auto left = unresolved_.find(event.id); left != unresolved_.end())
      return left->second.transcript.SetProperty(event.key,
                                                 std::move(event.value));
  }
  if (event.owner == Owner::kSuite && !IsOwnSuite(event.id))
    return Violate("named a suite that does not exist");
  context_.ledger.AddProperty(std::move(event), lease_.iteration);
}

void WorkerWatch::Land(bool has_finished) {
  in_flight_ = false;
  context_.scheduler.grouping().NoteRun(flight_.test, has_finished);
  flight_.attempt.elapsed = at_ - flight_.attempt.start;
  context_.estimates.NoteTest(flight_.test, flight_.attempt.elapsed);
  process().test.reset();
  EnterPhase(Phase::kBetweenTests, suite_);
  context_.reporter.WorkerLeftTest(request_.worker);
}

void WorkerWatch::On(TestFinished& event) {
  if (event.outcome > Outcome::kFailed)
    return Violate("finished a test with an outcome that does not exist");
  if (auto left = unresolved_.extract(event.test)) {
    if (event.may_have_skipped && Doubt(left.mapped())) return;
    return Conclude(left.mapped(), event.outcome);
  }
  if (!MayLeave(event.test)) return;
  Land();
  flight_.attempt.cause = std::move(event.cause);
  Conclude(flight_, event.outcome);
}

void WorkerWatch::On(TestLeft& event) {
  if (!MayLeave(event.test)) return;
  // An end is never moved back: that could put it before a timeout's signal.
  Attempt& attempt = flight_.attempt;
  if (event.elapsed) {
    at_ = std::max(at_, std::min(attempt.start + *event.elapsed,
                                 context_.now.wall + kMostLead));
  }
  Land();
  if (event.elapsed)
    attempt.elapsed = std::min(attempt.elapsed, *event.elapsed + kRoundedOff);
  unresolved_[event.test] = std::exchange(flight_, {});
}

void WorkerWatch::On(TestTranscribed& event) {
  const auto left = unresolved_.find(event.test);
  if (left == unresolved_.end() && !IsInFlight(event.test)) return;
  (left == unresolved_.end() ? flight_ : left->second)
      .transcript.Replace(std::move(event.output), std::move(event.parts));
}

void WorkerWatch::On(FailFastSet& /*event*/) { context_.fail_fast = true; }

void WorkerWatch::On(StillRunning& event) {
  if (in_flight_ && !stopping_ && lease_.EarnsVerdict(flight_.test))
    context_.reporter.AttemptSoFar(flight_.test,
                                   flight_.transcript.SoFar(event.output));
}

void WorkerWatch::On(LimitReplaced& event) {
  if (!in_flight_ || stopping_) return;
  const Duration limit = FromSeconds(
      ToSeconds(event.limit) * context_.record.settings.timeout_scale.value);
  limit_explained_ =
      FormatDuration(limit) + ", from CTest's TIMEOUT_AFTER_MATCH";
  watchdog_.Restart(context_.now.active, limit);
}

void WorkerWatch::On(InnerTestStarted& event) {
  if (!in_flight_ || stopping_) return;
  const Duration now = context_.now.active;
  const Policy& policy = context_.entries.PolicyOf(flight_.test, event.name);
  const bool is_first = Later(now, policy.timeout) < entry_ends_at_;
  limit_explained_ = is_first ? policy.timeout_explained : "";
  watchdog_.Restart(now, is_first || entry_ends_at_ == kNever
                             ? policy.timeout
                             : entry_ends_at_ - now);
  entry_.in_flight = std::move(event.name);
  entry_.in_flight_since = at_;
}

void WorkerWatch::On(EntryPrinted& event) {
  flight_.transcript.Replace(std::move(event.output), std::move(event.parts));
  entry_.printed = std::move(event);
}

void WorkerWatch::On(HookReturned& /*event*/) {
  Violate("returned from a hook that it was not running");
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

bool WorkerWatch::AnyFailureEndsRun(const Unit& unit) const {
  return context_.fail_fast && !unit.runs_entry &&
         std::all_of(unit.tests.begin(), unit.tests.end(), [&](TestId test) {
           const Policy& policy = context_.plan.policies.For(test);
           return unit.EarnsVerdict(test) && policy.reruns == 0 &&
                  !policy.xfail && !policy.IsQuarantined();
         });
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

  fails_fast_ = !self.lasting && AnyFailureEndsRun(unit);
  lease_ = unit.EmptyCopy();
  // Where only other runs want the lock, it costs no further set-up.
  leaves_suite_ =
      !unit.needs.locks.empty() ||
      (holds_locks_ && EndsItsSuite(context_.catalog, unit.tests.back()));
  const bool in_order =
      !context_.plan.order &&
      context_.plan.policies.For(unit.tests.front()).together && unit.whole;
  watchdog_.Restart(context_.now.active, SetupLimit());
  context_.pool.Give(
      request_.process,
      {unit.tests, unit.iteration, unit.attempt, leaves_suite_, fails_fast_,
       in_order,
       unit.runs_entry ? context_.entries.FilterOf(unit.tests.front()) : ""});
}

void WorkerWatch::Dismiss() {
  process().wants_lease = false;
  process().leaving = dismissed_ = true;
  watchdog_.Restart(context_.now.active, SetupLimit());
  context_.pool.Dismiss(request_.process);
}

void WorkerWatch::NoteFailureAfter(uint32_t tests) {
  if (fails_fast_)
    halted_after_ = std::min(tests, halted_after_.value_or(tests));
}

void WorkerWatch::Abandon(TestId test, Verdict verdict,
                          const std::string& reason) {
  if (!lease_.EarnsVerdict(test)) return;

  context_.ledger.Abandon(test, lease_.iteration, verdict, reason);
}

void WorkerWatch::RunAgain(Flight& flight) {
  flight.transcript = {};
  if (lease_.EarnsVerdict(flight.test))
    context_.scheduler.Queue({{flight.test},
                              lease_.iteration,
                              lease_.attempt,
                              Purpose::kVerdicts,
                              Duration()});
}

// Once a test is alone, GoogleTest's word on its suite is its word on the test.
bool WorkerWatch::Doubt(Flight& flight) {
  if (!context_.scheduler.grouping().SetApart(flight.test)) return false;
  flight.attempt.outcome = Outcome::kFailed;
  flight.transcript.MoveInto(flight.attempt);
  tally_.Add(flight.test, lease_.attempt, flight.attempt,
             /*is_expected=*/false);
  if (lease_.EarnsVerdict(flight.test))
    context_.ledger.Doubt(flight.test, lease_.iteration,
                          std::move(flight.attempt));
  RunAgain(flight);
  return true;
}

// A stock binary's main may switch fail_fast on, unknown to us. GoogleTest then
// skips the tests after a failure, each without a word, at its own first line.
bool WorkerWatch::WasPassedOver(const Flight& flight) const {
  const std::vector<Part>& parts = flight.transcript.parts();
  const int line = context_.catalog.tests[flight.test].line;
  return context_.catalog.BinaryOf(flight.test).abilities.is_stock &&
         tally_.FailedBefore(flight.attempt.tests_before) &&
         parts.size() == 1 && parts.front().message.empty() &&
         (line == 0 || parts.front().line == line);
}

void WorkerWatch::Conclude(Flight& flight, Outcome outcome) {
  Attempt& attempt = flight.attempt;
  const TestId test = flight.test;
  if (outcome == Outcome::kSkipped) {
    if (halted_after_ && attempt.tests_before >= *halted_after_) {
      flight.transcript = {};
      return Abandon(test, Verdict::kCancelled,
                     "cancelled by --gtest_fail_fast");
    }
    // The failure that it gave way to may yet be excused.
    if (WasPassedOver(flight) && !context_.ledger.HasFailure())
      return RunAgain(flight);
  }
  if (outcome == Outcome::kFailed) NoteFailureAfter(attempt.tests_before + 1);
  const bool finished_well =
      outcome == Outcome::kPassed || outcome == Outcome::kSkipped;
  attempt.outcome = finished_well && flight.transcript.HasFailure()
                        ? Outcome::kFailed
                        : outcome;
  flight.transcript.MoveInto(attempt);
  if (attempt.outcome > Outcome::kFailed)
    attempt.stacks = context_.pool.Resolve(request_.process, attempt.output);
  if (request_.runs_entry) {
    entry_.entry = test;
    entry_.iteration = lease_.iteration;
    entry_.number = lease_.attempt;
    entry_.attempt = std::move(attempt);
    return context_.entries.Take(std::move(entry_), context_.now.active);
  }
  if (finished_well) tally_.NoteRaces(test, attempt);
  const bool is_expected = !lease_.EarnsVerdict(test) &&
                           IsExcused(attempt, context_.plan.policies.For(test));
  tally_.Add(test, lease_.attempt, attempt, is_expected);
  if (!lease_.EarnsVerdict(test)) {
    if (WentWrong(attempt.outcome) && !is_expected)
      context_.exit_checks.NoteWentWrong(test, attempt, lease_.purpose,
                                         NewError(""));
  } else if (context_.ledger.Append(test, lease_.iteration,
                                    std::move(attempt))) {
    context_.ledger.AwaitRerun(test, lease_.iteration);
    context_.scheduler.Queue(
        {{test},
         lease_.iteration,
         lease_.attempt + 1,
         Purpose::kVerdicts,
         Later(context_.now.active, context_.record.settings.rerun_delay)});
  } else {
    context_.ledger.Settle(test, lease_.iteration);
  }
}

void WorkerWatch::Stop(std::optional<Outcome> outcome, std::string cause,
                       Force first) {
  if (!context_.catalog.binaries[request_.binary].abilities.shows_stacks)
    first = std::max(first, Force::kTerminate);
  if (stopping_) return;
  watchdog_.BeginStopping(context_.now.active, first);
  stopping_ = Stopping{outcome, std::move(cause), "", context_.now.wall, false};
  process().wants_lease = false;
  process().spent = true;
  // Its tests would only hang the next worker in the same set-up.
  if (phase_ == Phase::kSuiteSetUp) return;
  // Its tests need not wait for it to die, and it must not start another.
  context_.scheduler.Requeue(context_.scheduler.TakeBack(request_.worker));
}

void WorkerWatch::On(Misbehaved& event) {
  if (stopping_) return;
  Stop(std::nullopt, std::move(event.message), Force::kKill);
  stopping_->phase = std::move(event.phase);
  stopping_->moved_on = true;
}

void WorkerWatch::On(OutputOverflowed& /*event*/) {
  Stop(Outcome::kCrashed,
       "was killed for printing more than --parallel_max_output", Force::kKill);
}

void WorkerWatch::OnLimit() {
  if (!in_flight_) {
    return Stop(
        Outcome::kTimedOut,
        absl::StrCat("was still running after ", FormatDuration(SetupLimit()),
                     " (--parallel_setup_timeout)"),
        Force::kStacks);
  }
  context_.scheduler.grouping().NoteRun(flight_.test, false);
  context_.scheduler.Requeue(context_.scheduler.TakeBack(request_.worker));
  // If it has claimed its next test, this one has finished, and word of that is
  // on its way. A kill now would hit the next.
  if (process().lasting && slot().Unstarted() > 0 &&
      !std::exchange(extended_, true))
    return watchdog_.Extend(context_.now.active);
  Stop(Outcome::kTimedOut,
       absl::StrCat(
           "timed out after ",
           limit_explained_.empty()
               ? context_.plan.policies.For(flight_.test).timeout_explained
               : limit_explained_),
       Force::kStacks);
}

bool WorkerWatch::RunsOn() const {
  return !process().lasting && !halted_after_ && slot().Unstarted() > 0;
}

void WorkerWatch::Cancel(const Cancellation& cancellation) {
  cancellation_ = cancellation;
  // A batch cannot be held back from its next test, so it gets no time.
  const bool can_wind_down = cancellation.urgent
                                 ? !in_flight_ && phase_ >= Phase::kBetweenTests
                                 : true;
  cancel_at_ = std::min(
      cancel_at_,
      context_.now.active + (can_wind_down && !RunsOn() ? kGrace : Duration()));
}

bool WorkerWatch::IsDueToBeCancelled() const {
  return cancellation_ && !stopping_ &&
         (cancellation_->urgent || (in_flight_ && !halted_after_) || RunsOn());
}

Duration WorkerWatch::NextDue() const {
  return std::min(watchdog_.NextDue(),
                  IsDueToBeCancelled() ? cancel_at_ : kNever);
}

void WorkerWatch::Advance() {
  const Duration now = context_.now.active;
  if (watchdog_.IsPastLimit(now)) {
    OnLimit();
  } else if (IsDueToBeCancelled() && now >= cancel_at_) {
    Stop(Outcome::kCancelled,
         absl::StrCat("was cancelled by ", cancellation_->reason),
         cancellation_->with_stacks ? Force::kStacks : Force::kTerminate);
  }
  if (watchdog_.TakeNotice(now)) context_.reporter.Noticed(Describe());
  if (const std::optional<Force> force = watchdog_.TakeForce(now))
    context_.pool.Stop(request_.process, *force);
}

std::string WorkerWatch::Describe() const {
  const std::string worker = WorkerName(request_.worker);
  if (process().wants_lease) return absl::StrCat(worker, ": idle");
  const Duration elapsed = std::chrono::floor<std::chrono::milliseconds>(
      watchdog_.Elapsed(context_.now.active));
  return absl::StrCat(worker, ": ",
                      !in_flight_ ? PhaseText()
                      : entry_.in_flight.empty()
                          ? context_.catalog.FullName(flight_.test)
                          : entry_.in_flight,
                      " is still running after ", FormatDuration(elapsed));
}

void WorkerWatch::On(NotStarted& event) {
  if (!event.out_of_resources) ReportDeath(event.message);
  ending_ = Ending{event.out_of_resources ? Ending::Kind::kOutOfResources
                                          : Ending::Kind::kDied,
                   phase_, 0, false, std::move(event.message)};
}

void WorkerWatch::On(Exited& event) {
  for (auto& [test, flight] : std::exchange(unresolved_, {})) {
    Abandon(test, Verdict::kLost, "its worker never said how it went");
  }
  const Phase phase = phase_;
  const Ending::Kind kind =
      in_flight_ ? EndInTest(event.status) : EndOutsideTest(event.status);
  ending_ = Ending{kind,
                   phase,
                   suite_,
                   tests_started_ > 0,
                   stopping_ && !stopping_->outcome ? stopping_->cause : "",
                   flight_.test};
  if (kind == Ending::Kind::kOrderly &&
      (event.status.ok() || !tally_.FailedBefore(UINT32_MAX))) {
    context_.exit_checks.NoteMade(tally_.finished_well());
  } else {
    context_.exit_checks.NoteHidden(tally_.finished_well());
  }
  if (holds_locks_) context_.pool.Lock(request_.process, {});
  if (!tally_.Races().empty() && phase != Phase::kExit) {
    // Its exit status would have failed the run, and now nothing else will.
    RunError error = NewError(tally_.Races());
    error.phase = PhaseName(Phase::kExit);
    context_.ledger.AddError(std::move(error));
  }
}

Ending::Kind WorkerWatch::EndInTest(const ExitStatus& status) {
  // In process the exit itself is witnessed, even where its status is not.
  const bool was_seen =
      status.code || !status.signal.empty() || context_.plan.in_process;
  const std::string subtest = flight_.transcript.SubtestInFlight();
  const Duration end =
      stopping_ ? std::max(stopping_->at, flight_.attempt.start) : at_;
  Land(/*has_finished=*/false);
  if (stopping_ ? !stopping_->outcome : !was_seen) {
    Abandon(flight_.test, Verdict::kLost,
            absl::StrCat("it was running when ", WorkerName(request_.worker),
                         " could no longer be followed"));
    phase_transcript_ = std::move(flight_.transcript);
    ReportDeath(stopping_ ? stopping_->cause
                          : "the worker ended, and its exit status is unknown");
    return Ending::Kind::kDied;
  }
  Attempt& attempt = flight_.attempt;
  attempt.elapsed = end - attempt.start;
  attempt.exit = status;
  attempt.cause = stopping_
                      ? std::string(absl::StripPrefix(stopping_->cause, "was "))
                      : absl::StrCat("crashed while running this test: ",
                                     status.Describe());
  if (!subtest.empty())
    absl::StrAppend(&attempt.cause, ", in subtest \"", subtest, "\"");
  Conclude(flight_, stopping_ ? *stopping_->outcome : Outcome::kCrashed);
  return stopping_ ? Ending::Kind::kStopped : Ending::Kind::kCrashed;
}

Ending::Kind WorkerWatch::EndOutsideTest(const ExitStatus& status) {
  if (stopping_ && stopping_->outcome == Outcome::kCancelled) {
    if (phase_transcript_.HasOutput()) {
      Attempt said;
      phase_transcript_.MoveInto(said);
      context_.pool.Resolve(request_.process, said.output);
      phase_transcript_.AddOutput({std::move(said.output), 0, ""});
    }
    if (cancellation_->urgent && phase_ != Phase::kBetweenTests)
      context_.ledger.Warn(absl::StrCat(WorkerName(request_.worker), " ",
                                        stopping_->cause, " during ",
                                        PhaseText()));
    LeavePhase();
    return Ending::Kind::kStopped;
  }
  if (stopping_ && stopping_->spared) {
    context_.ledger.Warn(absl::StrCat(
        WorkerName(request_.worker),
        " was killed without its tear-down: a test finished just as its time "
        "ran out"));
    LeavePhase();
    return Ending::Kind::kStopped;
  }
  if (stopping_) {
    ReportDeath(stopping_->outcome
                    ? absl::StrCat("the worker ", stopping_->cause)
                    : stopping_->cause);
    return stopping_->outcome ? Ending::Kind::kHung : Ending::Kind::kDied;
  }
  const std::string printed = phase_transcript_.Text();
  // To CTest, that status is a failure.
  const bool says_skipped = !context_.plan.For(request_.binary).is_of_entries &&
                            tally_.SkipsExplain(status, printed);
  const bool is_sound =
      status.ok() || says_skipped || tally_.FailuresExplain(status, printed);
  if (phase_ != Phase::kExit || !is_sound) {
    const std::string after =
        tally_.Races().empty() ? "" : ", after " + tally_.Races();
    ReportDeath(absl::StrCat(
        "the worker died outside any test: ", status.Describe(), after));
    return Ending::Kind::kDied;
  }
  if (const std::string report = ValgrindReport(printed); !report.empty()) {
    ReportDeath(absl::StrCat("Valgrind found errors: ", report));
    return Ending::Kind::kDied;
  }
  if (says_skipped) context_.ledger.NoteSaysSkipped();
  const bool refused = environments_ && environments_ != Outcome::kPassed;
  const bool finished = dismissed_ || (!process().lasting && slot().given &&
                                       slot().Unstarted() == 0);
  if (!refused && !finished) {
    ReportDeath("the worker exited with status 0 before it had run its tests");
    return Ending::Kind::kQuitEarly;
  }
  LeavePhase();
  return Ending::Kind::kOrderly;
}

void WorkerWatch::ReportDeath(std::string message) {
  Attempt said;
  std::exchange(phase_transcript_, {}).MoveInto(said);
  RunError error = NewError(std::move(message));
  if (stopping_ && !stopping_->phase.empty()) error.phase = stopping_->phase;
  error.output = std::move(said.output);
  error.stacks = context_.pool.Resolve(request_.process, error.output);
  error.sanitizer_reports = std::move(said.sanitizer_reports);
  context_.ledger.AddError(std::move(error));
  LeavePhase();
}

}  // namespace gtest_parallel::internal
