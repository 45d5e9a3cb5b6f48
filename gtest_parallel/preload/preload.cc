// Stands between a program's initialisers and its main, and there takes the
// wrapper's orders.

#include "gtest_parallel/preload/library.h"

// On PowerPC, __libc_start_main has other parameters.
#if defined(__linux__) && defined(__GLIBC__) && !defined(__powerpc__)

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "gtest_parallel/os/tended_terminal.h"

namespace gtest_parallel::internal::preload {
namespace {

using Main = int (*)(int, char**, char**);

// An order, with all that came with it.
struct Request {
  Order order;
  std::array<int, 4> descriptors = {-1, -1, -1, -1};
  char* lists = nullptr;
  size_t mapped = 0;  // From `lists`, with room for argv after them.
};

Main programs_main = nullptr;
bool is_ours = false;  // The wrapper has started this very process.
int wrapper = -1;      // The socket.
bool has_terminal = false;
winsize terminal_size = {};

bool ReceiveAll(void* place, size_t size, std::array<int, 4>& descriptors) {
  iovec rest = {place, size};
  while (rest.iov_len > 0) {
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptors)> control =
        {};
    msghdr message = {};
    message.msg_iov = &rest;
    message.msg_iovlen = 1;
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    const ssize_t count = recvmsg(wrapper, &message, 0);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    if (const cmsghdr* const header = CMSG_FIRSTHDR(&message)) {
      std::memcpy(descriptors.data(), CMSG_DATA(header),
                  header->cmsg_len - CMSG_LEN(0));
    }
    rest.iov_base = static_cast<char*>(rest.iov_base) + count;
    rest.iov_len -= static_cast<size_t>(count);
  }
  return true;
}

bool Receive(Request& request) {
  if (!ReceiveAll(&request.order, sizeof request.order, request.descriptors))
    return false;
  const std::array<uint32_t, 3>& bytes = request.order.bytes;
  const size_t size = size_t{bytes[0]} + bytes[1] + bytes[2];
  request.mapped = size + (size_t{bytes[0]} + 2) * sizeof(char*);
  void* const memory = mmap(nullptr, request.mapped, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  request.lists = static_cast<char*>(memory);
  return memory != MAP_FAILED && ReceiveAll(memory, size, request.descriptors);
}

void PlaceDescriptors(std::array<int, 4> given, const Order& order) {
  for (size_t i = 0; i < given.size() && given[i] >= 0; ++i) {
    const int wanted = order.numbers[i];
    if (given[i] == wanted) continue;
    for (size_t later = i + 1; later < given.size(); ++later) {
      if (given[later] == wanted) given[later] = dup(wanted);
    }
    dup2(given[i], wanted);
    close(given[i]);
  }
  dup2(STDOUT_FILENO, STDERR_FILENO);
}

// It never returns: a fork may still have the frames of a vfork below it.
[[noreturn]] void CarryOut(const Request& request) {
  close(wrapper);
  PlaceDescriptors(request.descriptors, request.order);
  char* const variables = request.lists + request.order.bytes[0];
  char* const changes = variables + request.order.bytes[1];
  char* const end = changes + request.order.bytes[2];
  AppearAs(request.lists, variables, changes);
  // Given a bare name, glibc's putenv removes it.
  for (char* at = changes; at < end; at += std::strlen(at) + 1) putenv(at);
  auto** const argv = reinterpret_cast<char**>(
      end +
      (alignof(char*) - reinterpret_cast<uintptr_t>(end) % alignof(char*)));
  int argc = 0;
  for (char* at = request.lists; at < variables; at += std::strlen(at) + 1)
    argv[argc++] = at;
  if (request.order.kind == Order::Kind::kForkBriefly) {
    // It comes after what main registers, and before what was registered so
    // far.
    on_exit(
        [](int status, void* /*unused*/) {
          std::fflush(nullptr);
          _exit(status);
        },
        nullptr);
  }
  if (request.order.writes_stacks) WriteStacks();
  errno = 0;
  std::exit(programs_main(argc, argv, environ));
}

// In a fork: leads a session, starts the process in it, and tells `pipe` of
// both.
[[noreturn]] void TendTerminal(const Request& request,
                               const std::array<int, 2>& pipe) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &before);
  os::TendedTerminal terminal;
  terminal.Open(terminal_size);
  const pid_t id = fork();
  const Forked forked = {id < 0 ? -errno : id, getpid(), true};
  if (id != 0 && (write(pipe[1], &forked, sizeof forked) < 0 || id < 0))
    _exit(0);
  for (const int end : pipe) close(end);
  if (id > 0) terminal.Tend(id, std::array{wrapper});
  terminal.Leave();
  sigprocmask(SIG_SETMASK, &before, nullptr);
  CarryOut(request);
}

