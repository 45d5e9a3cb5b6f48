// A seccomp filter that shows us each call by which a process reaches beyond
// itself, and then lets the call go on. Unlike ptrace, it leaves LeakSanitizer
// and debuggers working.

#ifndef GTEST_PARALLEL_OS_CALL_FILTER_H_
#define GTEST_PARALLEL_OS_CALL_FILTER_H_

#include <cstdint>
#include <optional>
#include <string>

#include "gtest_parallel/os/calls.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::os {

// Whether this system has such filters. Call it before EnterCallFilter.
bool PrepareCallFilter();

// In a new process, before its exec: returns the descriptor on which its calls
// arrive, or -1. It allocates nothing. For all but root, set-uid programs then
// gain no privileges.
int EnterCallFilter();

// Tells the listener of the call that waits on that descriptor, and lets it go
// on. `last` is the number that the call before had.
void AnswerCall(const Descriptor& filter, CallListener& listener,
                std::optional<uint64_t>& last);

// Whether the filter takes privileges from that program.
bool LosesPrivileges(const std::string& program);

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_CALL_FILTER_H_
