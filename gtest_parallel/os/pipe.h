#ifndef GTEST_PARALLEL_OS_PIPE_H_
#define GTEST_PARALLEL_OS_PIPE_H_

#include <utility>

#include "absl/status/statusor.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::os {

// Both ends of a pipe that a child writes to.
class Pipe {
 public:
  static absl::StatusOr<Pipe> Open();

  int reader() const { return reader_.get(); }
  int writer() const { return writer_.get(); }
  // Moves what it holds to the descriptor, without waiting for more.
  void MoveTo(int descriptor) const;

 private:
  Pipe(Descriptor reader, Descriptor writer)
      : reader_(std::move(reader)), writer_(std::move(writer)) {}

  Descriptor reader_;
  Descriptor writer_;
};

bool IsPipe(int descriptor);

// Waits briefly until what was written to the pipe has been passed on.
void AwaitEmptyPipe(int writer);

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_PIPE_H_