// A go-between founds a process group, forks, and ends. So the new process
// leads no group, as one that the wrapper starts, and becomes the wrapper's
// child.
template <typename Child>
[[gnu::noinline]] Forked ForkTwice(const Child& child) {
  static volatile pid_t process;  // The go-between shares our memory.
  const pid_t group = vfork();
  if (group == 0) {
    setpgid(0, 0);
    const pid_t id = fork();
    // It may have taken the CPU from the go-between, for which the wrapper
    // waits.
    while (id == 0 && getppid() == getpgrp()) sched_yield();
    if (id == 0) child();
    process = id < 0 ? -errno : id;
    _exit(0);
  }
  if (group < 0) return {-errno, 0};
  // Unreaped, so that the group's id cannot come to name another.
  siginfo_t ended = {};
  while (waitid(P_PID, static_cast<id_t>(group), &ended, WEXITED | WNOWAIT) !=
             0 &&
         errno == EINTR) {
  }
  return {process, group};
}

Forked Fork(const Request& request) {
  if (!has_terminal) return ForkTwice([&] { CarryOut(request); });
  std::array<int, 2> ends = {};
  if (pipe(ends.data()) != 0) return {-errno, 0};
  Forked forked = ForkTwice([&] { TendTerminal(request, ends); });
  close(ends[1]);
  if (forked.process > 0) {
    waitpid(forked.group, nullptr, 0);
    forked = {-ECHILD, 0};
    while (read(ends[0], &forked, sizeof forked) < 0 && errno == EINTR) {
    }
  }
  close(ends[0]);
  return forked;
}

template <typename Message>
bool Send(const Message& message) {
  return send(wrapper, &message, sizeof message, MSG_NOSIGNAL) ==
         sizeof message;
}

void ReapGoBetweens() {
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
}

// Returns if the program is to go on as it was started.
void Serve() {
  std::fflush(nullptr);
  const Ready ready = AssessStartUp(wrapper);
  if (!Send(ready) || !ready.waits) return;
  const int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  ioctl(terminal, TIOCGWINSZ, &terminal_size);
  has_terminal = close(terminal) == 0;
  bool has_served = false;
  for (Request request; Receive(request); request = {}, has_served = true) {
    if (request.order.kind == Order::Kind::kBecome) {
      ReapGoBetweens();
      CarryOut(request);
    }
    if (request.order.free_group > 0)
      waitpid(request.order.free_group, nullptr, 0);
    Send(Fork(request));
    for (const int descriptor : request.descriptors) {
      if (descriptor >= 0) close(descriptor);
    }
    munmap(request.lists, request.mapped);
  }
  if (!has_served) return;
  close(wrapper);
  ReapGoBetweens();
  std::exit(0);
}

int StandBy(int argc, char** argv, char** /*variables*/) {
  if (wrapper < 0) {
    WriteStacks();
  } else {
    Serve();
    close(wrapper);
  }
  errno = 0;
  return programs_main(argc, argv, environ);
}

// From /proc/self/environ too.
void Erase(const char* name) {
  char* const value = getenv(name);
  if (value == nullptr) return;
  unsetenv(name);
  char* const entry = value - std::strlen(name) - 1;
  std::memset(entry, 0, std::strlen(entry));
}

// Before the program's own initialisers, so that they and their children find
// nothing of it.
[[gnu::constructor]] void Vanish() {
  char* numbers = getenv(kVariable);
  if (numbers == nullptr) return;
  wrapper = static_cast<int>(std::strtol(numbers, &numbers, 10));
  // The program may define a mock of close, which is not ready yet.
  syscall(SYS_close, std::strtol(numbers, nullptr, 10));
  if (wrapper >= 0) fcntl(wrapper, F_SETFD, FD_CLOEXEC);
  is_ours = true;
  Erase(kVariable);
  Erase("LD_PRELOAD");
  WatchStartUp(wrapper >= 0);
}

}  // namespace

// The C library's start-up code calls this, which runs the initialisers, and
// then main. Its further parameters differ between versions, but not in size.
[[gnu::visibility("default")]] int StartMain(
    Main program, int argc, char** argv, void* a, void* b, void* c,
    void* d) __asm__("__libc_start_main");

int StartMain(Main program, int argc, char** argv, void* a, void* b, void* c,
              void* d) {
  programs_main = program;
  const auto next = reinterpret_cast<decltype(&StartMain)>(
      dlsym(RTLD_NEXT, "__libc_start_main"));
  return next(is_ours ? StandBy : program, argc, argv, a, b, c, d);
}

}  // namespace gtest_parallel::internal::preload

#endif
