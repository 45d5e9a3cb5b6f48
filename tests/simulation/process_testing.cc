#include "tests/simulation/process_testing.h"

#include <algorithm>
#include <chrono>
#include <variant>

#include "gtest_parallel/model/filter.h"

namespace gtest_parallel::internal {
namespace {

Deed NextDeed(const Script& script, uint32_t& runs) {
  return script[std::min<size_t>(runs++, script.size() - 1)];
}

Outcome OutcomeOf(Act act) {
  if (act == Act::kFail) return Outcome::kFailed;
  return act == Act::kSkip ? Outcome::kSkipped : Outcome::kPassed;
}

Part PartOf(Outcome outcome) {
  Part part;
  part.is_skip = outcome == Outcome::kSkipped;
  part.message = part.is_skip ? "not today" : "1 is not 2";
  return part;
}

}  // namespace

SimulatedProcess::SimulatedProcess(Machine& machine, StartRequest request,
                                   uint32_t life)
    : machine_(machine), request_(std::move(request)), life_(life) {
  if (request_.stage != Stage::kWorker) {
    if (Spawn()) CallHook();
    return;
  }
  // The wrapper starts a process only when it knows the lease.
  if (driver() >= Main::kUnlinked) {
    Say(LeaseWanted{});
    return;
  }
  if (!Spawn()) return;
  Perform(Phase::kCollection, request_.binary);
  Then([this] {
    Collected collected;
    for (const SuiteId suite : machine_.world.shifted_suites) {
      if (request_.worker > 0 &&
          machine_.world.record.catalog.suites[suite].binary == request_.binary)
        collected.shifted_suites.push_back(suite);
    }
    Say(std::move(collected));
  });
  if (driver() == Main::kLasting) {
    SetUpEnvironments([this] { AskForLease(); });
  } else {
    AskForLease();
  }
}

Main SimulatedProcess::driver() const {
  return MainOf(machine_.world.record.catalog.binaries[request_.binary]);
}

void SimulatedProcess::Proceed() {
  while (!steps_.empty() && !sleeping_ && !frozen_ && !dead_) {
    const auto fault = machine_.world.faults.find(machine_.story.steps++);
    if (fault != machine_.world.faults.end()) Strike(fault->second);
    if (frozen_ || dead_) return;
    const Step step = std::move(steps_.front());
    steps_.pop_front();
    step();
  }
}

void SimulatedProcess::Sleep(Duration time) {
  if (time == Duration()) return;
  sleeping_ = true;
  machine_.After(time, [this] {
    sleeping_ = false;
    Proceed();
  });
}

void SimulatedProcess::Strike(Fault fault) {
  ++machine_.story.faults;
  switch (fault) {
    case Fault::kKilled:
      return Die({"SIGKILL", std::nullopt});
    case Fault::kKilledSoon:
      return machine_.After(3ms, [this] { Die({"SIGKILL", std::nullopt}); });
    case Fault::kQuits:
      // Once it has said its last, quitting is no different from ending.
      return Die({"", 0}, false);
    case Fault::kFreezes:
      frozen_ = true;
      return;
    case Fault::kGoesDeaf:
      deaf_ = true;
      return;
    case Fault::kCannotExec:
    case Fault::kOutOfResources:
      machine_.next_start = fault;
      return;
    case Fault::kSigint:
      return machine_.interrupt("SIGINT");
    case Fault::kSigterm:
      return machine_.interrupt("SIGTERM");
    case Fault::kSuspended:
      machine_.suspended += std::chrono::hours(1);
      return;
    default:
      next_message_ = fault;
  }
}

void SimulatedProcess::Say(Event event) {
  // Nothing could show that a failure outside any test has gone missing.
  const bool is_only_evidence =
      !body_ && std::holds_alternative<PartRecorded>(event);
  if (!next_message_ || is_only_evidence) return Post(std::move(event), {});
  const Fault fault = *std::exchange(next_message_, std::nullopt);
  if (fault == Fault::kLate)
    return Post(std::move(event), machine_.world.lateness);
  life().corrupted = true;
  if (fault == Fault::kMissing &&
      (std::holds_alternative<TestFinished>(event) ||
       std::holds_alternative<TestLeft>(event)))
    seems_in_test_ = true;
  if (fault == Fault::kGarbled) Post(Misbehaved{"protocol", "garbage"}, {});
  if (fault != Fault::kDuplicate) return;
  Post(event, {});
  Post(std::move(event), {});
}

void SimulatedProcess::Post(Event event, Duration delay) {
  // An entry's events are made by the coordinator.
  if (!request_.runs_entry) delay += machine_.world.latency;
  last_delivery_ = std::max(last_delivery_, machine_.now + delay);
  Heard heard{std::move(event), machine_.Now().wall, {}};
  machine_.After(last_delivery_ - machine_.now,
                 [this, body = body_, heard = std::move(heard)]() mutable {
                   const Event& said = heard.event;
                   if (std::holds_alternative<LeaseWanted>(said))
                     wants_lease_ = true;
                   if (std::holds_alternative<TestStarted>(said) && body)
                     machine_.story.bodies[*body].unheeded =
                         life().stopped != kNever;
                   is_over_ = std::holds_alternative<Exited>(said) ||
                              std::holds_alternative<NotStarted>(said);
                   machine_.deliver(request_.process, std::move(heard));
                 });
}

bool SimulatedProcess::Spawn() {
  if (machine_.processes == machine_.world.most_processes)
    machine_.next_start = Fault::kOutOfResources;
  if (const auto fault = std::exchange(machine_.next_start, std::nullopt)) {
    dead_ = true;
    // The coordinator learns of it in its next round, among other news.
    Post(NotStarted{"cannot start", fault == Fault::kOutOfResources},
         machine_.world.sloth);
    // Trying is all that can be asked.
    if (request_.stage == Stage::kDown && fault == Fault::kCannotExec)
      ++life().clean_ups;
    return false;
  }
  ++machine_.processes;
  spawned_ = true;
  if (request_.stage == Stage::kDown) ++life().clean_ups;
  if (request_.stage == Stage::kWorker) {
    life().start = machine_.now;
    life().provisioned = true;
  }
  Sleep(machine_.world.start_up);
  return true;
}

void SimulatedProcess::Die(ExitStatus status, bool matters) {
  if (dead_) return;
  End(std::move(status));
  if (matters && !body_ && !request_.runs_entry) NoteTrouble();
}

void SimulatedProcess::NoteTrouble() {
  // Nothing tells it from trouble in that test, which a rerun may excuse.
  if (seems_in_test_) return;
  life().trouble_known =
      std::min(life().trouble_known, std::max(last_delivery_, machine_.now));
}

void SimulatedProcess::NoteSuiteOutcome(Outcome outcome) {
  if (lease_.fail_fast && outcome == Outcome::kFailed) halted_ = true;
}

void SimulatedProcess::End(ExitStatus status) {
  dead_ = true;
  if (spawned_) --machine_.processes;
  if (body_) machine_.story.bodies[*body_].end = machine_.now;
  if (request_.stage == Stage::kWorker) life().end = machine_.now;
  if (exiting_) life().exit_code = status.code;
  if (request_.runs_entry && spawned_) return EndEntry(std::move(status));
  for (const TestFinished& finished : unresolved_) Post(finished, {});
  Post(Exited{std::move(status)}, {});
}

void SimulatedProcess::CarryOut(Act act) {
  if (act == Act::kCrash) Die({"SIGSEGV", std::nullopt});
  if (act == Act::kExit) Die({"", 0}, false);
  if (act == Act::kThrow) {
    steps_.clear();
    Then([this] { Say(PhaseEntered{Phase::kExit}); });
    // After a failed test that status tells nothing, and exit checks follow.
    Then([this] { Die({"", 1}, !any_test_failed_); });
  }
  if (act == Act::kFlood) Post(OutputOverflowed{}, {});
  if (act == Act::kHangDeaf) deaf_ = true;
  frozen_ = act >= Act::kHang;
}

void SimulatedProcess::Perform(Phase phase, uint32_t owner) {
  Then([this, phase, owner] {
    const auto script = machine_.world.phases.find({phase, owner});
    deed_ =
        script == machine_.world.phases.end()
            ? Deed()
            : NextDeed(script->second, machine_.runs_of_phase[script->first]);
    Sleep(deed_.takes);
  });
  Then([this, phase] {
    phase_outcome_ = OutcomeOf(deed_.act);
    if (IsSuitePhase(phase)) NoteSuiteOutcome(phase_outcome_);
    if (phase_outcome_ != Outcome::kPassed)
      Say(PartRecorded{PartOf(phase_outcome_)});
    if (deed_.act == Act::kFail || deed_.act >= Act::kHang) NoteTrouble();
    CarryOut(deed_.act);
  });
}

void SimulatedProcess::Enter(Phase phase, SuiteId suite) {
  Then([this, phase, suite] {
    exiting_ = phase == Phase::kExit;
    Say(PhaseEntered{phase, suite});
  });
  if (phase == Phase::kBetweenTests) return;
  Perform(phase, IsSuitePhase(phase) ? suite : request_.binary);
}

void SimulatedProcess::SetUpEnvironments(Step next) {
  Enter(Phase::kEnvironmentSetUp);
  Then([this, next = std::move(next)] {
    Say(EnvironmentsSetUp{phase_outcome_});
    if (phase_outcome_ != Outcome::kPassed) return Leave();
    next();
  });
}

void SimulatedProcess::EnterSuite(SuiteId suite) {
  if (suite_ == suite && suite_iteration_ == lease_.iteration) return;
  LeaveSuite();
  suite_ = suite;
  suite_iteration_ = lease_.iteration;
  Enter(Phase::kSuiteSetUp, suite);
  Then([this] { suite_skips_ = phase_outcome_ != Outcome::kPassed; });
}

void SimulatedProcess::LeaveSuite() {
  if (!suite_) return;
  Enter(Phase::kSuiteTearDown, *std::exchange(suite_, std::nullopt));
  Enter(Phase::kBetweenTests);
}

void SimulatedProcess::BeginBody(TestId test) {
  const World& world = machine_.world;
  deed_ = suite_skips_ || halted_
              ? Deed{Act::kSkip}
              : NextDeed(world.scripts[world.script_of[test]],
                         machine_.runs_of_test[test]);
  body_ = machine_.story.bodies.size();
  machine_.story.bodies.push_back(
      {test, life_, lease_.iteration, machine_.now, kNever, std::nullopt});
  machine_.story.bodies.back().passed_over = halted_;
}

Body& SimulatedProcess::EndBody() {
  Body& body = machine_.story.bodies[*std::exchange(body_, std::nullopt)];
  body.end = machine_.now;
  body.outcome = OutcomeOf(deed_.act);
  NoteSuiteOutcome(*body.outcome);
  any_test_failed_ = any_test_failed_ || body.outcome == Outcome::kFailed;
  return body;
}

void SimulatedProcess::RunEntry() {
  const World& world = machine_.world;
  const TestId entry = lease_.tests.front();
  const bool is_whole = world.record.catalog.IsWholeEntry(entry);
  if (!is_whole) BeginBody(entry);
  Post(EnvironmentsSetUp{}, {});
  Post(TestStarted{entry}, {});
  printed_.filter = lease_.filter.empty() ? "*" : lease_.filter;
  for (const TestId test : world.Inside(entry)) {
    if (Filter(printed_.filter).Matches(world.record.catalog.FullName(test)))
      RunInnerTest(test);
  }
  Then([this, is_whole] {
    const auto script =
        machine_.world.phases.find({Phase::kExit, request_.binary});
    if (is_whole) {
      deed_ =
          script == machine_.world.phases.end()
              ? Deed()
              : NextDeed(script->second, machine_.runs_of_phase[script->first]);
    }
    exiting_ = true;
    Sleep(deed_.takes);
  });
  Then([this] {
    if (deed_.act == Act::kCrash || deed_.act >= Act::kHang)
      return CarryOut(deed_.act);
    life().is_red_outside = deed_.act == Act::kFail || deed_.act == Act::kThrow;
    End({"", life().is_red_outside || any_test_failed_ ? 1 : 0});
  });
}

void SimulatedProcess::RunInnerTest(TestId test) {
  const std::string name = machine_.world.record.catalog.FullName(test);
  ++printed_.unstarted;
  Then([this, test, name] {
    --printed_.unstarted;
    BeginBody(test);
    Post(InnerTestStarted{name}, {});
    Sleep(deed_.takes);
  });
  Then([this] {
    deed_.act == Act::kThrow ? Die({"", 1}) : CarryOut(deed_.act);
  });
  Then([this, name] {
    const Body& body = EndBody();
    Attempt attempt;
    attempt.outcome = *body.outcome;
    attempt.tests_before = static_cast<uint32_t>(printed_.tests.size());
    attempt.start = body.start - life().start;
    attempt.elapsed = body.end - body.start;
    if (attempt.outcome != Outcome::kPassed)
      attempt.parts = {PartOf(attempt.outcome)};
    printed_.tests.emplace_back(name, std::move(attempt));
    Post(InnerTestStarted{}, {});
  });
}

void SimulatedProcess::EndEntry(ExitStatus status) {
  const TestId entry = lease_.tests.front();
  const bool is_whole = machine_.world.record.catalog.IsWholeEntry(entry);
  const bool is_in_inner_test = is_whole && body_;
  const bool has_ruling =
      status.code && life().stopped == kNever && !is_in_inner_test;
  const Outcome ruling = status.ok() ? Outcome::kPassed : Outcome::kFailed;
  if (is_whole) {
    const bool is_explained =
        is_in_inner_test || (has_ruling && !life().is_red_outside);
    life().is_red_outside = !is_explained;
    if (!is_explained) printed_.outside.emplace().outcome = Outcome::kFailed;
    printed_.tests_tell_all =
        has_ruling && is_explained && printed_.unstarted == 0;
    for (auto& [name, attempt] : printed_.tests)
      attempt.is_forgiven = has_ruling && status.ok();
    Post(printed_, {});
  } else if (has_ruling) {
    machine_.story.bodies[*body_].outcome = ruling;
  }
  if (has_ruling) {
    Post(TestFinished{entry, ruling}, {});
    Post(PhaseEntered{Phase::kExit}, {});
    status = {"", 0};
  }
  Post(Exited{std::move(status)}, {});
}

void SimulatedProcess::RunTest(TestId test) {
  Then([this, test] {
    BeginBody(test);
    Say(TestStarted{test});
    Sleep(deed_.takes);
  });
  Then([this] {
    if (OutcomeOf(deed_.act) != Outcome::kPassed && driver() != Main::kOpaque)
      Say(PartRecorded{PartOf(OutcomeOf(deed_.act))});
    CarryOut(deed_.act);
  });
  Then([this] { FinishTest(); });
}

void SimulatedProcess::FinishTest() {
  const Body& body = EndBody();
  const TestFinished finished{body.test, *body.outcome};
  if (driver() != Main::kUnlinked) return Say(finished);
  Say(TestLeft{body.test, std::chrono::floor<std::chrono::milliseconds>(
                              body.end - body.start)});
  if (finished.outcome == Outcome::kPassed) return Post(finished, {});
  unresolved_.push_back(finished);
}

void SimulatedProcess::Leave() {
  LeaveSuite();
  Enter(Phase::kEnvironmentTearDown);
  Exit();
}

void SimulatedProcess::Exit() {
  Enter(Phase::kExit);
  Then([this] {
    End({"", driver() == Main::kUnlinked && any_test_failed_ ? 1 : 0});
  });
}

void SimulatedProcess::CallHook() {
  const bool provides = request_.stage == Stage::kProvision;
  Perform(provides ? Phase::kProvisionHook : Phase::kDownHook, request_.binary);
  Then([this, provides] {
    if (phase_outcome_ != Outcome::kPassed) return;
    if (provides) life().provisioned = true;
    Say(HookReturned{});
  });
  Then([this] { End({"", 0}); });
}

void SimulatedProcess::AskForLease() {
  Then([this] { Say(LeaseWanted{}); });
}

void SimulatedProcess::RunNextOfLease() {
  Then([this] {
    if (claimed_ >= lease_.tests.size()) {
      if (lease_.leave_suite) LeaveSuite();
      return AskForLease();
    }
    const TestId test = lease_.tests[claimed_++];
    EnterSuite(machine_.world.record.catalog.tests[test].suite);
    RunTest(test);
    RunNextOfLease();
  });
}

void SimulatedProcess::Give(const Lease& lease) {
  wants_lease_ = false;
  // Only a corrupt message makes the core answer a question that was not asked.
  if (dead_ || !steps_.empty()) return;
  lease_ = lease;
  claimed_ = 0;
  if (!life().first_leased) life().first_leased = lease.tests.front();
  if (driver() < Main::kUnlinked) {
    Sleep(machine_.world.latency);
  } else if (!Spawn()) {
    return;
  }
  if (request_.runs_entry) return RunEntry();
  if (driver() == Main::kLasting) return RunNextOfLease();
  if (driver() == Main::kOpaque) {
    RunTest(lease.tests.front());
    return Exit();
  }
  SetUpEnvironments([this] {
    std::sort(lease_.tests.begin(), lease_.tests.end());
    for (const TestId test : lease_.tests) {
      EnterSuite(machine_.world.record.catalog.tests[test].suite);
      RunTest(test);
    }
    Leave();
  });
}

void SimulatedProcess::Dismiss() {
  wants_lease_ = false;
  if (dead_ || !steps_.empty()) return;
  if (driver() >= Main::kUnlinked) {
    Post(PhaseEntered{Phase::kExit}, {});
    return End({"", 0});
  }
  Sleep(machine_.world.latency);
  if (driver() == Main::kLasting) return Leave();
  Exit();
}

size_t SimulatedProcess::TakeBack(size_t keep) {
  lease_.tests.resize(std::min(lease_.tests.size(), std::max(keep, claimed_)));
  return lease_.tests.size();
}

void SimulatedProcess::Stop(Force force) {
  if (request_.stage == Stage::kWorker) {
    life().stopped = std::min(life().stopped, machine_.now);
    life().forces.emplace_back(force, machine_.now);
  }
  if (force == Force::kStacks || machine_.world.plan.in_process) return;
  machine_.After(machine_.world.latency, [this, force] {
    if (dead_ || (deaf_ && force == Force::kTerminate)) return;
    if (request_.stage == Stage::kWorker) life().killed_by_core = true;
    End({force == Force::kKill ? "SIGKILL" : "SIGTERM", std::nullopt});
  });
}

}  // namespace gtest_parallel::internal
