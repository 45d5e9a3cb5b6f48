#include "gtest_parallel/drivers/batch_link.h"

#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/protocol/variables.h"

namespace gtest_parallel::internal {

bool BatchLink::Read() {
  if (has_child()) return ReadFromProcess();
  if (!std::exchange(has_asked_, true)) Hear(LeaseWanted());
  return false;
}

void BatchLink::Give(const Lease& lease) {
  os::Command command = std::move(setup().command);
  command.variables[kAttemptVariable] = absl::StrCat(lease.attempt);
  const absl::Status prepared = Prepare(lease, command);
  absl::StatusOr<std::unique_ptr<Child>> child =
      prepared.ok() ? Start(lease, std::move(command)) : prepared;
  if (child.ok()) {
    Adopt(*std::move(child));
  } else {
    end_ = NotStartedFor(child.status());
  }
}

void BatchLink::Dismiss() { end_ = Exited{{"", 0}}; }

void BatchLink::Stop(Force force) {
  if (has_child()) return Link::Stop(force);
  if (!end_) Dismiss();
}

Heard BatchLink::Conclude(Event last) {
  Exited* const exited = std::get_if<Exited>(&last);
  if (exited != nullptr && has_child())
    return ConcludeProcess(std::move(*exited));
  if (exited != nullptr) Hear(PhaseEntered{Phase::kExit, 0});
  return Link::Conclude(std::move(last));
}

}  // namespace gtest_parallel::internal
