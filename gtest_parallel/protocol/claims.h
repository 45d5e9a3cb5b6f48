// A worker that is busy with a test cannot answer a message. So it and the
// coordinator share one atomic word: how many tests of its lease it has
// claimed, and how many it may. The worker raises the first just before each
// test, the coordinator lowers the second, and no test can go to both.

#ifndef GTEST_PARALLEL_PROTOCOL_CLAIMS_H_
#define GTEST_PARALLEL_PROTOCOL_CLAIMS_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gtest_parallel::internal {

class Claims {
 public:
  explicit Claims(std::atomic<uint64_t>& word) : word_(word) {}

  // By the coordinator, while the worker waits for a lease of `size` tests.
  void Open(size_t size) const { word_ = Pack(0, size); }

  // By the worker. False if the rest of its lease is gone.
  bool ClaimNext() const {
    uint64_t seen = word_;
    while (Claimed(seen) < Allowed(seen)) {
      if (word_.compare_exchange_weak(seen,
                                      Pack(Claimed(seen) + 1, Allowed(seen))))
        return true;
    }
    return false;
  }

  // By the coordinator. Returns how many the worker keeps: `keep`, or as many
  // as it has claimed.
  size_t CutTo(size_t keep) const {
    uint64_t seen = word_;
    uint64_t kept = 0;
    do {
      kept = std::max(Claimed(seen), std::min<uint64_t>(keep, Allowed(seen)));
    } while (!word_.compare_exchange_weak(seen, Pack(Claimed(seen), kept)));
    return kept;
  }

 private:
  static uint64_t Pack(uint64_t claimed, uint64_t allowed) {
    return claimed << 32U | allowed;
  }
  static uint64_t Claimed(uint64_t word) { return word >> 32U; }
  static uint64_t Allowed(uint64_t word) { return word & UINT32_MAX; }

  std::atomic<uint64_t>& word_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROTOCOL_CLAIMS_H_
