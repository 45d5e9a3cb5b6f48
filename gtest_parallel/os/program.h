// Programs, as files.

#ifndef GTEST_PARALLEL_OS_PROGRAM_H_
#define GTEST_PARALLEL_OS_PROGRAM_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/log_file.h"

namespace gtest_parallel::internal::os {

// Where a shell would find `name`, which has no slash, were it not for the
// programs that are to be passed over.
std::optional<std::string> FindInPath(
    const std::string& name,
    bool (*is_passed_over)(const std::string& path) = nullptr);

// The path of the program that `name` would run, or why it cannot run.
absl::StatusOr<std::string> FindProgram(const std::string& name);

// What the header of a compiled program or library says.
struct ProgramHeader {
  bool is_whole = false;  // The file is as long as it should be.
  std::string loader;     // Empty if it needs none.
  // Where its constants and the names that it imports begin and end in the
  // file. Empty if it does not say.
  std::vector<std::pair<uint64_t, uint64_t>> constants;
};

// Absent unless this is Linux, and it is an ELF file with our size of word.
std::optional<ProgramHeader> HeaderOf(const std::string& path);
std::optional<ProgramHeader> HeaderOf(const LogFile& file);

// Whether the program would load a library that was built along with ours, if
// LD_PRELOAD named a descriptor of it.
bool CanPreload(const LogFile& program, const ProgramHeader& header);

// The program of this process. On Linux it stays the running image even after
// the file has been rebuilt or deleted.
class OwnImage {
 public:
  // `name` is argv[0], and `folder` the one that the process started in.
  OwnImage(const std::string& name, const std::string& folder);

  const std::string& path() const { return path_; }
  // The file's name, which other programs can open too.
  const std::string& file() const { return file_name_; }
  // Whether path() stays the running image.
  bool is_held() const { return file_.is_open(); }

 private:
  Descriptor file_;
  std::string file_name_;
  std::string path_;
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_PROGRAM_H_
