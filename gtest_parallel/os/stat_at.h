// The preloaded library must load into programs on a glibc before 2.33, which
// has no fstatat to link to.

#ifndef GTEST_PARALLEL_OS_STAT_AT_H_
#define GTEST_PARALLEL_OS_STAT_AT_H_

#ifdef __linux__

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace gtest_parallel::internal::os {

// With an empty path, of the descriptor itself.
inline bool StatAt(int descriptor, const char* path, struct stat& facts) {
  const int flags = descriptor == AT_FDCWD ? 0 : AT_EMPTY_PATH;
#if defined(__x86_64__) || defined(__aarch64__)
  return syscall(SYS_newfstatat, descriptor, path, &facts, flags) == 0;
#else
  return fstatat(descriptor, path, &facts, flags) == 0;
#endif
}

}  // namespace gtest_parallel::internal::os

#endif

#endif  // GTEST_PARALLEL_OS_STAT_AT_H_
