// What an x86-64 instruction refers to.
//
// Capstone decodes a million instructions a second, and a large program has
// several. But the bytes before an instruction's numbers fix its form, and few
// forms occur. So each is decoded once, and kept in a tree of those bytes.

#ifndef GTEST_PARALLEL_CODE_DECODER_H_
#define GTEST_PARALLEL_CODE_DECODER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gtest_parallel::internal::code {

// How something is referred to.
enum class How : uint8_t {
  kCalled,  // Or jumped to; perhaps through a slot.
  kLoaded,  // Or stored to.
  kTaken,   // Its address is, which may then be used in any way.
  kHeld,    // Likewise, but data holds the address.
  kNear,    // An address beside it is taken or held.
};

struct Instruction {
  uint8_t size = 0;
  // Where it has a distance from its own end, and of how many bytes.
  uint8_t distance_at = 0;
  uint8_t distance_size = 0;
  How how = How::kLoaded;
  uint8_t loaded_bytes = 0;
  bool is_padding = false;
  bool leaves = false;  // The next instruction need not be the same function's.
  // It writes nothing but registers and the top of the stack, and goes on.
  bool is_of_prologue = false;
  // It makes a system call, or uses a thread's own data.
  bool has_hidden_effect = false;

  // `bytes` begin with this instruction, which lies at `address`.
  uint64_t Target(std::string_view bytes, uint64_t address) const;
};

class Decoder {
 public:
  Decoder();
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder();

  // The first in `bytes`; absent if that is none that Capstone knows.
  std::optional<Instruction> Decode(std::string_view bytes);

 private:
  // Also gives how many bytes fix its form.
  std::optional<Instruction> DecodeSlowly(std::string_view bytes,
                                          size_t& form) const;

  size_t capstone_ = 0;
  // For each next byte: 0, another branch, or minus one more than a place in
  // `forms_`.
  std::vector<std::array<int32_t, 256>> branches_{1};
  std::vector<Instruction> forms_;
};

}  // namespace gtest_parallel::internal::code

#endif  // GTEST_PARALLEL_CODE_DECODER_H_
