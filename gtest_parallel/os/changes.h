// How to tell that files change.

#ifndef GTEST_PARALLEL_OS_CHANGES_H_
#define GTEST_PARALLEL_OS_CHANGES_H_

#include <optional>
#include <string>

#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::os {

struct FileStamp {
  // Differs after any write, even one that puts the time of modification back.
  std::string text;
  bool is_regular = false;
  // The file has changed so lately that another write could leave `text` as it
  // is.
  bool is_fresh = false;
};

// Absent if there is no such file.
std::optional<FileStamp> StampOf(const std::string& path);

// False where that cannot be told: outside Linux, and for another user's file.
bool IsOpenForWriting(const std::string& path);

// Tells that something in some folders may have changed.
class FolderWatch {
 public:
  FolderWatch();

  // False if changes there will go untold, as outside Linux.
  bool Add(const std::string& folder) const;

  // Readable after a change, until Clear. It may be -1.
  int descriptor() const { return events_.get(); }
  void Clear() const;

 private:
  Descriptor events_;
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_CHANGES_H_
