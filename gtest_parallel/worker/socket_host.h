#ifndef GTEST_PARALLEL_WORKER_SOCKET_HOST_H_
#define GTEST_PARALLEL_WORKER_SOCKET_HOST_H_

#include <sys/types.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/shared_words.h"
#include "gtest_parallel/protocol/frame.h"
#include "gtest_parallel/protocol/log_size.h"
#include "gtest_parallel/protocol/messages.h"
#include "gtest_parallel/worker/host.h"

namespace gtest_parallel::internal {

// The coordinator at the far end of a socket. If it cannot be reached, the
// process ends: nothing that it did would be counted.
class SocketHost final : public Host {
 public:
  // Takes the role's descriptors over.
  explicit SocketHost(const WorkerRole& role);

  void Tell(OwnEvent event) override;
  std::optional<Lease> NextLease() override;
  bool Claim() override;

  // Asks what the coordinator has collected, and waits.
  Catalog CoordinatorsCatalog();

 private:
  void Send(decltype(WorkerMessage::body) body, bool may_wait);
  uint64_t BytesPrinted() const;
  Order AwaitOrder();

  const os::Ownership ownership_;
  const os::Descriptor socket_;
  const os::Descriptor log_;
  std::unique_ptr<os::SharedWords> claims_;
  const size_t worker_;
  FrameReader orders_;

  std::mutex mutex_;  // For what follows.
  WorkerMessage message_;
  std::string outbox_;
  bool is_stamped_ = false;
  uint64_t sends_ = 0;
  WorkerBlock* block_ =
      nullptr;  // None for a hook, whose worker may be running.
};

// Says why on stderr, and ends the process as a broken one.
[[noreturn]] void GiveUp(absl::string_view why);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_WORKER_SOCKET_HOST_H_
