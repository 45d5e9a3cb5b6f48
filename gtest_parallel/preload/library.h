// The library that the wrapper preloads lives in the user's process. So it uses
// the C library alone, and exports only what it stands in for. It is empty
// without Linux and glibc.

#ifndef GTEST_PARALLEL_PRELOAD_LIBRARY_H_
#define GTEST_PARALLEL_PRELOAD_LIBRARY_H_

#include <dlfcn.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "gtest_parallel/os/fork_orders.h"
#include "gtest_parallel/os/stat_at.h"
#include "gtest_parallel/preload/orders.h"

namespace gtest_parallel::internal::preload {

// The library must load on glibc 2.28, whichever it is built on. So it asks for
// the old versions of these, which the headers would not.
#if defined(__GLIBC__) && defined(__x86_64__)
__asm__(".symver dlsym, dlsym@GLIBC_2.2.5");
#elif defined(__GLIBC__) && defined(__aarch64__)
__asm__(".symver dlsym, dlsym@GLIBC_2.17");
#endif
#pragma GCC visibility push(default)
long Strtol(const char* text, char** end, int base) __asm__("strtol");
unsigned long long Strtoull(const char* text, char** end,
                            int base) __asm__("strtoull");
#pragma GCC visibility pop

// The function that one of ours stands in for, which may be the program's own
// mock. Those that a signal handler may call are found early.
//
// Each of ours is bound to its symbol by a label: the headers declare the real
// names in ways that differ between versions, and that macros can change.
template <typename Function>
struct Next {
  Function* Find() {
    if (function == nullptr)
      function = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
    return function;
  }

  const char* name;
  std::atomic<Function*> function{nullptr};
};

// handlers.cc: from now on the process writes stacks.
void WriteStacks();

// start_up.cc: what the program does before its main.

// Call these before its initialisers, and after them.
void WatchStartUp(bool is_wanted);
os::ReadyToFork AssessStartUp(int socket);

// arguments.cc and files_read.cc: what it reads meanwhile, if that is watched.

void WatchArguments(int argc, char** argv);
os::ForkObstacle AssessArguments();
// For a process that goes on with the arguments that it was started with.
void RestoreArguments();

void WatchFiles();
os::ForkObstacle AssessFilesRead();
bool FilesAreAsRead();

// functions.cc: marks on the functions that an observed process enters.

void FindWhatMarkingNeeds();
// In a template's fork, whose marks are to be its own.
void RenewMarks();

// appearance.cc: what /proc shows of this process.

// The number in that field of /proc/self/stat, counted from 1; or 0.
uint64_t StatField(int field);
// Makes the two lists, of strings that end with a NUL, its command line and its
// variables there. They lie one after the other.
bool AppearAs(const char* arguments, const char* variables, const char* end);
// Whether the kernel allows that.
bool CanChangeAppearance();

}  // namespace gtest_parallel::internal::preload

#endif  // GTEST_PARALLEL_PRELOAD_LIBRARY_H_
