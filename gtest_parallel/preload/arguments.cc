// Finds out whether a start-up has read its arguments. Its forks would then act
// on the first entry's, and might pass by running that entry's test again.
//
// The arguments are moved to shared memory, which keeps its bytes when its
// pages are unmapped. The kernel maps a page again only if it is used.

#include "gtest_parallel/preload/library.h"

#if defined(__linux__) && defined(__GLIBC__)

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace gtest_parallel::internal::preload {
namespace {

char** moved_argv = nullptr;  // From argv[1].
char* original = nullptr;
char* copy = nullptr;
size_t size = 0;  // Of the copy. It is not 0 if one was wanted.
bool is_locked = false;

}  // namespace

void WatchArguments(int argc, char** argv) {
  if (argc < 2) return;
  moved_argv = argv + 1;
  original = argv[1];
  size = static_cast<size_t>(argv[argc - 1] - original) +
         std::strlen(argv[argc - 1]) + 1;
  void* const memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return;
  copy = static_cast<char*>(std::memcpy(memory, original, size));
  for (char** word = moved_argv; *word != nullptr; ++word)
    *word = copy + (*word - original);
  madvise(copy, size, MADV_DONTNEED);
}

os::ForkObstacle AssessArguments() {
  if (size == 0) return os::ForkObstacle::kNone;
  const int pages = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  const auto page = static_cast<size_t>(getpagesize());
  auto obstacle = os::ForkObstacle::kNone;
  for (size_t at = 0; at < size; at += page) {
    uint64_t entry = 0;
    const auto place = static_cast<off_t>(
        (reinterpret_cast<uintptr_t>(copy) + at) / page * sizeof entry);
    if (copy == nullptr ||
        pread(pages, &entry, sizeof entry, place) != sizeof entry) {
      obstacle = os::ForkObstacle::kSystem;
    } else if (entry >> 63U != 0) {
      obstacle = os::ForkObstacle::kReadArguments;
    }
  }
  close(pages);
  // If it has only kept a pointer to one, a fork that follows that crashes.
  is_locked = obstacle == os::ForkObstacle::kNone &&
              mprotect(copy, size, PROT_NONE) == 0;
  return obstacle;
}

void RestoreArguments() {
  if (!is_locked) return;
  mprotect(copy, size, PROT_READ | PROT_WRITE);
  for (char** word = moved_argv; *word != nullptr; ++word) {
    if (*word >= copy && *word < copy + size) *word = original + (*word - copy);
  }
}

}  // namespace gtest_parallel::internal::preload

#endif
