#include "gtest_parallel/preload/library.h"

#if defined(__linux__) && defined(__GLIBC__)

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace gtest_parallel::internal::preload {
namespace {

class Stat {
 public:
  Stat() {
    const int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (read(file, text_.data(), text_.size() - 1) < 0) text_.front() = '\0';
    close(file);
  }

  uint64_t operator[](int field) const {
    // The second field is a name, which may hold anything.
    const char* at = std::strrchr(text_.data(), ')');
    for (int next = 2; at != nullptr && next < field; ++next)
      at = std::strchr(at + 1, ' ');
    return at == nullptr ? 0 : Strtoull(at, nullptr, 10);
  }

 private:
  std::array<char, 2048> text_ = {};
};

// The one call that needs no privilege sets all of these at once. Reading them
// is slow, and a fork has its parent's.
prctl_mm_map layout = {};

bool SetLayout() {
  layout.brk = static_cast<uint64_t>(syscall(SYS_brk, 0));
  return prctl(PR_SET_MM, PR_SET_MM_MAP, &layout, sizeof layout, 0) == 0;
}

}  // namespace

uint64_t StatField(int field) { return Stat()[field]; }

bool CanChangeAppearance() {
  const Stat stat;
  layout.start_code = stat[26];
  layout.end_code = stat[27];
  layout.start_stack = stat[28];
  layout.start_data = stat[45];
  layout.end_data = stat[46];
  layout.start_brk = stat[47];
  layout.arg_start = stat[48];
  layout.arg_end = stat[49];
  layout.env_start = stat[50];
  layout.env_end = stat[51];
  layout.exe_fd = UINT32_MAX;  // It stays.
  return SetLayout();
}

bool AppearAs(const char* arguments, const char* variables, const char* end) {
  layout.arg_start = reinterpret_cast<uintptr_t>(arguments);
  layout.arg_end = layout.env_start = reinterpret_cast<uintptr_t>(variables);
  layout.env_end = reinterpret_cast<uintptr_t>(end);
  return SetLayout();
}

}  // namespace gtest_parallel::internal::preload

#endif
