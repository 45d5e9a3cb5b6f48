// What a program's file says about it. The program is never run for this, since
// one that is no test binary could do anything.

#ifndef GTEST_PARALLEL_DISCOVERY_PROGRAM_KIND_H_
#define GTEST_PARALLEL_DISCOVERY_PROGRAM_KIND_H_

#include <string>

namespace gtest_parallel::internal {

// All are false for a script, and for a file that cannot be read.
struct ProgramKind {
  bool links_googletest = false;
  // It links our engine. Only a listing shows that its main calls that, too.
  bool has_our_main = false;
  bool is_sanitized = false;
  // Our library can be preloaded into it, and no test could tell.
  bool takes_library = false;
};

// The answer is remembered until the file changes.
ProgramKind KindOfProgram(const std::string& path);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_PROGRAM_KIND_H_
