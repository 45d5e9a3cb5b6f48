#include "gtest_parallel/os/private_network.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/os/platform.h"
#include "gtest_parallel/os/signals.h"

#if GTEST_PARALLEL_LINUX
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#endif

namespace gtest_parallel::internal::os {

#if GTEST_PARALLEL_LINUX
namespace {

bool SetOwn(const std::string& name, const std::string& value) {
  const Descriptor file(
      open(("/proc/self/" + name).c_str(), O_WRONLY | O_CLOEXEC));
  return WriteAll(file.get(), value).ok();
}

// An ordinary user may have a network within a user namespace.
bool LeaveUsersAndNetwork() {
  const std::string user = absl::StrCat(geteuid(), " ", geteuid(), " 1");
  const std::string group = absl::StrCat(getegid(), " ", getegid(), " 1");
  return unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0 &&
         SetOwn("uid_map", user) && SetOwn("setgroups", "deny") &&
         SetOwn("gid_map", group);
}

bool RaiseLoopback() {
  const Descriptor any(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request = {};
  request.ifr_name[0] = 'l';
  request.ifr_name[1] = 'o';
  request.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
  return ioctl(any.get(), SIOCSIFFLAGS, &request) == 0;
}

// In a fork. It sends a port with the descriptors, or else an error's number.
[[noreturn]] void MakeNetwork(const Descriptor& parent) {
  const bool has_users = unshare(CLONE_NEWNET) != 0;
  if ((!has_users || LeaveUsersAndNetwork()) && RaiseLoopback()) {
    if (const absl::StatusOr<Listener> listener = ListenOnLoopback();
        listener.ok()) {
      std::vector<int> descriptors = {listener->socket.get(),
                                      open("/proc/self/ns/net", O_RDONLY)};
      if (has_users)
        descriptors.push_back(open("/proc/self/ns/user", O_RDONLY));
      if (Send(parent, absl::StrCat(listener->port), descriptors)) _exit(0);
    }
  }
  Send(parent, absl::StrCat(errno));
  _exit(0);
}

}  // namespace

absl::StatusOr<PrivateNetwork> PrivateNetwork::Create() {
  constexpr const char* kDoing = "cannot make a private network";
  auto ends = SocketPair();
  if (!ends.ok()) return ends.status();
  const BlockedSignals blocked;
  const pid_t maker = fork();
  if (maker < 0) return Failure(kDoing);
  if (maker == 0) MakeNetwork(ends->second);
  ends->second.Close();
  std::string text;
  std::vector<Descriptor> descriptors;
  Receive(ends->first, Wait::kYes, text, &descriptors);
  waitpid(maker, nullptr, 0);
  int number = 0;
  if (!absl::SimpleAtoi(text, &number)) number = ECHILD;
  if (descriptors.size() < 2) {
    errno = number;
    return Failure(kDoing);
  }
  descriptors.resize(3);
  PrivateNetwork network;
  network.listener_ = {std::move(descriptors[0]), number};
  network.network_ = std::move(descriptors[1]);
  network.users_ = std::move(descriptors[2]);
  return network;
}

bool PrivateNetwork::Enter() const {
  return (!users_.is_open() || setns(users_.get(), CLONE_NEWUSER) == 0) &&
         setns(network_.get(), CLONE_NEWNET) == 0;
}

#else

absl::StatusOr<PrivateNetwork> PrivateNetwork::Create() {
  return absl::UnimplementedError("a private network needs Linux");
}

bool PrivateNetwork::Enter() const { return network_.is_open(); }

#endif

}  // namespace gtest_parallel::internal::os
