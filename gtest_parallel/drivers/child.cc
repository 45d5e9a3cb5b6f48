#include "gtest_parallel/drivers/child.h"

#include <string>
#include <utility>

#include "gtest_parallel/os/signals.h"

namespace gtest_parallel::internal {
namespace {

class SpawnedChild final : public Child {
 public:
  SpawnedChild(os::Process process, os::Guardian* guardian)
      : process_(std::move(process)), guardian_(guardian) {
    if (guardian_ != nullptr) guardian_->Watch(family());
  }
  SpawnedChild(const SpawnedChild&) = delete;
  SpawnedChild& operator=(const SpawnedChild&) = delete;
  ~SpawnedChild() override {
    // Before the id is reaped, and can come to name another group.
    os::Signal(family(), os::GroupSignal::kKill);
    if (guardian_ != nullptr) guardian_->Forget(family());
  }

  void Spare() override {
    if (guardian_ != nullptr)
      std::exchange(guardian_, nullptr)->Forget(family());
    process_.Reap();
  }
  os::Family family() const override { return process_.family(); }

  std::optional<Event> End() override {
    const std::optional<os::WaitStatus> status = process_.Ended();
    if (!status) return std::nullopt;
    return Exited{ExitStatusOf(*status)};
  }

 private:
  os::Process process_;
  os::Guardian* guardian_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Child>> SpawnChild(const os::Command& command,
                                                  os::Guardian* guardian) {
  // A worker that is handed our socket runs nothing without us, so it need not
  // wait for its guardian to start.
  if (guardian != nullptr && command.inherited.empty()) guardian->Start();
  absl::StatusOr<os::Process> process = os::Process::Spawn(command);
  if (!process.ok()) return process.status();
  if (guardian != nullptr) guardian->Start();
  return ChildFor(*std::move(process), guardian);
}

std::unique_ptr<Child> ChildFor(os::Process process, os::Guardian* guardian) {
  return std::make_unique<SpawnedChild>(std::move(process), guardian);
}

ExitStatus ExitStatusOf(const os::WaitStatus& status) {
  ExitStatus exit;
  if (status.signal != 0) exit.signal = os::SignalName(status.signal);
  if (status.code >= 0) exit.code = status.code;
  return exit;
}

NotStarted NotStartedFor(const absl::Status& status) {
  return {std::string(status.message()), absl::IsResourceExhausted(status)};
}

}  // namespace gtest_parallel::internal
