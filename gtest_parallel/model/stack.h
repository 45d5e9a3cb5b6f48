#ifndef GTEST_PARALLEL_MODEL_STACK_H_
#define GTEST_PARALLEL_MODEL_STACK_H_

#include <cstdint>
#include <string>
#include <vector>

namespace gtest_parallel::internal {

struct Frame {
  std::string function;  // Empty if unknown.
  std::string file;      // Likewise.
  int line = 0;
  std::string module;       // The program or library.
  uint64_t address = 0;     // Within it.
  bool is_inlined = false;  // Into the next frame.
  // Not GoogleTest's, ours, or the C or C++ library's.
  bool is_users = false;
};

// Of one thread, from the innermost frame.
struct Stack {
  int thread = 0;
  std::vector<Frame> frames;
};

// The first of the user's frames; null if there is none. The stack of a crash,
// or else the main thread's, comes first among `stacks`.
inline const Frame* TopFrame(const std::vector<Stack>& stacks) {
  for (const Stack& stack : stacks) {
    for (const Frame& frame : stack.frames) {
      if (frame.is_users) return &frame;
    }
  }
  return nullptr;
}

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_STACK_H_
