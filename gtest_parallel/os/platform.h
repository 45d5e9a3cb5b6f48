// Each Linux-only call has a POSIX twin. Defining GTEST_PARALLEL_POSIX_ONLY
// builds the twins on Linux, which is how they are tested.

#ifndef GTEST_PARALLEL_OS_PLATFORM_H_
#define GTEST_PARALLEL_OS_PLATFORM_H_

#if defined(__linux__) && !defined(GTEST_PARALLEL_POSIX_ONLY)
#define GTEST_PARALLEL_LINUX 1
#else
#define GTEST_PARALLEL_LINUX 0
#endif

#endif  // GTEST_PARALLEL_OS_PLATFORM_H_
