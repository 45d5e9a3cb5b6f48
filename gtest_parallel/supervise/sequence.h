#ifndef GTEST_PARALLEL_SUPERVISE_SEQUENCE_H_
#define GTEST_PARALLEL_SUPERVISE_SEQUENCE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "gtest_parallel/supervise/context.h"

namespace gtest_parallel::internal {

// Takes the binaries of a build tree through one iteration: each is queued when
// those before it are done, and is done when its last process and trial are.
class Sequence {
 public:
  explicit Sequence(Context& context) : context_(context) {}

  // `tests` are by BinaryId.
  void Open(std::vector<std::vector<TestId>> tests, int64_t iteration,
            bool prioritise);
  bool IsOver() const { return open_.empty(); }

  // The binary has nothing queued or running.
  void NoteIdle(BinaryId binary);
  // Nor has any other.
  void NoteAllIdle();

  // Settles all that has not been queued.
  void Abandon(Verdict verdict, const std::string& reason);

 private:
  struct Step {
    std::vector<TestId> tests;
    size_t awaited = 0;
    std::vector<BinaryId> followers;
  };

  // False if there is nothing to wait for.
  bool Begin(BinaryId binary);
  void Finish(BinaryId binary);
  bool HasFailed(BinaryId binary) const;

  Context& context_;
  int64_t iteration_ = 0;
  bool prioritise_ = false;
  std::map<BinaryId, Step> open_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_SEQUENCE_H_
