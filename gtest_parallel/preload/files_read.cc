// Keeps track of the files that a start-up has read or looked for. Once an
// entry has changed one, a fork would no longer be like a fresh start.

#include "gtest_parallel/preload/library.h"

#if defined(__linux__) && defined(__GLIBC__)

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstring>
#include <ctime>

namespace gtest_parallel::internal::preload {
namespace {

struct File {
  const char* path;
  bool is_listed;  // Only then does it matter what a folder holds.
  uint64_t state;
};

std::atomic<bool> is_watching{false};
std::atomic<bool> has_read_arguments{false};
std::atomic<size_t> files_used{0};
std::array<File, 1024> files = {};
std::atomic<size_t> paths_used{0};
std::array<char, 65536> paths = {};

Next<int(const char*, int, ...)> next_open = {"open"};
Next<int(const char*, int, ...)> next_open64 = {"open64"};
Next<int(int, const char*, int, ...)> next_openat = {"openat"};
Next<int(int, const char*, int, ...)> next_openat64 = {"openat64"};
Next<void*(const char*, const char*)> next_fopen = {"fopen"};
Next<void*(const char*, const char*)> next_fopen64 = {"fopen64"};
Next<void*(const char*)> next_opendir = {"opendir"};
Next<int(const char*, int)> next_access = {"access"};
Next<int(const char*, void*)> next_stat = {"stat"};
Next<int(const char*, void*)> next_stat64 = {"stat64"};
Next<int(const char*, void*)> next_lstat = {"lstat"};
Next<int(const char*, void*)> next_lstat64 = {"lstat64"};

// A number that changes when the file does; 0 if there is none.
uint64_t StateOf(const char* path, bool is_listed, timespec& changed) {
  struct stat facts = {};
  if (!os::StatAt(AT_FDCWD, path, facts)) return 0;
  uint64_t state = facts.st_dev * 1000003 + facts.st_ino;
  if (!S_ISREG(facts.st_mode) && !is_listed) return state;
  changed = facts.st_ctim;
  for (const int64_t part :
       std::array<int64_t, 3>{facts.st_size, changed.tv_sec, changed.tv_nsec})
    state = state * 1000003 + static_cast<uint64_t>(part);
  return state;
}

// Files are stamped by a clock that ticks every few milliseconds. A second
// change within one tick would not show.
void AwaitNextTick(const timespec& changed) {
  for (timespec now = {}; clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0 &&
                          now.tv_sec == changed.tv_sec &&
                          now.tv_nsec == changed.tv_nsec;)
    usleep(500);
}

bool StartsWith(const char* text, const char* start) {
  return std::strncmp(text, start, std::strlen(start)) == 0;
}

void Note(const char* path, bool is_listed = false) {
  if (!is_watching || path == nullptr) return;
  if (StartsWith(path, "/proc/") || StartsWith(path, "/sys/")) {
    if (std::strstr(path, "/cmdline") != nullptr) has_read_arguments = true;
    return;
  }
  const size_t size = std::strlen(path) + 1;
  const size_t at = paths_used.fetch_add(size);
  const size_t index = files_used++;
  if (at + size > paths.size() || index >= files.size()) return;
  const int saved = errno;
  timespec changed = {};
  files[index] = {static_cast<char*>(std::memcpy(&paths[at], path, size)),
                  is_listed, StateOf(path, is_listed, changed)};
  AwaitNextTick(changed);
  errno = saved;
}

void NoteOpening(int folder, const char* path, int flags) {
  if (is_watching && (flags & O_ACCMODE) != O_WRONLY && path != nullptr &&
      (folder == AT_FDCWD || *path == '/'))
    Note(path, (flags & O_DIRECTORY) != 0);
}

void NoteOpening(const char* path, const char* mode) {
  if (is_watching && std::strpbrk(mode, "r+") != nullptr) Note(path);
}

// What the kernel and the loader have read for it.
void NoteImages() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  Note(reinterpret_cast<const char*>(getauxval(AT_EXECFN)));
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t /*size*/, void* /*unused*/) {
        if (std::strchr(module->dlpi_name, '/') != nullptr)
          Note(module->dlpi_name);
        return 0;
      },
      nullptr);
  std::array<char, PATH_MAX> folder = {};
  Note(getcwd(folder.data(), folder.size()));
}

