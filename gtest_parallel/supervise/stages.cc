#include "gtest_parallel/supervise/stages.h"

#include "gtest_parallel/model/order.h"

namespace gtest_parallel::internal {

WorkerStages::WorkerStages(Context& context,
                           const WorkerWatch::Learners& learners, int worker,
                           Booking booking)
    : context_(context), learners_(learners), booking_(std::move(booking)) {
  Slot& slot = context_.scheduler.SlotOf(worker);
  request_.worker = worker;
  request_.binary = slot.unit->needs.binary;
  request_.uuid = context_.pool.NewUuid(request_.binary);
  request_.attempt = slot.unit->attempt;
  request_.runs_entry = slot.unit->runs_entry;
  request_.equipment = slot.unit->needs.equipment;
  if (context_.plan.resources ||
      !context_.plan.For(request_.binary).resource_file.empty()) {
    Bookings& bookings = context_.scheduler.bookings();
    bookings.Take(request_.equipment.uses, booking_);
    request_.resource_variables =
        bookings.VariablesOf(request_.equipment.uses, booking_);
  }
  const bool is_ours = !request_.runs_entry;
  const RunRecord& record = context_.record;
  request_.seed = record.shuffled
                      ? SeedOfIteration(record.seed, slot.unit->iteration)
                      : record.seed;
  request_.process =
      context_.ledger.OpenProcess({worker, request_.binary, request_.uuid,
                                   context_.now.wall, context_.now.wall});

  SlotProcess& process = slot.process.emplace();
  process.id = request_.process;
  process.workers_ended_before = learners_.recovery.workers_ended();
  process.binary = request_.binary;
  process.iteration = slot.unit->iteration;
  process.lasting = is_ours && !binary().abilities.is_batch;
  process.runs_entry = request_.runs_entry;
  process.equipment = request_.equipment;
  process.started = process.busy_since = context_.now.active;
  Enter(is_ours && binary().has_provision_hook ? Stage::kProvision
                                               : Stage::kWorker);
}

void WorkerStages::Enter(Stage stage) {
  request_.stage = stage;
  if (stage == Stage::kWorker) {
    worker_ = std::make_unique<WorkerWatch>(context_, learners_, request_);
  } else {
    hook_ = std::make_unique<HookCall>(context_, request_);
  }
  if (cancellation_) Cancel(*cancellation_);
}

void WorkerStages::Hear(Heard& heard) {
  const std::optional<Ending> ending =
      worker_ ? worker_->Hear(heard) : hook_->Hear(heard);
  if (!ending) return;
  const bool hook_returned = hook_ && hook_->returned();
  worker_.reset();
  hook_.reset();
  if (request_.stage == Stage::kDown) {
    --context_.scheduler.SlotOf(request_.worker).hooks_running;
    End();
  } else if (request_.stage == Stage::kWorker) {
    LeaveSlot(*ending, binary().has_provision_hook ||
                           !std::holds_alternative<NotStarted>(heard.event));
  } else if (ending->kind == Ending::Kind::kOrderly && !cancellation_) {
    Enter(Stage::kWorker);
  } else {
    LeaveSlot(*ending, hook_returned);
  }
}

void WorkerStages::LeaveSlot(const Ending& ending, bool provisioned) {
  learners_.recovery.Handle(request_.worker, ending);
  if (!provisioned || !binary().has_down_hook || request_.runs_entry)
    return End();
  ++context_.scheduler.SlotOf(request_.worker).hooks_running;
  Enter(Stage::kDown);
}

void WorkerStages::End() {
  if (context_.ledger.WantsFolderOf(request_.process)) {
    context_.ledger.NoteKeptFolder(request_.process,
                                   context_.pool.KeepFolder(request_.process));
  }
  context_.pool.Release(request_.process);
  context_.scheduler.bookings().Free(request_.equipment.uses, booking_);
  learners_.recovery.NoteWorkerEnded();
  context_.ledger.CloseProcess(request_.process, context_.now.wall);
}

void WorkerStages::Advance() {
  if (worker_) {
    worker_->Advance();
  } else {
    hook_->Advance();
  }
}

void WorkerStages::Cancel(const Cancellation& cancellation) {
  cancellation_ = cancellation;
  if (worker_) {
    worker_->Cancel(cancellation);
  } else {
    hook_->Cancel(cancellation);
  }
}

}  // namespace gtest_parallel::internal
