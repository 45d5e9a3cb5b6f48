#ifndef GTEST_PARALLEL_OS_PIPE_H_
#define GTEST_PARALLEL_OS_PIPE_H_

#include <cstddef>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::os {

// A pipe that other processes write to. Unlike a file, they cannot empty it or
// seek in it, and neither a full disk nor RLIMIT_FSIZE stops them.
class Pipe {
 public:
  Pipe() = default;
  static absl::StatusOr<Pipe> Open();
  // One that writers open by `path`, and that never comes to an end.
  static absl::StatusOr<Pipe> OpenNamed(const std::string& path);

  // -1 once Read has found that no writer is left.
  int reader() const { return reader_.get(); }
  int writer() const { return writer_.get(); }
  void CloseWriter() { writer_.Close(); }

  // All that it holds, without waiting for more.
  std::string Read();

 private:
  Descriptor reader_;
  Descriptor writer_;
};

// How many bytes the pipe holds, by either of its ends.
size_t UnreadBytes(int end);

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_PIPE_H_