// Early, since a signal handler or an allocator may be the first to call.
[[gnu::constructor(101)]] void FindNextOpen() {
  next_open.Find();
  next_open64.Find();
  next_openat.Find();
  next_openat64.Find();
  next_access.Find();
  next_stat.Find();
  next_stat64.Find();
  next_lstat.Find();
  next_lstat64.Find();
}

}  // namespace

void WatchFiles() { is_watching = true; }

os::ForkObstacle AssessFilesRead() {
  if (is_watching) NoteImages();
  is_watching = false;
  if (has_read_arguments) return os::ForkObstacle::kReadArguments;
  return paths_used > paths.size() || files_used > files.size()
             ? os::ForkObstacle::kReadTooMuch
             : os::ForkObstacle::kNone;
}

bool FilesAreAsRead() {
  for (size_t index = 0; index < files_used; ++index) {
    const File& file = files[index];
    if (timespec changed = {};
        StateOf(file.path, file.is_listed, changed) != file.state)
      return false;
  }
  return true;
}

#pragma GCC visibility push(default)
int Open(const char* path, int flags, mode_t mode) __asm__("open");
int Open64(const char* path, int flags, mode_t mode) __asm__("open64");
int Openat(int folder, const char* path, int flags,
           mode_t mode) __asm__("openat");
int Openat64(int folder, const char* path, int flags,
             mode_t mode) __asm__("openat64");
void* Fopen(const char* path, const char* mode) __asm__("fopen");
void* Fopen64(const char* path, const char* mode) __asm__("fopen64");
void* Opendir(const char* path) __asm__("opendir");
int Access(const char* path, int mode) __asm__("access");
int Stat(const char* path, void* facts) __asm__("stat");
int Stat64(const char* path, void* facts) __asm__("stat64");
int Lstat(const char* path, void* facts) __asm__("lstat");
int Lstat64(const char* path, void* facts) __asm__("lstat64");
#pragma GCC visibility pop

int Open(const char* path, int flags, mode_t mode) {
  NoteOpening(AT_FDCWD, path, flags);
  return next_open.Find()(path, flags, mode);
}

int Open64(const char* path, int flags, mode_t mode) {
  NoteOpening(AT_FDCWD, path, flags);
  return next_open64.Find()(path, flags, mode);
}

int Openat(int folder, const char* path, int flags, mode_t mode) {
  NoteOpening(folder, path, flags);
  return next_openat.Find()(folder, path, flags, mode);
}

int Openat64(int folder, const char* path, int flags, mode_t mode) {
  NoteOpening(folder, path, flags);
  return next_openat64.Find()(folder, path, flags, mode);
}

void* Fopen(const char* path, const char* mode) {
  NoteOpening(path, mode);
  return next_fopen.Find()(path, mode);
}

void* Fopen64(const char* path, const char* mode) {
  NoteOpening(path, mode);
  return next_fopen64.Find()(path, mode);
}

void* Opendir(const char* path) {
  Note(path, /*is_listed=*/true);
  return next_opendir.Find()(path);
}

int Access(const char* path, int mode) {
  Note(path);
  return next_access.Find()(path, mode);
}

int Stat(const char* path, void* facts) {
  Note(path);
  return next_stat.Find()(path, facts);
}

int Stat64(const char* path, void* facts) {
  Note(path);
  return next_stat64.Find()(path, facts);
}

int Lstat(const char* path, void* facts) {
  Note(path);
  return next_lstat.Find()(path, facts);
}

int Lstat64(const char* path, void* facts) {
  Note(path);
  return next_lstat64.Find()(path, facts);
}

}  // namespace gtest_parallel::internal::preload

#endif
