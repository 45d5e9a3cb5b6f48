// Numbered marks that processes set on a file, and that go when they end. They
// are POSIX read locks, so the file needs no write permission and is not
// changed. Closing any descriptor of the file drops all of a process's marks.

#ifndef GTEST_PARALLEL_OS_MARKS_H_
#define GTEST_PARALLEL_OS_MARKS_H_

#include <cstdint>
#include <string>

#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::os {

// Where the file cannot be opened or locked, no mark is ever seen.
class Marks {
 public:
  explicit Marks(const std::string& path);

  // Whether this process has ever opened that file to mark it.
  static bool MayBeOn(const std::string& path);

  void Set(uint64_t number) const;
  void Clear(uint64_t number) const;
  bool IsSetByAnother(uint64_t number) const;

 private:
  Descriptor file_;
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_MARKS_H_
