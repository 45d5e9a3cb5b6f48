// What passes between the wrapper and the library that it preloads. The wrapper
// carries the library within it, so both are of one build.

#ifndef GTEST_PARALLEL_PRELOAD_ORDERS_H_
#define GTEST_PARALLEL_PRELOAD_ORDERS_H_

#include <array>
#include <cstdint>

namespace gtest_parallel::internal::preload {

// Holds "SOCKET LIBRARY": two descriptors that the process inherits. With -1
// for the socket, it takes no orders, and writes stacks.
inline constexpr const char* kVariable = "GTEST_PARALLEL_INTERNAL_STANDBY";

// These zeros stand before the port in --gtest_stream_result_to. They change no
// number, and tell the library which socket is the stream's.
inline constexpr const char* kStreamPortMark = "00000";

// From a process that has come to its main. One that cannot wait safely goes
// on. So it does if the socket is closed before its first order; after that, it
// exits as if main had returned 0.
struct Ready {
  int32_t process = 0;
  bool waits = false;
  uint64_t memory = 0;  // Bytes that no file holds.
  // The variables that it has read or set so far, each ended by a NUL.
  std::array<char, 4000> names = {};
};

// Followed by three lists of strings, each ended by a NUL: the arguments, all
// variables, and those that differ from the process's own. A bare name among
// the last is one to remove.
struct Order {
  enum class Kind : uint8_t {
    kBecome,
    // The answer is a Forked. The new process is a child of the subreaper.
    kFork,
    // Likewise, but it ends without the static destructors of its parent.
    kForkBriefly,
  };
  Kind kind = Kind::kBecome;
  bool writes_stacks = false;
  int32_t free_group = 0;  // Of an earlier fork; its id may now be used again.
  std::array<uint32_t, 3> bytes = {};  // Of each list.
  // The numbers for the descriptors that come with it; the first is stdout.
  std::array<int32_t, 4> numbers = {};
};

struct Forked {
  int32_t process = 0;  // Or minus the error number.
  int32_t group = 0;
  // Then the subreaper's child is the group's leader, which tends a terminal.
  bool is_tended = false;
};

}  // namespace gtest_parallel::internal::preload

#endif  // GTEST_PARALLEL_PRELOAD_ORDERS_H_
