#ifndef GTEST_PARALLEL_OS_SHARED_WORDS_H_
#define GTEST_PARALLEL_OS_SHARED_WORDS_H_

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::os {

// Atomic words in memory that several processes map, each on its own cache
// line, and a bell by which any of them can wake the one that dozes.
class SharedWords {
 public:
  // All zero. `folder` holds the memory where the system has no nameless kind.
  static absl::StatusOr<std::unique_ptr<SharedWords>> Create(
      size_t count, const std::string& folder);
  // Maps the first `count` words behind another process's descriptor().
  static absl::StatusOr<std::unique_ptr<SharedWords>> Map(Descriptor memory,
                                                          size_t count);

  SharedWords(const SharedWords&) = delete;
  SharedWords& operator=(const SharedWords&) = delete;
  ~SharedWords();

  int descriptor() const { return memory_.get(); }
  std::atomic<uint64_t>& operator[](size_t index) const {
    return cells_[index].word;
  }

  // Each word has a block of memory beside it, for a type that starts as zeros.
  template <typename Block>
  Block& BlockOf(size_t index) const {
    static_assert(sizeof(Block) <= sizeof(Cell::block));
    return *reinterpret_cast<Block*>(cells_[index].block.data());
  }

  // Sleeps until the timeout, a signal or a Ring, which may have come at any
  // time since the last Doze. Without Linux it returns at once.
  void Doze(std::chrono::nanoseconds timeout) const;
  void Ring() const;

 private:
  struct alignas(128) Cell {
    std::atomic<uint64_t> word;
    alignas(64) std::atomic<uint32_t> rung;  // Of the first cell only.
    alignas(128) std::array<char, 3968> block;
  };
  static_assert(std::atomic<uint64_t>::is_always_lock_free);

  SharedWords(Descriptor memory, Cell* cells, size_t count)
      : memory_(std::move(memory)), cells_(cells), count_(count) {}

  Descriptor memory_;
  Cell* cells_;
  size_t count_;
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_SHARED_WORDS_H_
