#ifndef GTEST_PARALLEL_PROTOCOL_PREVIEW_H_
#define GTEST_PARALLEL_PROTOCOL_PREVIEW_H_

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <string>

#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

// A worker of quick tests would spend most of its time in send(). So while the
// coordinator has promised to look, it holds its messages back, and shows them
// here, in shared memory, which outlasts it. The socket still carries every
// byte in the end. Positions count the bytes of that stream. All zero is a new
// one.
class Preview {
 public:
  // The worker's side. `unsent` is all that it has held back. False if that
  // must be sent now.
  bool Show(absl::string_view unsent) {
    if (!is_watched_ || unsent.size() > bytes_.size()) return false;
    const auto shown =
        static_cast<size_t>(std::min<uint64_t>(end_ - begin_, unsent.size()));
    std::memcpy(bytes_.data() + shown, unsent.data() + shown,
                unsent.size() - shown);
    end_ = begin_ + unsent.size();
    // Or the coordinator may have taken its last look too soon.
    return is_watched_;
  }
  bool IsShowing() const { return end_ != begin_; }
  void NoteSent(size_t bytes) { end_ = begin_ += bytes; }

  // The coordinator's side. Before a process starts.
  void Reset() {
    is_watched_ = false;
    end_ = begin_ = 0;
  }
  // It must look once more after it has stopped watching.
  void Watch(bool is_watched) { is_watched_ = is_watched; }
  uint64_t Sent() const { return begin_; }
  // What is shown from that position on; nothing if the socket has bytes before
  // it.
  std::string From(uint64_t position) const {
    const uint64_t begin = begin_;
    const uint64_t end = end_;
    if (position < begin || position >= end || end - begin > bytes_.size())
      return "";
    std::string copy(bytes_.data() + (position - begin),
                     static_cast<size_t>(end - position));
    std::atomic_thread_fence(std::memory_order_acquire);
    return begin_ == begin ? copy : "";
  }

 private:
  std::atomic<bool> is_watched_{false};
  std::atomic<uint64_t> begin_{0};
  std::atomic<uint64_t> end_{0};
  std::array<char, 3680> bytes_ = {};
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROTOCOL_PREVIEW_H_
