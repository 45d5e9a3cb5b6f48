#ifndef GTEST_PARALLEL_FOOTPRINT_FILE_STATES_H_
#define GTEST_PARALLEL_FOOTPRINT_FILE_STATES_H_

#include <map>
#include <mutex>
#include <string>

#include "gtest_parallel/footprint/facts.h"
#include "gtest_parallel/os/log_file.h"

namespace gtest_parallel::internal {

// Whether it lies where the system keeps its own programs and data.
bool IsOfTheSystem(const std::string& path);

// It is empty if the path is no regular file, or cannot be read.
os::LogFile OpenIfRegular(const std::string& path);

struct FileDigest {
  std::string stamp;  // While the file has this os::FileStamp, it is not read.
  std::string digest;
};
using FileDigests = std::map<std::string, FileDigest>;

// Says how files are now, in words that differ if their contents, kinds or
// permissions do. Times do not count. Any thread may ask.
class FileStates {
 public:
  static constexpr const char* kMissing = "missing";
  // A named pipe, or a device that has another process or hardware behind it.
  static constexpr const char* kChannel = "channel";

  // `kind` is that of a path.
  std::string StateOf(Fact::Kind kind, const std::string& path);

  // Whether two states of a regular file differ in its content at most.
  static bool AreAlikeButForContent(absl::string_view a, absl::string_view b) {
    return a.substr(0, a.rfind(' ')) == b.substr(0, b.rfind(' '));
  }

  void Learn(const FileDigests& digests);
  FileDigest DigestKnownOf(const std::string& path);

 private:
  std::string DigestOf(const std::string& path);

  std::mutex mutex_;
  FileDigests digests_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_FOOTPRINT_FILE_STATES_H_
