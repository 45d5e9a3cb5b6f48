// Makes a process a template, which forks whenever the coordinator orders it.
// The preloaded library uses this too, so it needs nothing but the C library.

#ifndef GTEST_PARALLEL_OS_FORK_SERVER_H_
#define GTEST_PARALLEL_OS_FORK_SERVER_H_

#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "gtest_parallel/os/fork_orders.h"
#include "gtest_parallel/os/platform.h"
#include "gtest_parallel/os/tended_terminal.h"

namespace gtest_parallel::internal::os {

// An order, with all that came with it.
struct ForkRequest {
  ForkOrder order;
  std::array<int, 4> descriptors = {-1, -1, -1, -1};
  char* arguments = nullptr;  // The first of the lists; null if no order came.
  size_t mapped = 0;          // From there, with room for argv after the lists.

  char* variables() const { return arguments + order.bytes[0]; }
  char* changes() const { return variables() + order.bytes[1]; }
  char* end() const { return changes() + order.bytes[2]; }
};

class ForkServer {
 public:
  // Returns in each process that is to carry out an order, with that order; or
  // without one, if this process is to go on as it was started. `socket` is
  // closed by then. No fork is made unless `is_up_to_date` says so.
  static ForkRequest Serve(int socket, const ReadyToFork& ready,
                           bool (*is_up_to_date)()) {
    socket_ = socket;
    // A fork comes back by a jump. It has the frames of a vfork below it, from
    // which no process may return where there is a shadow stack.
    // NOLINTNEXTLINE(cert-err52-cpp)
    if (_setjmp(in_fork_) == 0 && Send(ready) &&
        ready.obstacle == ForkObstacle::kNone)
      TakeOrders(is_up_to_date);
    close(socket_);
    return request_;
  }

 private:
  using Pipe = std::array<int, 2>;

  static void TakeOrders(bool (*is_up_to_date)()) {
    const int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ioctl(terminal, TIOCGWINSZ, &terminal_size_);
    has_terminal_ = close(terminal) == 0;

    bool has_served = false;
    bool is_template = false;
    for (; Receive(); request_ = {}, has_served = true) {
      const ForkOrder& order = request_.order;
      if (order.kind == ForkOrder::Kind::kBecome) return ReapGoBetweens();
      is_template |= order.kind == ForkOrder::Kind::kFork;
      if (order.free_group > 0) waitpid(order.free_group, nullptr, 0);
      if (is_up_to_date()) {
        Fork();
      } else {
        Send(Forked{-ESTALE, 0});
      }
      for (const int descriptor : request_.descriptors) {
        if (descriptor >= 0) close(descriptor);
      }
      munmap(request_.arguments, request_.mapped);
    }
    request_ = {};
    // What a template has built was its forks' to destroy.
    if (is_template) _exit(0);
    if (!has_served) return;
    close(socket_);
    ReapGoBetweens();
    std::exit(0);
  }

  template <typename Message>
  static bool Send(const Message& message) {
#ifdef MSG_NOSIGNAL
    constexpr int kFlags = MSG_NOSIGNAL;
#else
    constexpr int kFlags = 0;
#endif
    return send(socket_, &message, sizeof message, kFlags) == sizeof message;
  }

  static bool ReceiveAll(void* place, size_t size) {
    iovec rest = {place, size};
    while (rest.iov_len > 0) {
      alignas(cmsghdr) std::array<char, 64> control = {};
      msghdr message = {};
      message.msg_iov = &rest;
      message.msg_iovlen = 1;
      message.msg_control = control.data();
      message.msg_controllen = CMSG_SPACE(sizeof request_.descriptors);
      const ssize_t count = recvmsg(socket_, &message, 0);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) return false;
      if (const cmsghdr* const header = CMSG_FIRSTHDR(&message)) {
        std::memcpy(request_.descriptors.data(), CMSG_DATA(header),
                    header->cmsg_len - CMSG_LEN(0));
      }
      rest.iov_base = static_cast<char*>(rest.iov_base) + count;
      rest.iov_len -= static_cast<size_t>(count);
    }
    return true;
  }

