// What this process was started under, that its children would not be.

#ifndef GTEST_PARALLEL_OS_STARTED_UNDER_H_
#define GTEST_PARALLEL_OS_STARTED_UNDER_H_

#include <optional>
#include <string>

namespace gtest_parallel::internal::os {

// "Valgrind", or the name of an emulator or loader, if a program that we
// started would run outside it. Otherwise empty.
std::string ToolThatChildrenEscape();

// How many processes mpirun or the like has started, of which this is one. It
// is 1 where that is not told.
std::optional<int> MpiRanks();

// Whether the parent runs this same file, and was started with that variable.
// Only Linux can tell.
bool ParentIsSameProgramWith(const std::string& variable);

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_STARTED_UNDER_H_
