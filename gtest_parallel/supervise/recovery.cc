#include "gtest_parallel/supervise/recovery.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {

bool HasSelectedTest(const Catalog& catalog, SuiteId suite) {
  const auto first = catalog.tests.begin() + catalog.suites[suite].first;
  return std::any_of(
      first, first + catalog.suites[suite].size,
      [](const Test& test) { return test.selection == Selection::kSelected; });
}

void Recovery::AddError(int worker, BinaryId binary, std::string phase,
                        std::string message) {
  RunError error;
  error.worker = WorkerName(worker);
  error.binary = catalog_.binaries[binary].name;
  error.phase = std::move(phase);
  error.message = std::move(message);
  ledger_.AddError(std::move(error));
}

void Recovery::NoteEnvironments(int worker, BinaryId binary, Outcome outcome,
                                const std::string& message) {
  BinaryState& state = binaries_[binary];
  if (outcome == Outcome::kPassed) {
    state.ever_ready = true;
    scheduler_.AllowStarts(binary, true);
    return;
  }
  if (outcome == Outcome::kSkipped) state.skipped_in = worker;
  state.refusal = outcome == Outcome::kSkipped
                      ? absl::StrCat("an Environment skipped all tests",
                                     message.empty() ? "" : ": ", message)
                      : "an Environment failed to set up";
  FailStart(worker, binary, true);
}

void Recovery::FailStart(int worker, BinaryId binary, bool for_all) {
  troubled_ = true;
  scheduler_.Retire(worker, binary);
  // Until one process gets through, trying each idle slot would only repeat it.
  if (for_all && !binaries_[binary].ever_ready)
    scheduler_.AllowStarts(binary, false);
}

bool Recovery::DrawRestart(int worker, const SlotProcess& process) {
  const int64_t cap = plan_.max_restarts;
  if (binaries_[process.binary].restarts++ < cap) return true;
  troubled_ = true;
  scheduler_.Retire(worker, process.binary);
  AddError(
      worker, process.binary, "restart budget",
      absl::StrCat(WorkerName(worker),
                   " died and is not replaced: the run may restart workers ",
                   Plural(static_cast<size_t>(cap), "time"),
                   ". Raise the cap with --parallel_max_restarts=N or "
                   "--parallel_max_restarts=unlimited"));
  return false;
}

// Else a lead-in that ends its process would be tried for ever.
void Recovery::DropVainLeadIn(const Slot& slot) {
  const Unit& unit = *slot.unit;
  const auto started =
      unit.tests.begin() + static_cast<ptrdiff_t>(slot.started);
  if (!std::all_of(unit.tests.begin(), started,
                   [&](TestId test) { return unit.LeadsIn(test); }))
    return;
  for (const TestId test : unit.lead_in)
    scheduler_.grouping().NoteRun(test, false);
}

void Recovery::Handle(int worker, const Ending& ending) {
  Slot& slot = scheduler_.SlotOf(worker);
  const SlotProcess process = *slot.process;
  const bool was_given = slot.given;
  if (was_given) DropVainLeadIn(slot);
  // A unit that waited for this process to make way stays for the next one.
  const bool stays = ending.kind == Ending::Kind::kOrderly && !was_given &&
                     slot.unit && slot.CanRun(slot.unit->needs.binary);
  const Unit rest = stays ? Unit() : scheduler_.Vacate(worker);
  slot.process.reset();
  if (ending.kind == Ending::Kind::kQuitEarly) {
    if (!ending.started_a_test) FailStart(worker, process.binary, false);
    if (was_given && !plan_.in_process)
      return Abandon(
          rest, Verdict::kLost,
          absl::StrCat(WorkerName(worker), " exited without running it"));
  }
  if (plan_.in_process && ending.kind != Ending::Kind::kOrderly &&
      ending.kind != Ending::Kind::kStopped) {
    FailStart(worker, process.binary, false);
    scheduler_.Requeue(rest);
    return AbandonOrphans();
  }
  const bool may_run =
      Recover(worker, process, ending, was_given ? rest.attempt : 1);
  // Serial tests pass to the next host. Others that the worker never had are
  // not its lease.
  if (may_run || rest.needs.serial || !was_given) {
    scheduler_.Requeue(rest);
  } else {
    Abandon(rest, Verdict::kLost,
            absl::StrCat("leased to ", WorkerName(worker),
                         ", which died and may not be restarted"));
  }
  AbandonOrphans();
}

