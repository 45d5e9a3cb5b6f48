// Has an observed process mark each function that it enters. A function begins
// with a jump to a stub of its own, which sets a byte in shared memory, puts
// the function's bytes back, and jumps there. So only the first call costs
// anything, and no signal is involved.
//
// This happens while the loader is still relocating, before any initialiser. No
// function of another module may be called yet.

#include "gtest_parallel/preload/library.h"

#if defined(__linux__) && defined(__GLIBC__) && defined(__x86_64__)

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "gtest_parallel/os/function_orders.h"

namespace gtest_parallel::internal::preload {
namespace {

constexpr uint8_t kJump = 0xe9;
constexpr int kPopulateForWriting = 23;  // From Linux 5.14.

struct [[gnu::packed]] Stub {
  uint16_t set_byte = 0x05c6;  // movb $1, mark(%rip)
  int32_t mark = 0;
  uint8_t one = 1;
  uint8_t push_rax = 0x50;
  uint16_t load_rax = 0xb848;  // movabs $bytes, %rax
  uint64_t bytes = 0;
  uint8_t wide = 0x48;  // xchg %rax, site(%rip)
  uint16_t exchange = 0x0587;
  int32_t site = 0;
  uint8_t pop_rax = 0x58;
  uint8_t jump = kJump;
  int32_t entry = 0;
  uint8_t padding = 0xcc;
};

struct Module {
  os::MarkedModule plan;
  uintptr_t base = 0;
  uintptr_t code = 0;  // The pages that have sites.
  uintptr_t code_end = 0;
  uintptr_t marks = 0;
  uintptr_t stubs = 0;
};

// Constant initialisers only.
uint64_t plan_number = 0;
std::atomic<size_t> module_count{0};
std::array<Module, os::MarkPlan().modules.size()> modules;
Next<int(void*, size_t, int)> next_mprotect = {"mprotect"};

// Returns minus the error number, and leaves errno alone.
int64_t Call(int64_t number, uint64_t a, uint64_t b = 0, uint64_t c = 0,
             uint64_t d = 0, uint64_t e = 0, uint64_t f = 0) {
  __asm__ volatile("mov %4, %%r10; mov %5, %%r8; mov %6, %%r9; syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(d), "r"(e), "r"(f)
                   : "rcx", "r8", "r9", "r10", "r11", "memory");
  return number;
}

uintptr_t AddressOf(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

template <typename Type>
Type* At(uintptr_t address) {
  return reinterpret_cast<Type*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// 0 if it fails.
uintptr_t Map(uintptr_t address, size_t size, uint64_t flags, int64_t file = -1,
              uint64_t offset = 0) {
  const int64_t mapped = Call(SYS_mmap, address, size, PROT_READ | PROT_WRITE,
                              flags, static_cast<uint64_t>(file), offset);
  return mapped < 0 ? 0 : static_cast<uintptr_t>(mapped);
}

int64_t OpenMarks(uintptr_t paths, uint64_t size) {
  return Call(SYS_openat, static_cast<uint64_t>(AT_FDCWD),
              AddressOf(os::kMarksPath), O_RDONLY | O_CLOEXEC, 0, paths, size);
}

bool MapMarks(const Module& module, int64_t file) {
  return Map(module.marks, module.plan.SizeOfMarks(), MAP_SHARED | MAP_FIXED,
             file, module.plan.marks) != 0;
}

// The loader's list, without the kernel's own library and ours.
template <typename Visit>
void ForEachLoaded(const Visit& visit) {
  for (const link_map* each = _r_debug.r_map; each != nullptr;
       each = each->l_next) {
    const char* at = each->l_name;
    while (*at != '\0' && *at != '/') ++at;
    if (each == _r_debug.r_map) {
      visit("/proc/self/exe", each->l_addr);
    } else if (*at == '/' && each->l_ld != _DYNAMIC) {
      visit(each->l_name, each->l_addr);
    }
  }
}

int64_t AskForPlan() {
  constexpr size_t kRoom = os::kMostBytesOfModulePaths;
  const uintptr_t paths = Map(0, kRoom, MAP_PRIVATE | MAP_ANONYMOUS);
  if (paths == 0) return -1;
  size_t size = 0;
  ForEachLoaded([&](const char* path, uintptr_t /*base*/) {
    while (size < kRoom && (At<char>(paths)[size++] = *path++) != '\0') {
    }
  });
  const int64_t file = size < kRoom ? OpenMarks(paths, size) : -1;
  Call(SYS_munmap, paths, kRoom);
  return file;
}

// Takes all that could fail, and changes no byte of the program.
bool Prepare(Module& module, const os::MarkSite* sites, int64_t file) {
  constexpr uintptr_t kPageBits = os::kMarkPage - 1;
  const size_t count = module.plan.site_count;
  module.code = (module.base + sites[0].address) & ~kPageBits;
  module.code_end =
      (module.base + sites[count - 1].address + os::kMarkPage) & ~kPageBits;
  const size_t stubs = (count * sizeof(Stub) + kPageBits) & ~kPageBits;
  const size_t size = module.plan.SizeOfMarks() + stubs;
  // Below a program there is room. Else the system chooses a place among the
  // libraries.
  module.marks =
      Map(module.base - size - (1U << 20U), size, MAP_PRIVATE | MAP_ANONYMOUS);
  module.stubs = module.marks + module.plan.SizeOfMarks();
  constexpr uintptr_t kReach = 1U << 31U;
  constexpr uint64_t kAll = PROT_READ | PROT_WRITE | PROT_EXEC;
  const bool is_near = module.marks < module.code
                           ? module.code_end - module.marks < kReach
                           : module.marks + size - module.code < kReach;
  if (module.marks == 0 || !is_near || !MapMarks(module, file) ||
      Call(SYS_mprotect, module.stubs, stubs, kAll) != 0 ||
      Call(SYS_mprotect, module.code, module.code_end - module.code, kAll) != 0)
    return false;
  Call(SYS_madvise, module.stubs, stubs, kPopulateForWriting);
  Call(SYS_madvise, module.code, module.code_end - module.code,
       kPopulateForWriting);
  // The file may have been replaced since it was loaded.
  for (size_t index = 0; index < count; ++index) {
    if (__builtin_memcmp(At<char>(module.base + sites[index].address),
                         &sites[index].bytes, sizeof(uint64_t)) != 0)
      return false;
  }
  return true;
}

void PlantJumps(const Module& module, const os::MarkSite* sites) {
  for (size_t index = 0; index < module.plan.site_count; ++index) {
    const uintptr_t address = module.stubs + index * sizeof(Stub);
    const uintptr_t site = module.base + sites[index].address;
    const uintptr_t entry = site + sites[index].jump;
    Stub stub;
    stub.mark = static_cast<int32_t>(module.marks + 1 + index - address -
                                     offsetof(Stub, push_rax));
    stub.bytes = sites[index].bytes;
    stub.site = static_cast<int32_t>(site - address - offsetof(Stub, pop_rax));
    stub.entry =
        static_cast<int32_t>(entry - address - offsetof(Stub, padding));
    *At<Stub>(address) = stub;
    const auto to_stub = static_cast<int32_t>(address - entry - 5);
    *At<uint8_t>(entry) = kJump;
    __builtin_memcpy(At<char>(entry + 1), &to_stub, sizeof to_stub);
  }
  *At<os::MarkState>(module.marks) = os::MarkState::kMarking;
}

void Follow(const os::MarkPlan& plan, int64_t file) {
  const auto sites_of = [&](const Module& module) {
    return At<const os::MarkSite>(AddressOf(&plan) + module.plan.sites);
  };
  size_t count = 0;
  uint32_t place = 0;
  ForEachLoaded([&](const char* /*path*/, uintptr_t base) {
    if (count < plan.module_count && plan.modules[count].place == place) {
      modules[count] = {plan.modules[count], base};
      ++count;
    }
    ++place;
  });
  for (size_t index = 0; index < count; ++index) {
    if (!Prepare(modules[index], sites_of(modules[index]), file)) return;
  }
  for (size_t index = 0; index < count; ++index)
    PlantJumps(modules[index], sites_of(modules[index]));
  plan_number = plan.number;
  module_count = count;
}

void BeginMarking() {
  if (Call(SYS_access, AddressOf(os::kMarksPath), F_OK) != 0) return;
  const int64_t file = AskForPlan();
  if (file < 0) return;
  const auto number = static_cast<uint64_t>(file);
  const auto size = static_cast<size_t>(Call(SYS_lseek, number, 0, SEEK_END));
  if (const uintptr_t whole = Map(0, size, MAP_SHARED, file); whole != 0) {
    const os::MarkPlan& plan = *At<const os::MarkPlan>(whole);
    Follow(plan, file);
    const uint64_t sites = plan.modules[0].sites;
    Call(SYS_madvise, whole + sites, size - sites, MADV_REMOVE);
    Call(SYS_munmap, whole, size);
  }
  Call(SYS_close, number);
}

// A library that patches functions must find their own bytes, and may leave
// their pages closed to our stubs.
void GiveUpIfCodeIsIn(uintptr_t begin, uintptr_t end) {
  bool is_code = false;
  for (size_t index = 0; index < module_count; ++index)
    is_code |= begin < modules[index].code_end && end > modules[index].code;
  for (size_t index = is_code ? module_count.exchange(0) : 0; index-- > 0;) {
    const Module& module = modules[index];
    *At<os::MarkState>(module.marks) = os::MarkState::kGivenUp;
    for (size_t site = 0; site < module.plan.site_count; ++site) {
      const Stub& stub = At<Stub>(module.stubs)[site];
      const uint64_t bytes = stub.bytes;
      __builtin_memcpy(At<char>(AddressOf(&stub.pop_rax) +
                                static_cast<uintptr_t>(intptr_t{stub.site})),
                       &bytes, sizeof bytes);
    }
  }
}

void Nothing() {}

}  // namespace

// The loader calls this to learn where the next one is.
extern "C" [[gnu::used]] auto* GtestParallelBeginMarking() {
  BeginMarking();
  return Nothing;
}
[[gnu::ifunc("GtestParallelBeginMarking")]] static void AfterRelocation();

void FindWhatMarkingNeeds() {
  AfterRelocation();
  next_mprotect.Find();
}

void RenewMarks() {
  const int64_t file = module_count == 0 ? -1 : OpenMarks(0, plan_number);
  if (file < 0) return;
  for (size_t index = 0; index < module_count; ++index)
    MapMarks(modules[index], file);
  Call(SYS_close, static_cast<uint64_t>(file));
}

[[gnu::visibility("default")]] int Mprotect(void* address, size_t size,
                                            int access) __asm__("mprotect");
int Mprotect(void* address, size_t size, int access) {
  GiveUpIfCodeIsIn(AddressOf(address), AddressOf(address) + size);
  // An allocator may be the caller, and dlsym would call that allocator.
  if (next_mprotect.function == nullptr)
    return static_cast<int>(syscall(SYS_mprotect, address, size, access));
  return next_mprotect.Find()(address, size, access);
}

}  // namespace gtest_parallel::internal::preload

#else

namespace gtest_parallel::internal::preload {

void FindWhatMarkingNeeds() {}
void RenewMarks() {}

}  // namespace gtest_parallel::internal::preload

#endif
