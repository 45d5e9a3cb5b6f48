#include "gtest_parallel/os/marks.h"

#include <fcntl.h>

#include <limits>
#include <set>

namespace gtest_parallel::internal::os {
namespace {

using Range = struct flock;

Range Ask(const Descriptor& file, int question, int type, uint64_t number) {
  Range range = {};
  range.l_type = static_cast<decltype(range.l_type)>(type);
  range.l_whence = SEEK_SET;
  range.l_start = static_cast<off_t>(
      number % static_cast<uint64_t>(std::numeric_limits<off_t>::max()));
  range.l_len = 1;
  if (fcntl(file.get(), question, &range) != 0) range.l_type = F_UNLCK;
  return range;
}

// By their FileIdentity.
std::set<std::optional<std::string>>& MarkedFiles() {
  static auto& files = *new std::set<std::optional<std::string>>();
  return files;
}

}  // namespace

Marks::Marks(const std::string& path)
    : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  MarkedFiles().insert(FileIdentity(path));
}

bool Marks::MayBeOn(const std::string& path) {
  return MarkedFiles().count(FileIdentity(path)) > 0;
}

void Marks::Set(uint64_t number) const { Ask(file_, F_SETLK, F_RDLCK, number); }

void Marks::Clear(uint64_t number) const {
  Ask(file_, F_SETLK, F_UNLCK, number);
}

bool Marks::IsSetByAnother(uint64_t number) const {
  return Ask(file_, F_GETLK, F_WRLCK, number).l_type != F_UNLCK;
}

}  // namespace gtest_parallel::internal::os
