#include "gtest_parallel/supervise/run.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/order.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/model/together.h"

namespace gtest_parallel::internal {
namespace {

constexpr Duration kLeastPatience = std::chrono::milliseconds(1);
constexpr Duration kMostPatience = std::chrono::milliseconds(32);
constexpr Duration kBetweenTriesToLock = std::chrono::milliseconds(5);
constexpr int kMostVainTriesToShare = 16;
// Starting a process takes the coordinator's time. The first of many workers
// must not wait for their leases until the last has been started.
constexpr int kMostStartsInARow = 4;
// A slot waits for its worker-down hooks only if they pile up.
constexpr int kMostHooksPerSlot = 4;
// Of a repeat that is cut short, so many tests that never began are listed.
constexpr uint64_t kMostUnbegunTests = 100000;

// The load changes slowly, and does not yet show what has just been started.
constexpr Duration kBetweenLooksAtLoad = std::chrono::seconds(1);

// Whether the event can give a worker something new to do.
bool Stirs(const Event& event) {
  return std::holds_alternative<LeaseWanted>(event) ||
         std::holds_alternative<Exited>(event) ||
         std::holds_alternative<NotStarted>(event) ||
         std::holds_alternative<Collected>(event) ||
         std::holds_alternative<EnvironmentsSetUp>(event);
}

}  // namespace

std::vector<TestId> TestsInOrder(const RunRecord& record, const Plan& plan,
                                 BinaryId binary, int64_t iteration) {
  const Catalog& catalog = record.catalog;
  const std::optional<int> seed =
      record.shuffled ? std::optional(SeedOfIteration(record.seed, iteration))
                      : std::nullopt;
  std::vector<TestId> tests =
      plan.order ? *plan.order : StockOrder(catalog, binary, seed);
  const auto is_left_out = [&](TestId id) {
    const Test& test = catalog.tests[id];
    return plan.order ? catalog.SuiteOf(id).binary != binary
                      : test.selection != Selection::kSelected ||
                            test.way == Way::kInsideEntry;
  };
  tests.erase(std::remove_if(tests.begin(), tests.end(), is_left_out),
              tests.end());
  if (seed && !plan.order) {
    TogetherGroups groups;
    groups.Add(catalog, plan.policies, binary);
    groups.Unshuffle(tests);
  }
  return tests;
}

Run::Run(RunRecord& record, Plan& plan, Pool& pool, Reporter& reporter)
    : record_(record),
      plan_(plan),
      ledger_(record, plan, reporter),
      estimates_(record.catalog, plan.hints),
      scheduler_(record.catalog, plan, estimates_, pool),
      exit_checks_(record.catalog, plan, ledger_, scheduler_, reporter),
      entries_(record, plan.policies, plan, ledger_, scheduler_),
      context_{record,  record.catalog, plan, pool,          reporter,
               ledger_, scheduler_,     {},   plan.fail_fast},
      recovery_(record.catalog, plan, ledger_, scheduler_, entries_),
      sequence_(record, plan, ledger_, scheduler_, exit_checks_),
      selected_(record.catalog.binaries.size()) {
  for (BinaryId binary = 0; binary < selected_.size(); ++binary) Select(binary);
  const bool once =
      (record.repeat == 0 || record.repeat == 1) && record.unlisted == 0;
  record.workers =
      once ? static_cast<int>(std::clamp<size_t>(
                 selected_count_, 1, static_cast<size_t>(plan.workers)))
           : plan.workers;
  for (Binary& binary : record.catalog.binaries) {
    if (binary.first_worker >= record.workers) binary.first_worker.reset();
  }
  reporter.RunStarted(record);
  if (record.repeat != 0) OpenIteration();
}

void Run::Select(BinaryId binary) {
  selected_[binary] = TestsInOrder(record_, plan_, binary, 0);
  selected_count_ += selected_[binary].size();
  for (const TestId test : selected_[binary])
    has_serial_tests_ |= plan_.policies.For(test).serial;
}

bool Run::HasMoreIterations() const {
  return selected_count_ > 0 && !record_.settings.repeats_until_failure &&
         (record_.repeat < 0 || next_iteration_ < record_.repeat);
}

void Run::Admit(BinaryId binary, Instant now) {
  context_.now = now;
  Select(binary);
  estimates_.Grow();
  recovery_.Grow();
  scheduler_.Admit(binary);
  ledger_.Expect(selected_[binary], 0);
  context_.reporter.BinaryAdded(binary);
  Enter(binary, 0);
  sequence_.Advance();
  recovery_.AbandonOrphans();
  SetCpusAside(0);
  next_dispatch_ = patience_ = {};
}

void Run::Enter(BinaryId binary, int64_t iteration) {
  std::vector<TestId> tests =
      record_.shuffled && iteration > 0
          ? TestsInOrder(record_, plan_, binary, iteration)
          : selected_[binary];
  ledger_.SettleUnrunnable(tests, iteration);
  sequence_.Add(binary, tests);
}

void Run::OpenIteration() {
  const int64_t iteration = next_iteration_++;
  for (const std::vector<TestId>& tests : selected_)
    ledger_.Expect(tests, iteration);
  context_.reporter.IterationStarted(
      iteration, record_.shuffled ? SeedOfIteration(record_.seed, iteration)
                                  : record_.seed);
  sequence_.Open(iteration);
  for (BinaryId binary = 0; binary < selected_.size(); ++binary)
    Enter(binary, iteration);
  sequence_.Advance();
  recovery_.AbandonOrphans();
}

bool Run::OpenIterationIfDue() {
  // Iterations overlap, unless each has an order, or ends with a serial phase.
  const bool room = plan_.HasOrder()    ? sequence_.IsOver()
                    : has_serial_tests_ ? ledger_.Unsettled() == 0
                                        : scheduler_.backlog().lanes().empty();
  if (!HasMoreIterations() || !room || record_.unlisted > 0 ||
      !recovery_.CanRunAnything())
    return false;
  OpenIteration();
  return true;
}

void Run::Hear(ProcessId process, Heard heard, Instant now) {
  context_.now = now;
  const auto stages = workers_.find(process);
  if (stages == workers_.end()) return;
  if (Stirs(heard.event)) next_dispatch_ = patience_ = {};
  stages->second->Hear(heard);
  if (stages->second->IsOver()) {
    workers_.erase(stages);
    next_look_at_load_ = {};
    // Without an order, nothing waits for a binary but the end of the run.
    if (plan_.HasOrder())
      just_ended_.push_back(record_.processes[process].binary);
  } else {
    NoteTimers(*stages->second);
  }
}

void Run::NoteTimers(const WorkerStages& stages) {
  next_timer_ = std::min(next_timer_, stages.NextDue());
}

void Run::FireTimers() {
  next_timer_ = kNever;
  for (auto& [process, stages] : workers_) {
    if (stages->NextDue() <= context_.now.active) {
      stages->Advance();
      next_dispatch_ = {};
    }
    NoteTimers(*stages);
  }
}

void Run::Interrupt(const Cancellation& cancellation, Instant now) {
  context_.now = now;
  if (!record_.interrupted_by.empty()) return;
  record_.interrupted_by = cancellation.reason;
  Cancel(cancellation);
}

void Run::Cancel(const Cancellation& cancellation) {
  if (cancellation_ && (cancellation_->urgent || !cancellation.urgent)) return;
  cancellation_ = cancellation;
  ledger_.ForbidReruns();
  for (int worker = 0; worker < plan_.workers; ++worker)
    scheduler_.Requeue(scheduler_.TakeBack(worker));
  for (auto& [process, stages] : workers_) stages->Cancel(cancellation);
  next_timer_ = next_dispatch_ = {};
}

std::vector<std::pair<ProcessId, std::string>> Run::Describe(Instant now) {
  context_.now = now;
  std::vector<std::pair<ProcessId, std::string>> lines;
  lines.reserve(workers_.size());
  for (const auto& [process, stages] : workers_)
    lines.emplace_back(process, stages->Describe());
  std::sort(lines.begin(), lines.end(), [&](const auto& a, const auto& b) {
    return std::tie(record_.processes[a.first].worker, a.first) <
           std::tie(record_.processes[b.first].worker, b.first);
  });
  return lines;
}

Duration Run::Advance(Instant now) {
  context_.now = now;
  if (now.active >= plan_.run_timeout && !IsOver()) {
    Cancel({absl::StrCat("--parallel_run_timeout after ",
                         FormatDuration(plan_.run_timeout)),
            true, true});
  }
  if (context_.fail_fast && ledger_.HasFailure() && !cancellation_)
    Cancel({"--gtest_fail_fast", false, false});
  if (next_timer_ <= now.active) FireTimers();
  if (scheduler_.backlog().NextDue() <= now.active ||
      next_dispatch_ <= now.active)
    Dispatch();

  const bool is_urgent = cancellation_ && cancellation_->urgent;
  return std::min({next_timer_, next_dispatch_, scheduler_.backlog().NextDue(),
                   is_urgent ? kNever : plan_.run_timeout});
}

void Run::AbandonQueue() {
  if (!cancellation_) recovery_.AbandonOrphans();
  const std::string reason =
      cancellation_ ? absl::StrCat("cancelled by ", cancellation_->reason)
                    : "no worker could take it";
  for (const Unit& unit : scheduler_.Drain(std::nullopt))
    recovery_.Abandon(
        unit, cancellation_ ? Verdict::kCancelled : Verdict::kLost, reason);
  if (cancellation_) sequence_.Stop(Verdict::kCancelled, reason);
}

void Run::AdvanceSequence() {
  for (const BinaryId binary : std::exchange(just_ended_, {})) {
    const bool is_busy =
        scheduler_.backlog().HasWorkOf(binary) ||
        scheduler_.AnySlot([&](const Slot& slot) {
          return slot.unit && slot.unit->needs.binary == binary;
        }) ||
        std::any_of(workers_.begin(), workers_.end(), [&](const auto& worker) {
          return record_.processes[worker.first].binary == binary;
        });
    if (!is_busy) sequence_.NoteIdle(binary);
  }
}

bool Run::IsHeldUpByLoad() {
  if (context_.now.active >= next_look_at_load_) {
    spare_load_ = context_.pool.SpareLoad();
    next_look_at_load_ = Later(context_.now.active, kBetweenLooksAtLoad);
  }
  return spare_load_ <= 0 && !cancellation_ && !scheduler_.backlog().IsEmpty();
}

void Run::Dispatch() {
  next_dispatch_ = kNever;
  scheduler_.ReleaseDue(context_.now.active);
  if (cancellation_) {
    AbandonQueue();
  } else {
    AdvanceSequence();
  }
  int vain_tries = 0;
  const size_t most_workers = workers_.size() + kMostStartsInARow;
  // Workers that are waiting come first, so that none is started needlessly.
  for (const bool with_process : {true, false}) {
    for (int worker = 0; worker < plan_.workers; ++worker) {
      const Slot& slot = scheduler_.SlotOf(worker);
      const bool is_free = with_process
                               ? slot.process && slot.process->wants_lease
                               : !slot.process && !slot.retired &&
                                     slot.hooks_running < kMostHooksPerSlot &&
                                     recovery_.HasRoomToStart();
      if (!is_free) continue;
      if (workers_.size() == most_workers) {
        next_dispatch_ = context_.now.active;
        return;
      }
      if (!with_process && IsHeldUpByLoad()) {
        next_dispatch_ = std::min(next_dispatch_, next_look_at_load_);
        return;
      }
      const bool may_work =
          !cancellation_ &&
          !(slot.process && slot.process->spent && !plan_.in_process);
      if (may_work && !slot.unit &&
          !FindWork(worker, vain_tries < kMostVainTriesToShare))
        ++vain_tries;
      Serve(worker);
    }
  }
  if (vain_tries > 0 && scheduler_.IsWorthTryingAgain(context_.now.active)) {
    patience_ = std::clamp(2 * patience_, kLeastPatience, kMostPatience);
    next_dispatch_ = std::min(next_dispatch_, context_.now.active + patience_);
  }
  if (workers_.empty() && sequence_.listing() == 0 &&
      scheduler_.backlog().NextDue() == kNever) {
    AbandonQueue();
    if (sequence_.IsOver()) return;
    sequence_.NoteAllIdle();
    next_dispatch_ = context_.now.active;
  }
}

bool Run::FindWork(int worker, bool may_share) {
  return scheduler_.AssignQueued(worker, context_.now.active) ||
         (OpenIterationIfDue() &&
          scheduler_.AssignQueued(worker, context_.now.active)) ||
         (may_share && scheduler_.AssignShared(worker, context_.now.active));
}

void Run::Serve(int worker) {
  const Slot& slot = scheduler_.SlotOf(worker);
  if (slot.unit && slot.unit->needs.serial && scheduler_.HooksAreRunning())
    return;
  if (!slot.process) {
    if (!slot.unit) return;
    std::optional<Booking> booking =
        scheduler_.bookings().Find(slot.unit->needs.equipment.uses);
    if (!booking) {
      // Another has taken the slots that its last process has freed.
      scheduler_.Requeue(scheduler_.Vacate(worker));
      next_dispatch_ = context_.now.active;
      return;
    }
    auto stages = std::make_unique<WorkerStages>(
        context_,
        WorkerWatch::Learners{estimates_, recovery_, entries_, exit_checks_},
        worker, *std::move(booking));
    NoteTimers(*stages);
    const ProcessId process = stages->process();
    workers_[process] = std::move(stages);
    --spare_load_;
    return;
  }
  const WorkerStages& stages = *workers_.at(slot.process->id);
  WorkerWatch& watch = *stages.worker();
  if (slot.unit && scheduler_.Fits(*slot.process, *slot.unit)) {
    if (watch.TakeLocks()) {
      watch.GiveUnit();
    } else {
      next_dispatch_ =
          std::min(next_dispatch_, context_.now.active + kBetweenTriesToLock);
    }
  } else if (slot.unit || cancellation_ || slot.process->spent ||
             !scheduler_.MayBeNeeded(worker)) {
    watch.Dismiss();
  }
  NoteTimers(stages);
}

void Run::Close(Instant now) {
  context_.now = now;
  const uint64_t begun = record_.counts.selected;
  while (record_.repeat > 0 && HasMoreIterations() &&
         record_.counts.selected - begun < kMostUnbegunTests) {
    OpenIteration();
    for (AbandonQueue(); !sequence_.IsOver() && record_.unlisted == 0;
         AbandonQueue())
      sequence_.NoteAllIdle();
  }
  if (record_.repeat > 0 && HasMoreIterations()) {
    ledger_.Warn(absl::StrCat(
        "the last ",
        Plural(static_cast<size_t>(record_.repeat - next_iteration_),
               "iteration"),
        " never began, and are not counted"));
  }
  recovery_.CheckEnvironments();
  // It cut a tear-down short, or fell between two iterations.
  if (cancellation_ && record_.interrupted_by.empty() &&
      !ledger_.HasFailure()) {
    RunError error;
    error.kind = record_.repeat < 0 ? RunError::Kind::kFailure
                                    : RunError::Kind::kWorkerError;
    error.phase = PhaseName(Phase::kExit);
    error.message =
        absl::StrCat("the run was cancelled by ", cancellation_->reason,
                     " before its workers had ended");
    ledger_.AddError(std::move(error));
  }
  if (record_.interrupted_by.empty()) exit_checks_.Close();
  ledger_.Close(now.wall);
}

}  // namespace gtest_parallel::internal
