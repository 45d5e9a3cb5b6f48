// GoogleTest's result stream would take the lowest free descriptor, which a
// test may close or replace. GoogleTest looks the address up, and at once makes
// the socket; so the first call shows which socket to move.

#include "gtest_parallel/preload/library.h"

#if defined(__linux__) && defined(__GLIBC__)

#include <cstring>
#include <utility>

#include "gtest_parallel/os/high_descriptors.h"

namespace gtest_parallel::internal::preload {
namespace {

thread_local bool is_next_socket_the_streams = false;
Next<int(const char*, const char*, const void*, void*)> next_getaddrinfo = {
    "getaddrinfo"};
Next<int(int, int, int)> next_socket = {"socket"};

// Early, since a signal handler or the child of a fork may make a socket.
[[gnu::constructor]] void FindNextSocket() { next_socket.Find(); }

}  // namespace

#pragma GCC visibility push(default)
int GetAddresses(const char* host, const char* port, const void* hints,
                 void* found) __asm__("getaddrinfo");
int Socket(int domain, int type, int protocol) __asm__("socket");
#pragma GCC visibility pop

int GetAddresses(const char* host, const char* port, const void* hints,
                 void* found) {
  const int error = next_getaddrinfo.Find()(host, port, hints, found);
  is_next_socket_the_streams =
      error == 0 && port != nullptr &&
      std::strncmp(port, kStreamPortMark, std::strlen(kStreamPortMark)) == 0;
  return error;
}

int Socket(int domain, int type, int protocol) {
  const int made = next_socket.Find()(domain, type, protocol);
  return std::exchange(is_next_socket_the_streams, false) && made >= 0
             ? os::MoveOutOfReach(made)
             : made;
}

}  // namespace gtest_parallel::internal::preload

#endif
