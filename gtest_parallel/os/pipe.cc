#include "gtest_parallel/os/pipe.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "gtest_parallel/os/high_descriptors.h"

namespace gtest_parallel::internal::os {

absl::StatusOr<Pipe> Pipe::Open() {
  std::array<int, 2> ends = {};
  if (pipe(ends.data()) != 0) return Failure("cannot make a pipe");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  Pipe opened;
  opened.reader_ = Descriptor(ends[0]);
  opened.writer_ = Descriptor(MoveUp(ends[1]));
  return opened;
}

absl::StatusOr<Pipe> Pipe::OpenNamed(const std::string& path) {
  Pipe opened;
  if (mkfifo(path.c_str(), 0600) == 0) {
    opened.reader_ =
        Descriptor(open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  }
  if (opened.reader() < 0) return Failure("cannot make the pipe " + path);
  // Under root, a test may leave its process to another user.
  if (geteuid() == 0) fchmod(opened.reader(), 0622);
  return opened;
}

std::string Pipe::Read() {
  if (!reader_.is_open()) return "";
  // A read of no bytes could not tell an empty pipe from its end.
  std::string bytes(UnreadBytes(reader()) + PIPE_BUF, '\0');
  const ssize_t count = read(reader(), bytes.data(), bytes.size());
  if (count == 0) reader_.Close();
  bytes.resize(static_cast<size_t>(std::max<ssize_t>(count, 0)));
  return bytes;
}

size_t UnreadBytes(int end) {
#ifdef __APPLE__
  // There FIONREAD counts nothing at the writer's end.
  struct stat facts = {};
  return fstat(end, &facts) == 0 ? static_cast<size_t>(facts.st_size) : 0;
#else
  int count = 0;
  return ioctl(end, FIONREAD, &count) == 0 ? static_cast<size_t>(count) : 0;
#endif
}

}  // namespace gtest_parallel::internal::os
