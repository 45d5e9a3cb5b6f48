// Stacks of a worker that has crashed or hangs. stack_writer.h has their form.

#ifndef GTEST_PARALLEL_OS_STACK_H_
#define GTEST_PARALLEL_OS_STACK_H_

#include <sys/types.h>

#include <string>
#include <vector>

namespace gtest_parallel::internal::os {

// From now on a fatal signal, or a request, has this process write stacks to
// `descriptor`.
void WriteStacksTo(int descriptor);

// If a sanitizer ends this process and has its report in a file, the path is
// copied there, as far as it fits. The memory must last as long as the process.
void NameSanitizerLogIn(char* place, size_t size);

// In what follows, `stem` is the process's kSampleVariable. A process that
// writes no stacks ignores a request.

// Asks a process for the stacks of all its threads (Linux), or of its main
// thread. It writes them, and then waits for the SIGTERM that must follow.
void RequestLastStacks(pid_t process, const std::string& stem);

// The stacks of each process, as far as they come within a moment. The
// processes go on. Unless this is x86-64 Linux, they have no sanitizer and we
// may trace them, a call in which they sleep may return early.
std::vector<std::string> SampleStacks(
    const std::vector<pid_t>& processes, const std::string& stem,
    bool (*is_sanitized)(const std::string& program));

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_STACK_H_