  static bool Receive() {
    if (!ReceiveAll(&request_.order, sizeof request_.order)) return false;
    const std::array<uint32_t, 3>& bytes = request_.order.bytes;
    const size_t size = size_t{bytes[0]} + bytes[1] + bytes[2];
    request_.mapped = size + (size_t{bytes[0]} + 2) * sizeof(char*);
    void* const memory = mmap(nullptr, request_.mapped, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    request_.arguments = static_cast<char*>(memory);
    return memory != MAP_FAILED && ReceiveAll(memory, size);
  }

  static void Tell(const Pipe& pipe, const Forked& forked) {
    [[maybe_unused]] const ssize_t written =
        write(pipe[1], &forked, sizeof forked);
  }

  static void Close(const Pipe& pipe) {
    for (const int end : pipe) close(end);
  }

  // Leads a session, and returns in the process that it starts there.
  static void TendTerminal(const Pipe& pipe) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    TendedTerminal terminal;
    terminal.Open(terminal_size_);
    const pid_t id = fork();
    if (id != 0) Tell(pipe, {id < 0 ? -errno : id, getpid(), true});
    if (id < 0) _exit(0);
    Close(pipe);
    if (id > 0) terminal.Tend(id, std::array{socket_});
    terminal.Leave();
    sigprocmask(SIG_SETMASK, &before, nullptr);
  }

  // The system may queue a new process behind a test on one CPU, while another
  // goes idle. So a fork is born on one that is known to be free.
  static void KeepToFreeCpu() {
#if GTEST_PARALLEL_LINUX
    cpu_set_t one;
    CPU_ZERO(&one);
    const int cpu = request_.order.cpu;
    CPU_SET(static_cast<size_t>(cpu < 0 ? sched_getcpu() : cpu), &one);
    is_kept_ = sched_getaffinity(0, sizeof cpus_, &cpus_) == 0 &&
               sched_setaffinity(0, sizeof one, &one) == 0;
#endif
  }

  static void UseAllCpus() {
#if GTEST_PARALLEL_LINUX
    if (is_kept_) sched_setaffinity(0, sizeof cpus_, &cpus_);
#endif
  }

  // A go-between founds a process group, forks, and ends. So the new process
  // leads no group, as one that the coordinator starts, and becomes the
  // coordinator's child.
  [[gnu::noinline]] static pid_t StartGoBetween(const Pipe& pipe,
                                                const Pipe& gate) {
#if GTEST_PARALLEL_LINUX
    const pid_t group = vfork();
#else
    const pid_t group = fork();
#endif
    if (group != 0) return group;
    setpgid(0, 0);
    const pid_t id = fork();
    if (id < 0 || (id > 0 && !has_terminal_))
      Tell(pipe, {id < 0 ? -errno : id, getpgrp()});
    if (id != 0) _exit(0);
    UseAllCpus();
    close(gate[1]);
    if (has_terminal_) {
      TendTerminal(pipe);
    } else {
      Close(pipe);
    }
    for (char none = 0; read(gate[0], &none, 1) < 0 && errno == EINTR;) {
    }
    close(gate[0]);
    _longjmp(in_fork_, 1);  // NOLINT(cert-err52-cpp)
  }

  // The new process waits at a gate until the coordinator has its answer. If it
  // took our CPU first, the coordinator would stand still for a whole test.
  static void Fork() {
    Pipe ends = {-1, -1};
    Pipe gate = {-1, -1};
    const bool has_pipes = pipe(ends.data()) == 0 && pipe(gate.data()) == 0;
    Send(has_pipes ? Fork(ends, gate) : Forked{-errno, 0});
    Close(ends);
    Close(gate);
  }

  static Forked Fork(Pipe& ends, const Pipe& gate) {
    KeepToFreeCpu();
    const pid_t group = StartGoBetween(ends, gate);
    UseAllCpus();
    Forked forked = {group < 0 ? -errno : -ECHILD, 0};
    close(std::exchange(ends[1], -1));
    // It stays unreaped while the group is in use, so that the group's id
    // cannot come to name another.
    siginfo_t ended = {};
    while (group > 0 &&
           waitid(P_PID, static_cast<id_t>(group), &ended,
                  WEXITED | (has_terminal_ ? 0 : WNOWAIT)) != 0 &&
           errno == EINTR) {
    }
    while (read(ends[0], &forked, sizeof forked) < 0 && errno == EINTR) {
    }
    return forked;
  }

  static void ReapGoBetweens() {
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
  }

  static inline int socket_ = -1;
  static inline bool has_terminal_ = false;
  static inline winsize terminal_size_ = {};
  static inline ForkRequest request_;
  static inline std::jmp_buf in_fork_;
#if GTEST_PARALLEL_LINUX
  static inline cpu_set_t cpus_;
  static inline bool is_kept_ = false;
#endif
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_FORK_SERVER_H_
