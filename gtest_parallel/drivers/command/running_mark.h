// GoogleTest writes the file that TEST_PREMATURE_EXIT_FILE names as it begins,
// and removes it as it returns. We name a link to a file that is not there yet,
// so what is left also tells whether it began at all. An empty file would tell
// as much, but ext4 waits for the disk when a file is written over.

#ifndef GTEST_PARALLEL_DRIVERS_COMMAND_RUNNING_MARK_H_
#define GTEST_PARALLEL_DRIVERS_COMMAND_RUNNING_MARK_H_

#include <optional>
#include <string>
#include <utility>

#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {

class RunningMark {
 public:
  // Adds the variable, unless it is set.
  RunningMark(std::string path, os::Variables& variables)
      : link_(std::move(path)), file_(link_ + ".begun") {
    // A short target needs no block of the disk.
    if (os::MakeLink(link_, os::BaseName(file_)).ok())
      variables.emplace("TEST_PREMATURE_EXIT_FILE", link_);
  }
  RunningMark(const RunningMark&) = delete;
  RunningMark& operator=(const RunningMark&) = delete;
  ~RunningMark() {
    os::RemoveFile(link_);
    os::RemoveFile(file_);
  }

  // Absent if GoogleTest never began, or never got the variable.
  std::optional<bool> IsRunning() const {
    return os::Exists(file_) ? std::optional(os::Exists(link_)) : std::nullopt;
  }

 private:
  const std::string link_;
  const std::string file_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_COMMAND_RUNNING_MARK_H_
