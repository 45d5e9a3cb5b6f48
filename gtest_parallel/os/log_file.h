#ifndef GTEST_PARALLEL_OS_LOG_FILE_H_
#define GTEST_PARALLEL_OS_LOG_FILE_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::os {

// The file that takes a worker's stdout and stderr. Unlike a pipe it never
// fills up, no grandchild can hold it against us, and it outlasts a crash.
class LogFile {
 public:
  // A file in `folder` that has no name, and so goes with its last descriptor.
  static absl::StatusOr<LogFile> Create(const std::string& folder);
  explicit LogFile(Descriptor file) : file_(std::move(file)) {}

  int descriptor() const { return file_.get(); }
  uint64_t Size() const;
  // The bytes from `begin` up to `end`, or as many of them as there are.
  std::string Read(uint64_t begin, uint64_t end) const;
  // Gives back the disk space of the bytes before `end`, where the system can.
  void Discard(uint64_t end) const;
  // Adds all that it holds to the end of the file at `path`.
  absl::Status AppendTo(const std::string& path) const;

 private:
  Descriptor file_;
};

// A file that costs no disk, where the system has such; else one in `folder`.
absl::StatusOr<Descriptor> NamelessMemory(const std::string& folder);

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_LOG_FILE_H_
