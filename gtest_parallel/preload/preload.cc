// Stands between a program's initialisers and its main, and there takes the
// wrapper's orders.

#include "gtest_parallel/preload/library.h"

// On PowerPC, __libc_start_main has other parameters.
#if defined(__linux__) && defined(__GLIBC__) && !defined(__powerpc__)

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "gtest_parallel/os/fork_server.h"

namespace gtest_parallel::internal::preload {
namespace {

using Main = int (*)(int, char**, char**);

Main programs_main = nullptr;
bool is_ours = false;  // The wrapper has started this very process.
int wrapper = -1;      // The socket.
int wishes = 0;

void PlaceDescriptors(std::array<int, 4> given, const os::ForkOrder& order) {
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

void TakeArguments(const os::ForkRequest& request, int& argc, char**& argv) {
  const auto count =
      static_cast<int>(std::count(request.arguments, request.variables(), 0));
  // An initialiser may have kept the old array, as that of Rust's library does.
  if (count != argc) {
    argv = reinterpret_cast<char**>(
        request.end() +
        (alignof(char*) -
         reinterpret_cast<uintptr_t>(request.end()) % alignof(char*)));
  }
  argc = 0;
  for (char* at = request.arguments; argc < count; at += std::strlen(at) + 1)
    argv[argc++] = at;
}

void CarryOut(const os::ForkRequest& request) {
  PlaceDescriptors(request.descriptors, request.order);
  AppearAs(request.arguments, request.variables(), request.changes());
  // Given a bare name, glibc's putenv removes it.
  for (char* at = request.changes(); at < request.end();
       at += std::strlen(at) + 1)
    putenv(at);
  if (request.order.kind != os::ForkOrder::Kind::kForkBriefly) return;
  // It comes after what main registers, and before what was registered so far.
  on_exit(
      [](int status, void* /*unused*/) {
        std::fflush(nullptr);
        _exit(status);
      },
      nullptr);
}

int StandBy(int argc, char** argv, char** /*variables*/) {
  bool writes_stacks = (wishes & kWriteStacks) != 0;
  if (wrapper >= 0) {
    const os::ForkRequest request =
        os::ForkServer::Serve(wrapper, AssessStartUp(wrapper), FilesAreAsRead);
    if ((wishes & kOnlyTell) != 0) return 0;
    if (request.arguments == nullptr) {
      RestoreArguments();
    } else {
      CarryOut(request);
      RenewMarks();
      TakeArguments(request, argc, argv);
      writes_stacks = request.order.writes_stacks;
    }
  }
  if (writes_stacks) WriteStacks();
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

// The linker's `-z initfirst` has this run before all other initialisers, so
// that they and their children find nothing of it.
[[gnu::constructor]] void Vanish(int argc, char** argv, char** variables) {
  if (environ == nullptr) environ = variables;  // The C library's comes later.
  FindWhatMarkingNeeds();
  char* numbers = getenv(kVariable);
  if (numbers == nullptr) return WatchStartUp(false);
  wrapper = static_cast<int>(Strtol(numbers, &numbers, 10));
  // The program may define a mock of close, which is not ready yet.
  syscall(SYS_close, Strtol(numbers, &numbers, 10));
  wishes = static_cast<int>(Strtol(numbers, nullptr, 10));
  if (wrapper >= 0) syscall(SYS_fcntl, wrapper, F_SETFD, FD_CLOEXEC);
  is_ours = true;
  Erase(kVariable);
  Erase("LD_PRELOAD");
  WatchStartUp(wrapper >= 0);
  if ((wishes & kWatchInputs) == 0) return;
  WatchArguments(argc, argv);
  WatchFiles();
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
