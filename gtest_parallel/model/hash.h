#ifndef GTEST_PARALLEL_MODEL_HASH_H_
#define GTEST_PARALLEL_MODEL_HASH_H_

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

// FNV-1a over a sequence of strings. Unlike absl::Hash and std::hash it is the
// same in every process and on every machine, which is all that it is for.
class Hash {
 public:
  Hash& Add(absl::string_view text) {
    for (const char byte : text) Mix(static_cast<unsigned char>(byte));
    Mix(kEndOfString);
    return *this;
  }

  uint64_t value() const { return value_; }
  std::string Hex() const {
    return absl::StrCat(absl::Hex(value_, absl::kZeroPad16));
  }

 private:
  static constexpr uint64_t kEndOfString = 256;

  void Mix(uint64_t symbol) { value_ = (value_ ^ symbol) * 0x100000001b3; }

  uint64_t value_ = 0xcbf29ce484222325;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_HASH_H_
