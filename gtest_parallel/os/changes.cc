#include "gtest_parallel/os/changes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/os/platform.h"

#if GTEST_PARALLEL_LINUX
#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#endif

namespace gtest_parallel::internal::os {

std::optional<FileStamp> StampOf(const std::string& path) {
  struct stat facts = {};
  if (stat(path.c_str(), &facts) != 0) return std::nullopt;
#ifdef __APPLE__
  const timespec& changed = facts.st_ctimespec;
#else
  const timespec& changed = facts.st_ctim;
#endif
  const auto time = std::chrono::seconds(changed.tv_sec) +
                    std::chrono::nanoseconds(changed.tv_nsec);
  // The steps of the kernel's clock, or of a file system that counts seconds.
  const std::chrono::milliseconds step(changed.tv_nsec == 0 ? 2000 : 20);
  return FileStamp{
      absl::StrCat(facts.st_dev, ":", facts.st_ino, ":", facts.st_size, ":",
                   time.count()),
      S_ISREG(facts.st_mode),
      std::chrono::system_clock::now().time_since_epoch() < time + step};
}

#if GTEST_PARALLEL_LINUX

bool IsOpenForWriting(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  // NFS refuses a lease for other reasons too. And a writer that comes while we
  // have one would end us with SIGIO.
  struct statfs system = {};
  return fstatfs(file.get(), &system) == 0 &&
         system.f_type != NFS_SUPER_MAGIC &&
         fcntl(file.get(), F_SETSIG, SIGURG) == 0 &&
         fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

FolderWatch::FolderWatch() : events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

bool FolderWatch::Add(const std::string& folder) const {
  return inotify_add_watch(events_.get(), folder.c_str(),
                           IN_ATTRIB | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE |
                               IN_MOVE | IN_DELETE_SELF) >= 0;
}

#else

bool IsOpenForWriting(const std::string& /*path*/) { return false; }

FolderWatch::FolderWatch() = default;

bool FolderWatch::Add(const std::string& /*folder*/) const {
  return events_.is_open();
}

#endif

void FolderWatch::Clear() const {
  std::array<char, 16384> events = {};
  while (read(events_.get(), events.data(), events.size()) > 0) {
  }
}

}  // namespace gtest_parallel::internal::os
