// The formats are those of the Linux Standard Base, "Exception Frames", and of
// the Itanium C++ ABI's language-specific data area.

#include "gtest_parallel/code/exception_tables.h"

#include <algorithm>
#include <map>

namespace gtest_parallel::internal::code {
namespace {

// The low bits of an encoding give a number's size, and the next its base.
constexpr uint8_t kOmitted = 0xff;
constexpr uint8_t kFromItself = 0x10;
constexpr uint8_t kBaseBits = 0x70;
constexpr uint8_t kIndirectFromItselfInFourBytes = 0x9b;

class Cursor {
 public:
  Cursor(const Section& section, uint64_t address)
      : section_(section), address_(address) {}

  uint64_t address() const { return address_; }
  void MoveTo(uint64_t address) { address_ = address; }
  bool is_sound() const { return is_sound_; }

  template <typename Type>
  Type Fixed() {
    is_sound_ &= address_ >= section_.address && address_ < section_.end;
    address_ += sizeof(Type);
    return ValueAt<Type>(section_.bytes,
                         address_ - sizeof(Type) - section_.address);
  }

  // LEB128.
  uint64_t Variable(bool is_signed = false) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
      const auto byte = Fixed<uint8_t>();
      value |= uint64_t{byte & 0x7fU} << shift;
      if ((byte & 0x80U) != 0) continue;
      return is_signed && (byte & 0x40U) != 0 ? value | ~uint64_t{0x7f} << shift
                                              : value;
    }
    is_sound_ = false;
    return 0;
  }

  uint64_t Encoded(uint8_t encoding) {
    const uint64_t place = address_;
    const uint64_t value = Plain(encoding & 0xfU);
    const unsigned base = encoding & kBaseBits;
    is_sound_ &= base == 0 || base == kFromItself;
    return value != 0 && base == kFromItself ? place + value : value;
  }

 private:
  uint64_t Plain(unsigned form) {
    if (form == 0x1) return Variable();
    if (form == 0x3) return Fixed<uint32_t>();
    if (form == 0xb) return static_cast<uint64_t>(int64_t{Fixed<int32_t>()});
    is_sound_ &= form == 0x0 || form == 0x4 || form == 0xc;
    return Fixed<uint64_t>();
  }

  const Section& section_;
  uint64_t address_;
  bool is_sound_ = true;
};

// What several frames have in common.
struct Encodings {
  uint8_t address = 0;
  uint8_t table = kOmitted;
};

Encodings ReadEncodings(Cursor& in) {
  in.Fixed<uint8_t>();  // The version.
  std::string letters;
  while (const char letter = in.Fixed<char>()) letters += letter;
  // Two alignments, a register, and the size of the rest.
  for (int field = 0; field < 4; ++field) in.Variable();
  Encodings encodings;
  for (const char letter : letters) {
    if (letter == 'L') encodings.table = in.Fixed<uint8_t>();
    if (letter == 'R') encodings.address = in.Fixed<uint8_t>();
    if (letter == 'P') in.Encoded(in.Fixed<uint8_t>());
  }
  return encodings;
}

}  // namespace

std::optional<std::vector<Frame>> ReadFrames(const ElfFile& file) {
  const Section* const section = file.SectionNamed(".eh_frame");
  if (section == nullptr) return std::nullopt;
  std::vector<Frame> frames;
  std::map<uint64_t, Encodings> common;
  for (Cursor in(*section, section->address); in.address() < section->end;) {
    const uint64_t start = in.address();
    const auto size = in.Fixed<uint32_t>();
    if (size == 0) continue;
    if (const auto back = in.Fixed<uint32_t>(); back == 0) {
      common[start] = ReadEncodings(in);
    } else {
      const Encodings& encodings = common[start + 4 - back];
      Frame& frame = frames.emplace_back();
      frame.address = in.Encoded(encodings.address);
      in.Encoded(encodings.address);  // Its size.
      if (encodings.table != kOmitted && in.Variable() > 0)
        frame.table = in.Encoded(encodings.table);
    }
    if (!in.is_sound()) return std::nullopt;
    in.MoveTo(start + 4 + size);
  }
  std::sort(frames.begin(), frames.end(), [](const Frame& a, const Frame& b) {
    return a.address < b.address;
  });
  return frames;
}

std::optional<Handlers> ReadHandlers(const ElfFile& file, uint64_t table) {
  constexpr size_t kMostBytes = 1U << 24U;  // A chain of actions could loop.
  const Section* const section = file.SectionAt(table);
  if (section == nullptr) return std::nullopt;
  Cursor in(*section, table);
  // Otherwise the handlers lie in another piece of code.
  if (in.Fixed<uint8_t>() != kOmitted) return std::nullopt;
  const auto type_encoding = in.Fixed<uint8_t>();
  uint64_t types_end = 0;
  if (type_encoding != kOmitted) {
    if (type_encoding != kIndirectFromItselfInFourBytes) return std::nullopt;
    types_end = in.Variable();
    types_end += in.address();
  }
  const auto encoding = in.Fixed<uint8_t>();
  uint64_t actions = in.Variable();
  actions += in.address();

  Handlers handlers;
  const auto add = [&](uint64_t number) {
    handlers.layout.append(reinterpret_cast<const char*>(&number), 4);
  };
  Cursor aside(*section, table);
  const auto add_type = [&](uint64_t index) {
    aside.MoveTo(types_end - 4 * index);
    const uint64_t pointer = aside.Encoded(type_encoding);
    add(pointer == 0 ? 0 : 1);
    if (pointer != 0) handlers.types.push_back(pointer);
  };
  while (in.address() < actions && in.is_sound()) {
    // Where the calls begin, their length, and the handler.
    for (int field = 0; field < 3; ++field) add(in.Encoded(encoding));
    uint64_t step = in.Variable();
    for (Cursor action(*section, actions + step - 1); step != 0;) {
      const uint64_t filter = action.Variable(/*is_signed=*/true);
      add(filter);
      if (static_cast<int64_t>(filter) > 0) add_type(filter);
      // A negative one leads to the list of a `throw(...)`.
      for (Cursor list(*section, types_end - filter - 1);
           static_cast<int64_t>(filter) < 0;) {
        const uint64_t index = list.Variable();
        if (index == 0) break;
        add_type(index);
      }
      const uint64_t place = action.address();
      step = action.Variable(/*is_signed=*/true);
      if (!action.is_sound() || handlers.layout.size() > kMostBytes)
        return std::nullopt;
      action.MoveTo(place + step);
    }
  }
  if (!in.is_sound() || !aside.is_sound()) return std::nullopt;
  return handlers;
}

}  // namespace gtest_parallel::internal::code
