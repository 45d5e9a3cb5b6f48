#include "gtest_parallel/worker/socket_host.h"

#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/clock.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/os/pipe.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/socket.h"
#include "gtest_parallel/os/stack.h"
#include "gtest_parallel/os/stack_writer.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/protocol/claims.h"
#include "gtest_parallel/protocol/variables.h"

namespace gtest_parallel::internal {
namespace {

// Well before the socket is full.
constexpr uint64_t kSendsPerRing = 128;

[[noreturn]] void LoseCoordinator() {
  GiveUp(
      "the socket to the coordinator is gone; has a test closed a descriptor "
      "that it did not open?");
}

}  // namespace

SocketHost::SocketHost(const WorkerRole& role)
    : socket_(os::Adopt(role.socket)),
      log_(os::Adopt(role.log)),
      worker_(static_cast<size_t>(role.worker)),
      orders_(kMaxReportBytes) {
  auto claims = os::SharedWords::Map(os::Adopt(role.claims), worker_ + 1);
  if (!claims.ok()) GiveUp(claims.status().message());
  claims_ = *std::move(claims);
  if (role.kind != WorkerRole::Kind::kWorker) return;
  block_ = &claims_->BlockOf<WorkerBlock>(worker_);
  os::NameSanitizerLogIn(block_->sanitizer_log.data(),
                         block_->sanitizer_log.size());
}

void SocketHost::Tell(OwnEvent event) {
  if (!ownership_.IsInFork()) {
    const bool may_wait = std::holds_alternative<TestFinished>(event);
    Send(std::move(event), may_wait);
  } else if (const auto* recorded = std::get_if<PartRecorded>(&event)) {
    // As under the stock main, it is printed and does not count.
    os::WriteStdout(FormatPart(recorded->part));
  }
}

void SocketHost::Send(decltype(WorkerMessage::body) body, bool may_wait) {
  const std::lock_guard lock(mutex_);
  // One test's end and the next one's start share a stamp and a system call.
  if (!std::exchange(is_stamped_, may_wait)) {
    message_.at = os::MonotonicNow();
    if (block_ != nullptr) message_.log_size = BytesPrinted();
  }
  const OwnEvent* const event = std::get_if<OwnEvent>(&body);
  const bool may_be_shown = block_ != nullptr && event != nullptr &&
                            std::holds_alternative<TestStarted>(*event);
  message_.body = std::move(body);
  Post(message_, outbox_);
  if (may_wait || (may_be_shown && block_->preview.Show(outbox_))) return;
  const bool is_sent = os::Send(socket_, outbox_);
  // After a failure, that leaves a gap, since any test that was shown may be to
  // blame.
  if (block_ != nullptr && (is_sent || block_->preview.IsShowing()))
    block_->preview.NoteSent(outbox_.size());
  if (!is_sent) LoseCoordinator();
  outbox_.clear();
  if (++sends_ % kSendsPerRing == 0) claims_->Ring();
}

uint64_t SocketHost::BytesPrinted() const {
  os::StackWriter::FlushStdout();
  const auto unread = [this] { return os::UnreadBytes(log_.get()); };
  // A read is over within some tries, unless the coordinator has lost its core.
  constexpr int kTriesBeforeNaps = 64;
  for (int tries = 0;; ++tries) {
    if (const auto size = block_->log_size.Plus(unread)) return *size;
    if (tries >= kTriesBeforeNaps) os::Nap(std::chrono::microseconds(50));
  }
}

Order SocketHost::AwaitOrder() {
  claims_->Ring();
  while (true) {
    const auto payload = orders_.Next();
    if (!payload.ok()) LoseCoordinator();
    if (*payload) {
      std::optional<Order> order = Decode<Order>(**payload);
      if (!order) LoseCoordinator();
      return *std::move(order);
    }
    if (os::Receive(socket_, os::Wait::kYes, orders_.Inbox()) ==
        os::Received::kEnd)
      LoseCoordinator();
  }
}

std::optional<Lease> SocketHost::NextLease() {
  // A child that a test forked has returned from the test. It runs no other.
  if (ownership_.IsInFork()) os::ExitNow(0);
  Send(LeaseWanted(), /*may_wait=*/false);
  Order order = AwaitOrder();
  Lease* const lease = std::get_if<Lease>(&order);
  if (lease == nullptr) return std::nullopt;
  // Only on a change: setenv races with any thread that a test has left behind.
  const std::string attempt = absl::StrCat(lease->attempt);
  if (os::GetVariable(kAttemptVariable) != attempt)
    os::SetVariable(kAttemptVariable, attempt);
  return std::move(*lease);
}

bool SocketHost::Claim() {
  if (ownership_.IsInFork()) os::ExitNow(0);
  return Claims((*claims_)[worker_]).ClaimNext();
}

Catalog SocketHost::CoordinatorsCatalog() {
  Send(CatalogWanted(), /*may_wait=*/false);
  Order order = AwaitOrder();
  if (!std::holds_alternative<Catalog>(order)) LoseCoordinator();
  return std::get<Catalog>(std::move(order));
}

void GiveUp(absl::string_view why) {
  os::WriteStderr(absl::StrCat("gtest_parallel: ", why, "\n"));
  os::ExitNow(kExitBroken);
}

}  // namespace gtest_parallel::internal
