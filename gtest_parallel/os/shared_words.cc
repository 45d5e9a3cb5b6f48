#include "gtest_parallel/os/shared_words.h"

#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "gtest_parallel/os/high_descriptors.h"
#include "gtest_parallel/os/log_file.h"
#include "gtest_parallel/os/platform.h"

#if GTEST_PARALLEL_LINUX
#include <linux/futex.h>
#include <sys/syscall.h>

#include "absl/time/time.h"
#endif

namespace gtest_parallel::internal::os {

absl::StatusOr<std::unique_ptr<SharedWords>> SharedWords::Create(
    size_t count, const std::string& folder) {
  absl::StatusOr<Descriptor> memory = NamelessMemory(folder);
  if (!memory.ok()) return memory.status();
  // Written, not merely sized: a page that a full disk cannot back is a SIGBUS.
  if (!WriteAll(memory->get(), std::string(count * sizeof(Cell), '\0')).ok())
    return Failure("cannot make shared memory");
  return Map(Descriptor(MoveUp(memory->Release())), count);
}

absl::StatusOr<std::unique_ptr<SharedWords>> SharedWords::Map(Descriptor memory,
                                                              size_t count) {
  void* const cells = mmap(nullptr, count * sizeof(Cell),
                           PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
  if (cells == MAP_FAILED)
    return Failure(
        "cannot map shared memory");  // NOLINT(performance-no-int-to-ptr)
  return std::unique_ptr<SharedWords>(
      new SharedWords(std::move(memory), static_cast<Cell*>(cells), count));
}

void SharedWords::Doze(
    [[maybe_unused]] std::chrono::nanoseconds timeout) const {
#if GTEST_PARALLEL_LINUX
  const timespec limit = absl::ToTimespec(absl::FromChrono(timeout));
  syscall(SYS_futex, &cells_->rung, FUTEX_WAIT, 0, &limit);
  cells_->rung = 0;
#endif
}

void SharedWords::Ring() const {
#if GTEST_PARALLEL_LINUX
  if (cells_->rung.exchange(1) == 0)
    syscall(SYS_futex, &cells_->rung, FUTEX_WAKE, 1);
#endif
}

SharedWords::~SharedWords() { munmap(cells_, count_ * sizeof(Cell)); }

}  // namespace gtest_parallel::internal::os
