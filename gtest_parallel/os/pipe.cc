#include "gtest_parallel/os/pipe.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <chrono>

#include "gtest_parallel/os/clock.h"

namespace gtest_parallel::internal::os {

absl::StatusOr<Pipe> Pipe::Open() {
  std::array<int, 2> ends = {};
  if (pipe(ends.data()) != 0) return Failure("cannot make a pipe");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return Pipe(Descriptor(ends[0]), Descriptor(ends[1]));
}

void Pipe::MoveTo(int descriptor) const {
  std::array<char, size_t{1} << 16U> bytes = {};
  const ssize_t count = read(reader(), bytes.data(), bytes.size());
  if (count > 0)
    WriteAll(descriptor, {bytes.data(), static_cast<size_t>(count)})
        .IgnoreError();
}

bool IsPipe(int descriptor) {
  struct stat facts = {};
  return fstat(descriptor, &facts) == 0 && S_ISFIFO(facts.st_mode);
}

void AwaitEmptyPipe(int writer) {
  constexpr int kMostNaps = 1000;
  int unread = 0;
  for (int naps = 0;
       naps < kMostNaps && ioctl(writer, FIONREAD, &unread) == 0 && unread > 0;
       ++naps)
    Nap(std::chrono::milliseconds(1));
}

}  // namespace gtest_parallel::internal::os
