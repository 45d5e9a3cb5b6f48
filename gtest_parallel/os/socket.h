#ifndef GTEST_PARALLEL_OS_SOCKET_H_
#define GTEST_PARALLEL_OS_SOCKET_H_

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::os {

// Two connected local stream sockets.
absl::StatusOr<std::pair<Descriptor, Descriptor>> SocketPair();

// Sends all of `bytes`, and a copy of each of `descriptors` with them. False if
// the peer has gone; that raises no SIGPIPE.
bool Send(const Descriptor& socket, absl::string_view bytes,
          const std::vector<int>& descriptors = {});

// Sends what fits without waiting, and removes that from `bytes`. If the peer
// has gone, it removes all. No later call on that socket can wait.
void SendWhatFits(const Descriptor& socket, std::string& bytes);

enum class Wait : bool { kNo, kYes };
enum class Received { kBytes, kNothing, kEnd };

// Appends to `bytes` some of what has arrived, and to `descriptors`, if given,
// the descriptors that came with it.
Received Receive(const Descriptor& socket, Wait wait, std::string& bytes,
                 std::vector<Descriptor>* descriptors = nullptr);

// Whether something, or the end, has arrived by then.
bool AwaitBytes(const Descriptor& socket, std::chrono::milliseconds timeout);

// A TCP socket that listens on a new port of the loopback address only.
struct Listener {
  Descriptor socket;
  int port = 0;
};
absl::StatusOr<Listener> ListenOnLoopback();

// The next connection; not open if none is waiting.
Descriptor Accept(const Listener& listener);

// Acknowledges TCP data now, so that the sender does not hold its next lines
// back for the 40 ms of a delayed acknowledgement.
void AcknowledgeNow(const Descriptor& socket);

absl::StatusOr<Descriptor> ConnectTcp(const std::string& host,
                                      const std::string& port);

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_SOCKET_H_
