#include "gtest_parallel/preload/library.h"

#if defined(__linux__) && defined(__GLIBC__)

#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "gtest_parallel/os/function_orders.h"

namespace gtest_parallel::internal::preload {
namespace {

// Constant initialisers only: an allocator may call getenv before ours run.
std::atomic<bool> has_reached_main{false};
std::atomic<bool> has_made_files{false};
std::atomic<size_t> names_size{0};
decltype(os::ReadyToFork::names) names = {};
uint64_t streams_at_first = 0;
int descriptors_at_first = 0;

Next<char*(const char*)> next_getenv = {"getenv"};
Next<char*(const char*)> next_secure_getenv = {"secure_getenv"};
Next<int(int)> next_close = {"close"};
Next<int(FILE*)> next_fclose = {"fclose"};
// These make something that has no descriptor.
Next<int(const char*, mode_t)> next_mkdir = {"mkdir"};
Next<int(int, const char*, mode_t)> next_mkdirat = {"mkdirat"};
Next<char*(char*)> next_mkdtemp = {"mkdtemp"};
Next<int(const char*, mode_t)> next_mkfifo = {"mkfifo"};
Next<int(const char*, const char*)> next_symlink = {"symlink"};

// There are dozens of ways to make a file, but each gives a descriptor. That is
// either still open at main, or comes by here as it is closed. To add to a log
// is not to make a file.
void NoteIfMade(int descriptor) {
  const int saved = errno;
  const int flags = fcntl(descriptor, F_GETFL);
  if (struct stat facts = {}; (flags & O_ACCMODE) != O_RDONLY &&
                              os::StatAt(descriptor, "", facts) &&
                              S_ISREG(facts.st_mode) && facts.st_nlink > 0 &&
                              ((flags & O_APPEND) == 0 || facts.st_size == 0))
    has_made_files = true;
  errno = saved;
}

int MadeUnless(int error) {
  if (error == 0) has_made_files = true;
  return error;
}

void NoteName(const char* name, size_t size) {
  if (has_reached_main) return;
  for (const char* known = names.data(); *known != '\0';
       known += std::strlen(known) + 1) {
    if (std::strncmp(known, name, size) == 0 && known[size] == '\0') return;
  }
  const size_t at = size == 0 ? names.size() : names_size.fetch_add(size + 1);
  if (at + size + 1 < names.size()) std::memcpy(&names[at], name, size);
}

char* Lookup(const char* name, const Next<char*(const char*)>& next) {
  const size_t size = std::strlen(name);
  NoteName(name, size);
  if (next.function != nullptr) return next.function.load()(name);
  // An allocator asks as it starts, and dlsym would call that allocator.
  for (char** entry = environ;
       size > 0 && entry != nullptr && *entry != nullptr; ++entry) {
    if (std::strncmp(*entry, name, size) == 0 && (*entry)[size] == '=')
      return *entry + size + 1;
  }
  return nullptr;
}

// Those that came with the process lie on its stack.
void NoteVariablesThatWereSet() {
  const uint64_t begin = StatField(50);
  const uint64_t end = StatField(51);
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const auto address = reinterpret_cast<uintptr_t>(*entry);
    if (address < begin || address >= end)
      NoteName(*entry, std::strcspn(*entry, "="));
  }
}

// Tells apart the files behind the standard streams.
uint64_t Streams() {
  uint64_t mix = 0;
  for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
    struct stat facts = {};
    os::StatAt(stream, "", facts);
    mix = (mix * 31 + facts.st_dev) * 1000003 + facts.st_ino;
  }
  return mix;
}

// How many are open; or -1 if one cannot have been inherited, but for `own`.
int CountDescriptors(int own) {
  DIR* const folder = opendir("/proc/self/fd");
  if (folder == nullptr) return -1;
  int count = 0;
  for (const dirent* entry = nullptr;
       count >= 0 && (entry = readdir(folder)) != nullptr;) {
    const auto number = static_cast<int>(Strtol(entry->d_name, nullptr, 10));
    const bool is_new = own >= 0 && number != own && number != dirfd(folder) &&
                        fcntl(number, F_GETFD) != 0;
    count = is_new ? -1 : count + 1;
  }
  closedir(folder);
  return count;
}

// Whether some line of the file holds both, and is not about our own marks.
bool HasLine(const char* path, const char* first, const char* second) {
  FILE* const file = std::fopen(path, "re");
  bool found = false;
  for (std::array<char, 512> line = {};
       file != nullptr && !found &&
       std::fgets(line.data(), static_cast<int>(line.size()), file) !=
           nullptr;) {
    found = std::strstr(line.data(), first) != nullptr &&
            std::strstr(line.data(), second) != nullptr &&
            std::strstr(line.data(), os::kMarksName) == nullptr;
  }
  if (file != nullptr) std::fclose(file);
  return found;
}

bool HasTimer() {
  for (const auto which : {ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF}) {
    itimerval timer = {};
    if (getitimer(which, &timer) != 0 || timerisset(&timer.it_value))
      return true;
  }
  return HasLine("/proc/self/timers", "ID:", "");
}

