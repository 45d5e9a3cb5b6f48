#include "gtest_parallel/core/worker_watch.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <variant>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace gtest_parallel::internal {
namespace {

// Tests that are heard of together are laid end to end, which may reach this
// far into the future.
constexpr Duration kMostLead = std::chrono::milliseconds(10);
// The most that a time in whole milliseconds leaves out.
constexpr Duration kRoundedOff = std::chrono::microseconds(999);

}  // namespace

WorkerWatch::WorkerWatch(Context& context, Recovery& recovery,
                         StartRequest request)
    : context_(context),
      recovery_(recovery),
      request_(std::move(request)),
      at_(context.now.wall),
      phase_start_(at_) {
  watchdog_.Restart(context_.now.active, context_.plan.setup_timeout);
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
  occupant().in_suite_set_up = phase == Phase::kSuiteSetUp;
  occupant().busy_since = context_.now.active;
  extended_ = false;
  watchdog_.Restart(context_.now.active, context_.plan.setup_timeout);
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
        " change places between processes (ValuesIn over an unordered "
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
  if (event.phase == Phase::kSuiteSetUp) occupant().suite = event.suite;
  if (event.phase == Phase::kSuiteTearDown) occupant().suite.reset();
  if (event.phase >= Phase::kEnvironmentTearDown) {
    occupant().wants_lease = false;
    // One that leaves unbidden, with nothing done, would be started for ever.
    if (slot().given && slot().Unstarted() == 0 && tests_started_ > 0)
      occupant().leaving = true;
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
  context_.estimates.NoteStartUp(
      request_.binary, at_ - context_.record.processes[request_.process].start);
  recovery_.NoteEnvironments(request_.worker, request_.binary, event.outcome,
                             skip_message_);
  if (event.outcome == Outcome::kPassed) return;
  occupant().leaving = true;
  context_.scheduler.Requeue(context_.scheduler.Vacate(request_.worker));
}

void WorkerWatch::On(LeaseWanted& /*event*/) {
  if (!MayMoveOn()) return;
  const bool unfinished =
      in_flight_ ||
      (slot().given && (slot().Unstarted() > 0 || !occupant().lasting));
  if (unfinished || occupant().wants_lease || occupant().leaving)
    return Violate("asked for more tests before it had run its own");
  if (slot().given) context_.scheduler.Vacate(request_.worker);
  if (leaves_suite_ && std::exchange(holds_locks_, false))
    context_.pool.Lock(request_.process, {});
  occupant().wants_lease = true;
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
  Occupant& self = occupant();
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
  const Duration limit = context_.plan.policies.For(event.test).timeout;
  // One that has met its limit already is not held to it so closely again.
  watchdog_.Restart(Later(context_.now.active, std::min(ahead, kGrace)),
                    EarnsVerdict(event.test) ? limit : Later(limit, limit));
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
  has_failure_ = true;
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
  if (event.owner == PropertyRecorded::Owner::kTest) {
    if (!EarnsVerdict(event.id)) return;
    if (IsInFlight(event.id))
      return flight_.transcript.SetProperty(event.key, std::move(event.value));
    if (const auto left = unresolved_.find(event.id); left != unresolved_.end())
      return left->second.transcript.SetProperty(event.key,
                                                 std::move(event.value));
  }
  if (event.owner == PropertyRecorded::Owner::kSuite && !IsOwnSuite(event.id))
    return Violate("named a suite that does not exist");
  context_.ledger.AddProperty(std::move(event), iteration_);
}

void WorkerWatch::Land() {
  in_flight_ = false;
  context_.scheduler.grouping().NoteRun(flight_.test, true);
  flight_.attempt.elapsed = at_ - flight_.attempt.start;
  context_.estimates.NoteTest(flight_.test, flight_.attempt.elapsed);
  occupant().test.reset();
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
  if (in_flight_ && !stopping_ && EarnsVerdict(flight_.test))
    context_.reporter.AttemptSoFar(flight_.test,
                                   flight_.transcript.SoFar(event.output));
}

void WorkerWatch::On(HookReturned& /*event*/) {
  Violate("returned from a hook that it was not running");
}

}  // namespace gtest_parallel::internal
