#include "gtest_parallel/entry/in_process.h"

#include <algorithm>
#include <cstdio>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "absl/status/status.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/coordinator/kept_folders.h"
#include "gtest_parallel/coordinator/worker_variables.h"
#include "gtest_parallel/drivers/child.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/os/temp_folder.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/protocol/variables.h"
#include "gtest_parallel/worker/hooks.h"
#include "gtest_parallel/worker/own_tests.h"

namespace gtest_parallel::internal {
namespace {

void SetVariables(const os::Variables& from, const os::Variables& to) {
  for (const auto& [name, value] : from) {
    if (to.count(name) == 0) os::UnsetVariable(name);
  }
  for (const auto& [name, value] : to) os::SetVariable(name, value);
}

// Both ends at once: to the core it is the pool, and to the tests the host.
class OwnProcess final : public Pool, public Host {
 public:
  OwnProcess(Session& session, const Bridge& bridge, Hooks& hooks)
      : session_(session), bridge_(bridge), hooks_(hooks) {}

  int RunToTheEnd() {
    run_ = session_.Begin(*this);
    return Continue();
  }

  // A test has called exit(). With status 0 that would look like a pass.
  void NoteExit(std::optional<int> status) {
    if (os::OwnProcessId() != owner_) return;
    ListenFor(nullptr);
    ran_tests_ = true;
    Hear(Exited{{"", status}});
    const int code = Continue();
    std::fflush(nullptr);
    os::ExitNow(code);
  }

  std::string NewUuid(BinaryId /*binary*/) override { return os::NewUuid(); }
  void Start(const StartRequest& request) override {
    requests_.push_back(request);
  }
  void Give(ProcessId /*process*/, const Lease& lease) override {
    lease_ = lease;
    claimed_ = 0;
    allowed_ = lease.tests.size();
  }
  void Dismiss(ProcessId /*process*/) override {}
  size_t TakeBack(ProcessId /*process*/, size_t keep) override {
    return allowed_ = std::max(claimed_, std::min(keep, allowed_));
  }
  void Stop(ProcessId /*process*/, Force /*force*/) override {}
  void Release(ProcessId /*process*/) override {
    temp_.reset();
    run_folder_.reset();
  }
  std::string KeepFolder(ProcessId /*process*/) override {
    if (!temp_ || os::EntriesOf(temp_->path()).empty()) return "";
    std::string path = temp_->Keep();
    KeepRunFolder(*run_folder_, {path}, SubjectOf(session_.job()));
    return path;
  }

  void Tell(OwnEvent event) override { Hear(AsEvent(std::move(event))); }

  void Hear(Event event) {
    if (const auto* recorded = std::get_if<PartRecorded>(&event))
      os::WriteStdout(FormatPart(recorded->part));
    if (os::OwnProcessId() != owner_) return;
    const std::lock_guard lock(mutex_);
    if (const auto* returned = std::get_if<HookReturned>(&event))
      inputs_ = returned->inputs;

    const bool finished = std::holds_alternative<TestFinished>(event);

    const Instant now = session_.clock().Now();
    run_->Hear(process_, {std::move(event), now.wall, {}}, now);
    // So that --gtest_fail_fast takes the rest back before the next is claimed.
    if (finished) run_->Advance(now);
  }

  std::optional<Lease> NextLease() override {
    EndForkedChild();
    Tell(LeaseWanted());
    const std::lock_guard lock(mutex_);
    run_->Advance(session_.clock().Now());
    return std::exchange(lease_, std::nullopt);
  }

  bool Claim() override {
    EndForkedChild();
    if (claimed_ == allowed_) return false;
    ++claimed_;
    return true;
  }

 private:
  void EndForkedChild() const {
    if (os::OwnProcessId() != owner_) os::ExitNow(0);
  }

  int Continue() {
    for (run_->Advance(session_.clock().Now()); !requests_.empty();
         run_->Advance(session_.clock().Now())) {
      const StartRequest request = std::move(requests_.front());
      requests_.pop_front();
      process_ = request.process;
      const absl::Status played = Play(request);
      Hear(played.ok() ? Event(Exited{{"", 0}}) : NotStartedFor(played));
    }
    run_->Close(session_.clock().Now());
    return session_.Finish();
  }

  absl::Status Play(const StartRequest& request) {
    if (ran_tests_ && request.stage != Stage::kDown)
      return absl::AbortedError(
          "no worker can replace one that ran in process");
    if (!temp_) {
      auto run_folder = CreateRunFolder();
      if (!run_folder.ok()) return run_folder.status();
      run_folder_ = *std::move(run_folder);
      auto temp = os::TempFolder::CreateUnique(run_folder_->path() + "/");
      if (!temp.ok()) return temp.status();
      temp_ = *std::move(temp);
    }
    const os::Variables before = os::AllVariables();
    os::Variables variables = WorkerVariables(request, temp_->path(), inputs_);
    variables.merge(RunVariables(session_.record().run_id, 1));
    variables.merge(VariablesOfEveryProcess(before));
    variables[kRoleVariable] = kStartedByTest;
    SetVariables(before, variables);
    if (request.stage != Stage::kWorker) {
      RunHooks(hooks_, request.stage == Stage::kProvision, bridge_.listener,
               *this);
    } else {
      ran_tests_ = true;
      WarmUp(hooks_);
      Tell(Collected());
      RunLeases(bridge_, *this, request.seed, session_.record().shuffled);
      ListenFor(nullptr);
      Tell(PhaseEntered{Phase::kExit, 0});
    }
    SetVariables(variables, before);
    return absl::OkStatus();
  }

  Session& session_;
  const Bridge& bridge_;
  Hooks& hooks_;
  const pid_t owner_ = os::OwnProcessId();
  std::unique_ptr<Run> run_;
  std::deque<StartRequest> requests_;
  ProcessId process_ = 0;
  std::optional<os::TempFolder> run_folder_;
  std::optional<os::TempFolder> temp_;
  WorkerInputs inputs_;
  bool ran_tests_ = false;

  std::mutex mutex_;  // Any of a test's threads may fail an assertion.

  std::optional<Lease> lease_;
  size_t claimed_ = 0;
  size_t allowed_ = 0;
};

OwnProcess* running = nullptr;

}  // namespace

int RunInProcess(Session& session, const Bridge& bridge, Hooks& hooks) {
  OwnProcess process(session, bridge, hooks);
  running = &process;
  os::CallAtExit([](std::optional<int> status) {
    if (running != nullptr) running->NoteExit(status);
  });
  const int status = process.RunToTheEnd();
  running = nullptr;
  return status;
}

}  // namespace gtest_parallel::internal
