#ifndef GTEST_PARALLEL_OS_PRIVATE_NETWORK_H_
#define GTEST_PARALLEL_OS_PRIVATE_NETWORK_H_

#include "absl/status/statusor.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/socket.h"

namespace gtest_parallel::internal::os {

// A network that has only a loopback of its own. It lasts while this object, or
// a process in it, does.
class PrivateNetwork {
 public:
  // Fails outside Linux, and where the system forbids namespaces.
  static absl::StatusOr<PrivateNetwork> Create();

  // Puts this process in it, as the same user. It makes only system calls.
  bool Enter() const;

  // Once: a port of that loopback on which we can listen from outside.
  Listener TakeListener() { return std::move(listener_); }

 private:
  PrivateNetwork() = default;

  Descriptor
      users_;  // A user namespace, unless we need none to make a network.
  Descriptor network_;
  Listener listener_;
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_PRIVATE_NETWORK_H_