bool Recovery::Recover(int worker, const SlotProcess& process,
                       const Ending& ending, uint32_t attempt) {
  switch (ending.kind) {
    case Ending::Kind::kOrderly:
    case Ending::Kind::kStopped:
    case Ending::Kind::kQuitEarly:
      return true;
    case Ending::Kind::kOutOfResources:
      MakeDoWithLess(worker, process, ending);
      return true;
    case Ending::Kind::kCrashed:
      scheduler_.SlotOf(worker).has_crashed = true;
      if (attempt > 1 || restarted_for_.count(ending.test) > 0 ||
          plan_.policies.For(ending.test).IsQuarantined() ||
          plan_.For(process.binary).is_of_entries)
        return true;
      if (!DrawRestart(worker, process)) return false;
      restarted_for_.insert(ending.test);
      return true;
    case Ending::Kind::kDied:
    case Ending::Kind::kHung:
      return RecoverOutsideTest(worker, process, ending);
  }
  return true;
}

bool Recovery::RecoverOutsideTest(int worker, const SlotProcess& process,
                                  const Ending& ending) {
  // It was going anyway.
  if (process.leaving && ending.phase >= Phase::kSuiteTearDown) return true;
  scheduler_.SlotOf(worker).has_crashed = true;
  if (ending.phase == Phase::kSuiteSetUp) {
    SuiteState& suite = suites_[ending.suite];
    // A set-up that has worked before gets one more chance.
    if (++suite.deaths >= (suite.host ? 2 : 1)) {
      troubled_ = true;
      doomed_suites_.emplace_back(
          ending.suite,
          ending.message.empty()
              ? absl::StrCat("the ",
                             PhaseName(Phase::kSuiteSetUp,
                                       catalog_.suites[ending.suite].name),
                             " killed or hung its worker")
              : "its worker could not be followed: " + ending.message);
    }
    if (suite.deaths > 1) return true;
  } else if (!ending.started_a_test) {
    // A replacement would die the same way, having run nothing either.
    FailStart(worker, process.binary,
              ending.phase != Phase::kProvisionHook &&
                  ++binaries_[process.binary].failed_starts >= 2);
    return true;
  }
  return ending.kind == Ending::Kind::kHung || DrawRestart(worker, process);
}

void Recovery::MakeDoWithLess(int worker, const SlotProcess& process,
                              const Ending& ending) {
  troubled_ = true;
  if (scheduler_.AnySlot(
          [](const Slot& slot) { return slot.process.has_value(); })) {
    scheduler_.Retire(worker, std::nullopt);
    return ledger_.Warn(absl::StrCat("running with fewer workers than ",
                                     plan_.workers, ": ", ending.message));
  }
  // The slot tries again, unless this start had the machine to itself.
  if (scheduler_.HooksAreRunning()) {
    cramped_ = true;
    return;
  }
  if (process.workers_ended_before < workers_ended_) return;
  scheduler_.Retire(worker, std::nullopt);
  AddError(worker, process.binary, PhaseName(ending.phase), ending.message);
}

void Recovery::Abandon(const Unit& unit, Verdict verdict,
                       const std::string& reason) {
  for (const TestId test : unit.tests) {
    if (unit.runs_entry) {
      entries_.Abandon(test, unit.iteration, verdict, reason);
    } else if (unit.EarnsVerdict(test)) {
      ledger_.Abandon(test, unit.iteration, verdict, reason);
    }
  }
}

void Recovery::AbandonOrphans() {
  if (!troubled_) return;
  for (const auto& [suite, reason] : std::exchange(doomed_suites_, {})) {
    for (const Unit& unit :
         scheduler_.Recall(suite, [](const Unit&) { return true; }))
      Abandon(unit, Verdict::kLost, reason);
  }
  const std::string no_worker =
      plan_.in_process ? "no worker can replace one that ran in process"
                       : "no worker was left to run it";
  for (BinaryId binary = 0; binary < binaries_.size(); ++binary) {
    if (scheduler_.CanAnySlotRun(binary)) continue;
    const BinaryState& state = binaries_[binary];
    const bool refused = !state.ever_ready && !state.refusal.empty();
    for (const Unit& unit : scheduler_.Drain(binary)) {
      Abandon(unit, refused ? Verdict::kSkipped : Verdict::kLost,
              refused ? state.refusal : no_worker);
    }
  }
}

bool Recovery::CanRunAnything() const {
  if (!troubled_) return true;
  for (SuiteId suite = 0; suite < catalog_.suites.size(); ++suite) {
    if (scheduler_.CanAnySlotRun(catalog_.suites[suite].binary) &&
        HasSelectedTest(catalog_, suite))
      return true;
  }
  return false;
}

void Recovery::CheckEnvironments() {
  for (BinaryId binary = 0; binary < binaries_.size(); ++binary) {
    const BinaryState& state = binaries_[binary];
    if (!state.ever_ready || !state.skipped_in) continue;
    AddError(*state.skipped_in, binary, PhaseName(Phase::kEnvironmentSetUp),
             "an Environment skipped in some workers and not in others; it "
             "must decide alike in all");
  }
}

}  // namespace gtest_parallel::internal
