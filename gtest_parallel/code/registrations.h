// Every process runs the initialisers of every source file, and TEST() puts its
// line number there. So any edit of a test would select all of its binary.
//
// Instead, the initialisers of a file that registers tests are one node. A test
// depends on that only if
//
// - the file registers it, or gives it its parameters;
// - it uses data that those initialisers, or what they call, may write; or
// - they call something whose effects are not known, in which case all do.

#ifndef GTEST_PARALLEL_CODE_REGISTRATIONS_H_
#define GTEST_PARALLEL_CODE_REGISTRATIONS_H_

#include <cstdint>
#include <vector>

#include "gtest_parallel/code/program.h"

namespace gtest_parallel::internal::code {

struct Registration {
  NodeId node = 0;
  bool affects_all = false;
  std::vector<NodeId> affected;  // What uses one of these depends on it.
};

struct Registrations {
  std::vector<Registration> files;
  // What a process depends on that may run any test, even a new one.
  NodeId all = 0;
  std::vector<NodeId> creators;  // The functions that create tests.
};

// Adds their nodes to the program.
Registrations AddRegistrations(Program& program);

// The key of such a node shows what it is, even once the node has gone.
inline constexpr uint64_t kRegistrationKeyBits = 0xffffffff;
inline bool IsKeyOfRegistration(uint64_t key) {
  return (key & kRegistrationKeyBits) == kRegistrationKeyBits;
}

}  // namespace gtest_parallel::internal::code

#endif  // GTEST_PARALLEL_CODE_REGISTRATIONS_H_
