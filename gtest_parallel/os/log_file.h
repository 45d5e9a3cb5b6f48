#ifndef GTEST_PARALLEL_OS_LOG_FILE_H_
#define GTEST_PARALLEL_OS_LOG_FILE_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::os {

// Bytes that only grow, and are read by position.
class LogFile {
 public:
  // A file in `folder` that has no name, and so goes with its last descriptor.
  static absl::StatusOr<LogFile> Create(const std::string& folder);
  // One that grows by Append alone. It is kept in memory, and makes a file in
  // `folder` only once it is large. So a full disk costs it nothing, up to tens
  // of megabytes; past that, what the disk has refused reads as zeros.
  static LogFile InMemory(std::string folder);
  explicit LogFile(Descriptor file) : file_(std::move(file)) {}

  int descriptor() const { return file_.get(); }
  uint64_t Size() const;
  void Append(absl::string_view bytes);
  // The bytes from `begin` up to `end`, or as many of them as there are.
  std::string Read(uint64_t begin, uint64_t end) const;
  // Gives back the room of the bytes before `end`, where the system can.
  void Discard(uint64_t end);
  // Adds all that it holds to the end of the file at `path`.
  absl::Status AppendTo(const std::string& path) const;

 private:
  Descriptor file_;
  // These are for one that is InMemory.
  std::string folder_;
  uint64_t held_from_ = 0;  // The bytes before that are in the file.
  std::string held_;
};

// A file that costs no disk, where the system has such; else one in `folder`.
absl::StatusOr<Descriptor> NamelessMemory(const std::string& folder,
                                          const char* name = "gtest_parallel");

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_LOG_FILE_H_
