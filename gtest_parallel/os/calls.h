// What an observed process asks of the system.

#ifndef GTEST_PARALLEL_OS_CALLS_H_
#define GTEST_PARALLEL_OS_CALLS_H_

#include <cstdint>
#include <memory>
#include <string>

namespace gtest_parallel::internal::os {

class FunctionMarks;
class FunctionWatcher;

// A call that is about to be made. It may yet fail.
struct Call {
  enum class Kind : uint8_t {
    // Each process that we start brings one of the first. Unless one of the
    // second follows, it has run unobserved.
    kIsStarted,
    kIsObserved,
    // A signal has come while an earlier call waited for us. That may have
    // failed with EINTR, as it never would without us.
    kWasInterrupted,

    // `text` is a path from the root, with its links unresolved.
    kLooksAt,  // Without opening it.
    kReads,
    kLists,
    kRuns,
    kChanges,   // What comes of it depends on what is there.
    kReplaces,  // It does not.
    kMoves,     // To `destination`.

    // `text` is a port on loopback, a socket's path, or "@" and its name.
    kListens,
    kConnects,

    kMarksFunctions,  // In `marks`.
    kEscapes,         // Its effect cannot be followed. `text` completes "it".
  };

  Kind kind = Kind::kReads;
  std::string text = {};
  std::string destination = {};
  std::shared_ptr<const FunctionMarks> marks = nullptr;
};

// Hears a process and all its descendants, from any thread. The caller waits
// meanwhile.
class CallListener {
 public:
  virtual ~CallListener() = default;
  virtual void Hear(const Call& call) = 0;
  // Null unless the processes are to mark the functions that they enter.
  virtual FunctionWatcher* function_watcher() = 0;
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_CALLS_H_