bool DealsWithChildren() {
  siginfo_t child = {};
  struct sigaction action = {};
  int adopts = 0;
  // One that has come and gone may have made anything.
  rusage reaped = {};
  return getrusage(RUSAGE_CHILDREN, &reaped) != 0 || reaped.ru_minflt > 0 ||
         waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 ||
         sigaction(SIGCHLD, nullptr, &action) != 0 ||
         action.sa_handler != SIG_DFL ||
         prctl(PR_GET_CHILD_SUBREAPER, &adopts) != 0 || adopts != 0;
}

uint64_t OwnMemory() {
  std::array<char, 256> text = {};
  const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  const ssize_t size = read(file, text.data(), text.size() - 1);
  close(file);
  char* at = std::strchr(text.data(), ' ');
  if (size <= 0 || at == nullptr) return 0;
  const uint64_t resident = Strtoull(at, &at, 10);
  return (resident - Strtoull(at, nullptr, 10)) *
         static_cast<uint64_t>(getpagesize());
}

os::ForkObstacle FindObstacle(int socket) {
  using os::ForkObstacle;
  constexpr int kThreads = 20;
  const ForkObstacle in_files = AssessFilesRead();
  const ForkObstacle in_arguments = AssessArguments();
  if (descriptors_at_first <= 0 || !CanChangeAppearance())
    return ForkObstacle::kSystem;
  if (StatField(kThreads) != 1) return ForkObstacle::kThread;
  if (has_made_files) return ForkObstacle::kMadeFile;
  if (Streams() != streams_at_first ||
      CountDescriptors(socket) != descriptors_at_first)
    return ForkObstacle::kOpenFile;
  if (DealsWithChildren()) return ForkObstacle::kChild;
  if (HasTimer()) return ForkObstacle::kTimer;
  if (names_size >= names.size()) return ForkObstacle::kReadTooMuch;
  if (in_files != ForkObstacle::kNone) return in_files;
  if (in_arguments != ForkObstacle::kNone) return in_arguments;
  // Shared memory that has no file, as far as another process can tell.
  return HasLine("/proc/self/maps", " rw-s ", "(deleted)")
             ? ForkObstacle::kSharedMemory
             : ForkObstacle::kNone;
}

}  // namespace

void WatchStartUp(bool is_wanted) {
  next_getenv.Find();
  next_secure_getenv.Find();
  next_close.Find();
  next_mkdir.Find();
  next_mkdirat.Find();
  next_mkfifo.Find();
  next_symlink.Find();
  has_reached_main = !is_wanted;
  if (!is_wanted) return;
  streams_at_first = Streams();
  descriptors_at_first = CountDescriptors(-1);
}

os::ReadyToFork AssessStartUp(int socket) {
  NoteVariablesThatWereSet();
  has_reached_main = true;
  return {getpid(), FindObstacle(socket), OwnMemory(), names};
}

#pragma GCC visibility push(default)
char* Getenv(const char* name) __asm__("getenv");
char* SecureGetenv(const char* name) __asm__("secure_getenv");
int Close(int descriptor) __asm__("close");
int Fclose(FILE* file) __asm__("fclose");
int Mkdir(const char* path, mode_t mode) __asm__("mkdir");
int Mkdirat(int folder, const char* path, mode_t mode) __asm__("mkdirat");
char* Mkdtemp(char* pattern) __asm__("mkdtemp");
int Mkfifo(const char* path, mode_t mode) __asm__("mkfifo");
int Symlink(const char* target, const char* path) __asm__("symlink");
#pragma GCC visibility pop

char* Getenv(const char* name) { return Lookup(name, next_getenv); }
char* SecureGetenv(const char* name) {
  return Lookup(name, next_secure_getenv);
}

int Close(int descriptor) {
  if (!has_reached_main) NoteIfMade(descriptor);
  // As in Lookup, an allocator may be the caller.
  if (next_close.function == nullptr)
    return static_cast<int>(syscall(SYS_close, descriptor));
  return next_close.Find()(descriptor);
}

int Fclose(FILE* file) {
  if (!has_reached_main && file != nullptr) NoteIfMade(fileno(file));
  return next_fclose.Find()(file);
}

int Mkdir(const char* path, mode_t mode) {
  return MadeUnless(next_mkdir.Find()(path, mode));
}

int Mkdirat(int folder, const char* path, mode_t mode) {
  return MadeUnless(next_mkdirat.Find()(folder, path, mode));
}

char* Mkdtemp(char* pattern) {
  has_made_files = true;
  return next_mkdtemp.Find()(pattern);
}

int Mkfifo(const char* path, mode_t mode) {
  return MadeUnless(next_mkfifo.Find()(path, mode));
}

int Symlink(const char* target, const char* path) {
  return MadeUnless(next_symlink.Find()(target, path));
}

}  // namespace gtest_parallel::internal::preload

#endif
