// The library holds GCC's unwinder, since a system that runs only C programs
// may lack libgcc_s. The unwinder would ask for these in the version of the
// glibc that it is linked on, which 2.28 lacks. No other file sees them.

#include "gtest_parallel/preload/library.h"

#if defined(__GLIBC__) && (defined(__x86_64__) || defined(__aarch64__))

#include <link.h>

#include <utility>

namespace gtest_parallel::internal::preload {

// Its address tells the unwinder whether there can be threads.
int CreateKey() __asm__("__pthread_key_create");
int CreateKey() { return -1; }

// Threads take turns to write their stacks.
int Once(int* is_done, void (*work)()) __asm__("pthread_once");
int Once(int* is_done, void (*work)()) {
  if (std::exchange(*is_done, 1) == 0) work();
  return 0;
}

#ifdef DLFO_EH_SEGMENT_TYPE

// Gives the unwind table of the file that holds an address, and nothing else.
int FindObject(void* address, dl_find_object* found) __asm__("_dl_find_object");
int FindObject(void* address, dl_find_object* found) {
  std::pair<uintptr_t, uintptr_t> question(reinterpret_cast<uintptr_t>(address),
                                           0);
  const auto look = [](dl_phdr_info* module, size_t /*size*/, void* data) {
    auto& [wanted, table] = *static_cast<decltype(question)*>(data);
    int holds = 0;
    table = 0;
    for (size_t index = 0; index < module->dlpi_phnum; ++index) {
      const auto& segment = module->dlpi_phdr[index];
      const uintptr_t start = module->dlpi_addr + segment.p_vaddr;
      if (segment.p_type == DLFO_EH_SEGMENT_TYPE) table = start;
      if (segment.p_type == PT_LOAD && wanted - start < segment.p_memsz)
        holds = 1;
    }
    return holds;
  };
  if (dl_iterate_phdr(look, &question) == 0) return -1;
  *found = {};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  found->dlfo_eh_frame = reinterpret_cast<void*>(question.second);
  return 0;
}

#endif

}  // namespace gtest_parallel::internal::preload

#endif
