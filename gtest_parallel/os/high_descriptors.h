// A test may close, or dup2() onto, any low number that it takes to be free. So
// what we keep open in its process lies higher. The preloaded library uses this
// too, so it needs nothing but the C library.

#ifndef GTEST_PARALLEL_OS_HIGH_DESCRIPTORS_H_
#define GTEST_PARALLEL_OS_HIGH_DESCRIPTORS_H_

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace gtest_parallel::internal::os {

// Each returns the descriptor's new number, or its old one if there is no room.

// To `lowest` or above, as far as the limit allows. By default that is for one
// that a child inherits, and must keep until it can move it further.
inline int MoveUp(int descriptor, rlim_t lowest = 64) {
  constexpr rlim_t kPlaces = 8;
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  const auto first = static_cast<int>(
      std::min(lowest, std::max(limit.rlim_cur, kPlaces) - kPlaces));
  const int moved =
      descriptor < first ? fcntl(descriptor, F_DUPFD_CLOEXEC, first) : -1;
  if (moved < 0) return descriptor;
  close(descriptor);
  return moved;
}

// Past the usual limit, which is also where most loops that close all stop.
inline int MoveOutOfReach(int descriptor) {
  constexpr rlim_t kUsualLimit = 1024;
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return descriptor;
  rlimit raised = limit;
  raised.rlim_cur = std::min(2 * kUsualLimit, limit.rlim_max);
  // A descriptor stays open when the limit falls below it.
  const bool is_raised = raised.rlim_cur > limit.rlim_cur &&
                         setrlimit(RLIMIT_NOFILE, &raised) == 0;
  const int moved = MoveUp(descriptor, kUsualLimit);
  if (is_raised) setrlimit(RLIMIT_NOFILE, &limit);
  return moved;
}

// Just before an exec, for a program that cannot move what it opens: has that
// land above 15, by leaving copies of stdin on the numbers that would be free.
inline void FillLowDescriptors() {
  constexpr int kLast = 15;
  constexpr rlim_t kFewestToSpareThem = 256;
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_cur < kFewestToSpareThem) return;
  for (int number = STDERR_FILENO + 1; number <= kLast; ++number) {
    if (fcntl(number, F_GETFD) != 0) dup2(STDIN_FILENO, number);
  }
}

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_HIGH_DESCRIPTORS_H_
