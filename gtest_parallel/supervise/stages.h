#ifndef GTEST_PARALLEL_SUPERVISE_STAGES_H_
#define GTEST_PARALLEL_SUPERVISE_STAGES_H_

#include <memory>
#include <optional>
#include <string>

#include "gtest_parallel/supervise/hook_call.h"
#include "gtest_parallel/supervise/worker_watch.h"

namespace gtest_parallel::internal {

// Takes a worker through its stages: provision hook, worker process,
// worker-down hook. It holds its slot for the first two. Whatever was
// provisioned reaches the last, however the middle one ends.
class WorkerStages {
 public:
  // Fills the slot, which has a unit and no process, and starts the first
  // stage. It takes the `booking` for the unit's resources.
  WorkerStages(Context& context, const WorkerWatch::Learners& learners,
               int worker, Booking booking);

  ProcessId process() const { return request_.process; }
  bool IsOver() const { return !hook_ && !worker_; }
  // Null outside the worker's stage.
  WorkerWatch* worker() const { return worker_.get(); }

  void Hear(Heard& heard);
  Duration NextDue() const {
    return worker_ ? worker_->NextDue() : hook_->NextDue();
  }
  void Advance();
  void Cancel(const Cancellation& cancellation);
  std::string Describe() const {
    return worker_ ? worker_->Describe() : hook_->Describe();
  }

 private:
  const Binary& binary() const {
    return context_.catalog.binaries[request_.binary];
  }
  void Enter(Stage stage);
  void LeaveSlot(const Ending& ending, bool provisioned);
  void End();

  Context& context_;
  const WorkerWatch::Learners learners_;
  const Booking booking_;
  StartRequest request_;
  std::optional<Cancellation> cancellation_;
  std::unique_ptr<HookCall> hook_;
  std::unique_ptr<WorkerWatch> worker_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_STAGES_H_
