// Stacks of a worker that has crashed or hangs. The worker writes them itself,
// from signal handlers, so all that runs there is async-signal-safe.

#ifndef GTEST_PARALLEL_OS_STACK_H_
#define GTEST_PARALLEL_OS_STACK_H_

#include <sys/types.h>

namespace gtest_parallel::internal::os {

// From now on a fatal signal, or RequestStacks, writes symbolised stacks to
// `descriptor`. A signal that has a handler already, as under a sanitizer,
// keeps it. Forked children, such as a death test's, write nothing.
//
// A stack stops at the first function whose name starts with `boundary`, which
// must stay valid for the life of the process.
void WriteStacksTo(int descriptor, const char* boundary);

// Asks a process for the stacks of all its threads (Linux), or of its main
// thread. It writes them, and then waits for the SIGTERM that must follow. A
// process that has not called WriteStacksTo ignores the request.
void RequestStacks(pid_t process);

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_STACK_H_
