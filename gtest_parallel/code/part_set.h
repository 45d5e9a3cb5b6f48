#ifndef GTEST_PARALLEL_CODE_PART_SET_H_
#define GTEST_PARALLEL_CODE_PART_SET_H_

#include <cstddef>
#include <cstdint>
#include <vector>

namespace gtest_parallel::internal::code {

// Some of the numbers below a limit.
class PartSet {
 public:
  explicit PartSet(size_t limit = 0) : words_(limit / kBits + 1) {}

  bool Has(uint32_t number) const {
    return (words_[number / kBits] & BitOf(number)) != 0;
  }
  void Flip(uint32_t number) { words_[number / kBits] ^= BitOf(number); }
  // Whether it is new.
  bool Add(uint32_t number) {
    if (Has(number)) return false;
    Flip(number);
    return true;
  }

  // The numbers that only one of the two has, in order.
  std::vector<uint32_t> DifferencesFrom(const PartSet& other) const {
    std::vector<uint32_t> numbers;
    for (uint32_t index = 0; index < words_.size(); ++index) {
      for (uint64_t word = words_[index] ^ other.words_[index]; word != 0;
           word &= word - 1)
        numbers.push_back(index * kBits +
                          static_cast<uint32_t>(__builtin_ctzll(word)));
    }
    return numbers;
  }

 private:
  static constexpr uint32_t kBits = 64;
  static uint64_t BitOf(uint32_t number) {
    return uint64_t{1} << number % kBits;
  }

  std::vector<uint64_t> words_;
};

}  // namespace gtest_parallel::internal::code

#endif  // GTEST_PARALLEL_CODE_PART_SET_H_
