#ifndef GTEST_PARALLEL_PROTOCOL_LOG_SIZE_H_
#define GTEST_PARALLEL_PROTOCOL_LOG_SIZE_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "gtest_parallel/protocol/preview.h"

namespace gtest_parallel::internal {

// Each of a worker's events says how much had been printed by then, by the
// worker and by its children. That is what the coordinator has in its log, plus
// what is still in the pipe. The coordinator shows the first here, in shared
// memory, so the worker need not ask it. While bytes are on their way from the
// pipe to the log they are in neither, and the worker must try again.
class LogSize {
 public:
  // The coordinator's side: before it reads the pipe, and after.
  void Withhold() { size_ = kChanging; }
  void Show(uint64_t size) { size_ = size; }

  // The worker's side. `unread` counts the bytes in the pipe.
  template <typename Count>
  std::optional<uint64_t> Plus(const Count& unread) const {
    const uint64_t size = size_;
    const uint64_t sum = size + unread();
    if (size == kChanging || size_ != size) return std::nullopt;
    return sum;
  }

 private:
  static constexpr uint64_t kChanging = UINT64_MAX;

  std::atomic<uint64_t> size_{0};
};

// What lies beside a worker's word of claims.
struct WorkerBlock {
  Preview preview;
  LogSize log_size;
  // Where the sanitizer that has ended the worker has put its report, if that
  // is in a file. A dying process may be in no state to send an event.
  std::array<char, 256> sanitizer_log;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROTOCOL_LOG_SIZE_H_
