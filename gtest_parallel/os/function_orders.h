// What passes between the coordinator and the preloaded library, so that an
// observed process marks each function that it enters. The library opens a path
// that does not exist, and the observer answers with a file of shared memory:
//
//   a MarkPlan; then each module's marks; then each module's MarkSites.
//
// A module is a program or a library. Its marks are a byte for its MarkState,
// and then one for each site.

#ifndef GTEST_PARALLEL_OS_FUNCTION_ORDERS_H_
#define GTEST_PARALLEL_OS_FUNCTION_ORDERS_H_

#include <array>
#include <cstddef>
#include <cstdint>

namespace gtest_parallel::internal::os {

// access() on it succeeds if the process is to mark its functions. The openat()
// has two more arguments: the address and size of the modules' paths, in the
// loader's order and each ended by a NUL. For a fork of a template, which needs
// only new marks, they are 0 and the plan's number.
inline constexpr const char* kMarksPath = "/proc/self/gtest_parallel/marks";
// The name of that memory.
inline constexpr const char* kMarksName = "gtest_parallel.marks";
inline constexpr size_t kMostBytesOfModulePaths = 65536;
inline constexpr size_t kMarkPage = 4096;

enum class MarkState : uint8_t {
  kNotBegun,
  kMarking,
  kGivenUp,  // The program has begun to change its own code.
};

// Where a function is entered. Five bytes there become a jump.
struct MarkSite {
  uint64_t bytes = 0;    // The eight around them, which lie in one cache line.
  uint32_t address = 0;  // Of those eight, from the module's base.
  uint32_t jump = 0;     // How far into them the five begin.
};

struct MarkedModule {
  uint32_t place = 0;  // Among the paths.
  uint32_t site_count = 0;
  uint64_t marks = 0;  // Where they begin in the file.
  uint64_t sites = 0;

  size_t SizeOfMarks() const {
    return (site_count / kMarkPage + 1) * kMarkPage;
  }
};

struct MarkPlan {
  uint64_t number = 0;
  uint64_t module_count = 0;
  std::array<MarkedModule, 160> modules = {};
};
static_assert(sizeof(MarkPlan) <= kMarkPage);

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_FUNCTION_ORDERS_H_
