// A program or a library, divided into its functions and its named data.

#ifndef GTEST_PARALLEL_CODE_MODULE_H_
#define GTEST_PARALLEL_CODE_MODULE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gtest_parallel/code/decoder.h"
#include "gtest_parallel/code/elf_file.h"
#include "gtest_parallel/os/function_orders.h"

namespace gtest_parallel::internal::code {

uint64_t HashOf(std::string_view bytes, uint64_t seed = 0);
inline uint64_t HashOf(uint64_t number, uint64_t seed) {
  return HashOf({reinterpret_cast<const char*>(&number), sizeof number}, seed);
}

inline bool Has(std::string_view text, std::string_view piece) {
  return text.find(piece) != std::string_view::npos;
}
inline bool BeginsWith(std::string_view text, std::string_view piece) {
  return text.substr(0, piece.size()) == piece;
}

struct Use {
  uint32_t target = 0;  // A part of the module, or one of its dynamic symbols.
  bool is_symbol = false;
  How how = How::kHeld;
};

// What some bytes are, in terms that stay when they or their targets move.
struct Content {
  uint64_t digest = 0;
  std::vector<Use> uses;
  bool has_hidden_effect = false;  // It may change data that is no part.
  // It may depend on anything, so each change of the file counts.
  bool is_unknown = false;
};

struct Part : Content {
  std::string_view name;  // Its symbol.
  std::string_view file;
  uint64_t key = 0;  // Finds the same part in another build.
  uint64_t address = 0;
  uint64_t end = 0;
  const Section* section = nullptr;
  bool is_local = false;
  // Every process depends on it, since nothing else would account for it.
  bool is_root = false;
  // Absent unless it is a function that is only ever entered at its start.
  std::optional<os::MarkSite> site;

  bool IsFunction() const {
    return section != nullptr && section->kind == Section::Kind::kCode;
  }
  // The compiler has moved a function's rare paths there.
  bool IsCold() const { return Has(name, ".cold"); }
};

struct Module {
  struct Export {
    std::optional<uint32_t> part;
    uint64_t digest = 0;  // Of what is exported under the name.
  };

  std::string path;
  std::string stamp;
  std::unique_ptr<ElfFile> file;
  // Empty unless it has been divided. They are in the order of their addresses,
  // but for the last. That stands for all that belongs to the file as a whole.
  std::vector<Part> parts;
  std::vector<uint32_t> initialisers;  // Which the last does not use.
  std::vector<uint32_t> resolvers;     // The loader calls them as it relocates.
  std::unordered_multimap<std::string_view, Export> exports;

  // The last part that begins at or before the address, if that holds it.
  const Part* PartAt(uint64_t address) const;
  uint32_t IndexOf(const Part& part) const {
    return static_cast<uint32_t>(&part - parts.data());
  }
};

// Null if the file is no x86-64 program or library.
std::unique_ptr<Module> ReadModule(const std::string& path, bool may_divide,
                                   Decoder& decoder);

}  // namespace gtest_parallel::internal::code

#endif  // GTEST_PARALLEL_CODE_MODULE_H_
