#include "gtest_parallel/os/socket.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/os/platform.h"

namespace gtest_parallel::internal::os {
namespace {

constexpr size_t kMostDescriptors = 4;
constexpr size_t kControlBytes = 64;

#ifdef MSG_NOSIGNAL
constexpr int kNoSignal = MSG_NOSIGNAL;
#else
constexpr int kNoSignal = 0;  // Own() sets SO_NOSIGPIPE instead.
#endif

Descriptor Own(int socket) {
  if (socket < 0) return {};
  fcntl(socket, F_SETFD, FD_CLOEXEC);
#ifdef SO_NOSIGPIPE
  const int on = 1;
  setsockopt(socket, SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof on);
#endif
  return Descriptor(socket);
}

ssize_t SendWithDescriptors(int socket, absl::string_view bytes,
                            const std::vector<int>& descriptors) {
  iovec data = {const_cast<char*>(bytes.data()), bytes.size()};
  alignas(cmsghdr) std::array<char, kControlBytes> control = {};
  const size_t size =
      std::min(descriptors.size(), kMostDescriptors) * sizeof(int);
  msghdr message = {};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = static_cast<socklen_t>(CMSG_SPACE(size));
  auto* const header = reinterpret_cast<cmsghdr*>(control.data());
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = static_cast<socklen_t>(CMSG_LEN(size));
  std::memcpy(CMSG_DATA(header), descriptors.data(), size);
  return sendmsg(socket, &message, kNoSignal);
}

void TakeDescriptors(msghdr& message, std::vector<Descriptor>& descriptors) {
  const cmsghdr* const header = CMSG_FIRSTHDR(&message);
  if (header == nullptr || header->cmsg_type != SCM_RIGHTS) return;
  for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= header->cmsg_len;
       at += sizeof(int)) {
    int descriptor = -1;
    std::memcpy(&descriptor, CMSG_DATA(header) + at, sizeof descriptor);
    descriptors.push_back(Own(descriptor));
  }
}

}  // namespace

absl::StatusOr<std::pair<Descriptor, Descriptor>> SocketPair() {
  std::array<int, 2> ends = {};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
    return Failure("cannot make a socket");
  // Each small message is charged most of a kilobyte. With room for more of
  // them, a worker of quick tests seldom waits for the coordinator.
  const int room = 1 << 20;
  setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
  return std::pair(Own(ends[0]), Own(ends[1]));
}

bool Send(const Descriptor& socket, absl::string_view bytes,
          const std::vector<int>& descriptors) {
  bool attach = !descriptors.empty();
  while (!bytes.empty()) {
    const ssize_t sent =
        attach ? SendWithDescriptors(socket.get(), bytes, descriptors)
               : send(socket.get(), bytes.data(), bytes.size(), kNoSignal);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0) return false;
    bytes.remove_prefix(static_cast<size_t>(sent));
    attach = false;
  }
  return true;
}

void SendWhatFits(const Descriptor& socket, std::string& bytes) {
  // On macOS, send() waits in spite of MSG_DONTWAIT, though recv() heeds it.
  fcntl(socket.get(), F_SETFL, O_NONBLOCK);
  const ssize_t sent =
      send(socket.get(), bytes.data(), bytes.size(), kNoSignal);
  if (sent >= 0) {
    bytes.erase(0, static_cast<size_t>(sent));
  } else if (errno != EAGAIN && errno != EINTR) {
    bytes.clear();
  }
}

Received Receive(const Descriptor& socket, Wait wait, std::string& bytes,
                 std::vector<Descriptor>* descriptors) {
  std::array<char, 32768> piece;
  alignas(cmsghdr) std::array<char, kControlBytes> control = {};
  iovec data = {piece.data(), piece.size()};
  msghdr message = {};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  if (descriptors != nullptr) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
  }
  ssize_t count = 0;
  do {
    count =
        recvmsg(socket.get(), &message, wait == Wait::kYes ? 0 : MSG_DONTWAIT);
  } while (count < 0 && errno == EINTR);
  if (count <= 0)
    return count < 0 && errno == EAGAIN ? Received::kNothing : Received::kEnd;
  bytes.append(piece.data(), static_cast<size_t>(count));
  if (descriptors != nullptr) TakeDescriptors(message, *descriptors);
  return Received::kBytes;
}

bool AwaitBytes(const Descriptor& socket, std::chrono::milliseconds timeout) {
  pollfd entry = {socket.get(), POLLIN, 0};
  int ready = 0;
  do {
    ready = poll(&entry, 1, static_cast<int>(timeout.count()));
  } while (ready < 0 && errno == EINTR);
  return ready > 0;
}

absl::StatusOr<Listener> ListenOnLoopback() {
  Descriptor listening = Own(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address = {};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (!listening.is_open() || bind(listening.get(), generic, size) != 0 ||
      listen(listening.get(), SOMAXCONN) != 0 ||
      getsockname(listening.get(), generic, &size) != 0) {
    return Failure("cannot listen on the loopback address");
  }
  fcntl(listening.get(), F_SETFL, O_NONBLOCK);
  return Listener{std::move(listening), ntohs(address.sin_port)};
}

Descriptor Accept(const Listener& listener) {
  // Linux builds a whole socket before accept() finds that nobody has called.
  pollfd call = {listener.socket.get(), POLLIN, 0};
  if (poll(&call, 1, 0) == 0) return {};
  return Own(accept(listener.socket.get(), nullptr, nullptr));
}

void AcknowledgeNow([[maybe_unused]] const Descriptor& socket) {
#if GTEST_PARALLEL_LINUX
  const int on = 1;
  setsockopt(socket.get(), IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
#endif
}

absl::StatusOr<Descriptor> ConnectTcp(const std::string& host,
                                      const std::string& port) {
  const std::string doing = absl::StrCat("cannot connect to ", host, ":", port);
  addrinfo wanted = {};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(host.c_str(), port.c_str(), &wanted, &found);
      error != 0) {
    return absl::UnknownError(absl::StrCat(doing, ": ", gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found,
                                                             freeaddrinfo);
  absl::Status failure = absl::UnknownError(doing);
  for (const addrinfo* address = found; address != nullptr;
       address = address->ai_next) {
    Descriptor connection = Own(
        socket(address->ai_family, address->ai_socktype, address->ai_protocol));
    if (connect(connection.get(), address->ai_addr, address->ai_addrlen) == 0)
      return connection;
    failure = Failure(doing);
  }
  return failure;
}

}  // namespace gtest_parallel::internal::os
