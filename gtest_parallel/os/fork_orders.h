// What passes between the coordinator and a process that waits to be forked:
// one that the preloaded library has stopped before its main, or the template
// of a binary with our main. Raise kProtocolVersion with any change here.

#ifndef GTEST_PARALLEL_OS_FORK_ORDERS_H_
#define GTEST_PARALLEL_OS_FORK_ORDERS_H_

#include <array>
#include <cstdint>

namespace gtest_parallel::internal::os {

// Why a process cannot wait: its start-up has left something that a fork would
// lose or share, or that should not be kept waiting.
enum class ForkObstacle : uint8_t {
  kNone,
  kThread,
  kMadeFile,
  kOpenFile,
  kChild,
  kTimer,
  kSharedMemory,
  kReadArguments,
  kReadTooMuch,  // More variables or files than can be kept track of.
  kSystem,       // It does not show what the start-up has done.
};

// The first message. After an obstacle, the process goes on as it was started.
// So it does if the socket is closed before its first order.
struct ReadyToFork {
  int32_t process = 0;
  ForkObstacle obstacle = ForkObstacle::kNone;
  uint64_t memory = 0;  // Bytes that no file holds.
  // The variables that it has read or set so far, each ended by a NUL.
  std::array<char, 4000> names = {};
};

// Followed by three lists of strings, each ended by a NUL: the arguments, all
// variables, and those that differ from the process's own. A bare name among
// the last is one to remove.
struct ForkOrder {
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
  int32_t cpu = -1;  // Where the fork is to begin, if not on the template's.
  std::array<uint32_t, 3> bytes = {};  // Of each list.
  // The numbers for the descriptors that come with it; the first is stdout.
  std::array<int32_t, 4> numbers = {};
};

struct Forked {
  // Or minus the error number: ESTALE if a file that the start-up has read is
  // no longer the same.
  int32_t process = 0;
  int32_t group = 0;
  // Then the subreaper's child is the group's leader, which tends a terminal.
  bool is_tended = false;
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_FORK_ORDERS_H_
