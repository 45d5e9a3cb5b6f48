// The pieces of an x86-64 program or library that the loader uses, and its
// symbols.

#ifndef GTEST_PARALLEL_CODE_ELF_FILE_H_
#define GTEST_PARALLEL_CODE_ELF_FILE_H_

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gtest_parallel/os/log_file.h"

namespace gtest_parallel::internal::code {

// The value that lies there, or zeros where `bytes` ends first.
template <typename Type>
Type ValueAt(std::string_view bytes, uint64_t offset) {
  Type value = {};
  if (offset <= bytes.size() && sizeof value <= bytes.size() - offset)
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

struct Section {
  enum class Kind : uint8_t {
    kCode,
    kStubs,      // The PLT.
    kSlots,      // The GOT.
    kData,       // Which can be divided by symbols and references.
    kWhole,      // Which cannot: a thread's data, or a section of the user's.
    kFunctions,  // That run before or after main.
    kLoaders,    // The loader's or the unwinder's own.
  };

  std::string_view name;
  Kind kind = Kind::kLoaders;
  bool is_writable = false;  // Once the program runs.
  uint64_t address = 0;
  uint64_t end = 0;
  std::string_view bytes;  // Empty if it starts as zeros.

  std::string_view BytesAt(uint64_t begin, uint64_t until) const {
    return begin - address < bytes.size()
               ? bytes.substr(begin - address, until - begin)
               : std::string_view();
  }
};

struct Symbol {
  std::string_view name;
  std::string_view file;  // The source file of a local one, if that is known.
  uint64_t address = 0;
  uint64_t size = 0;
  uint8_t type = STT_NOTYPE;
  uint8_t binding = STB_LOCAL;
  bool is_defined = false;
};

struct Relocation {
  uint64_t address = 0;
  uint32_t type = R_X86_64_NONE;
  uint32_t symbol = 0;  // Among the dynamic ones.
  uint64_t addend = 0;
};

class ElfFile {
 public:
  // Null unless it is such a file, whole and with a table of sections. This
  // reads only what binds it to other files.
  static std::unique_ptr<ElfFile> Open(os::LogFile file);

  // Whether all its references can be found: it has its symbols, and holds no
  // address but in a relocation or relative to an instruction.
  bool CanBeDivided() const;
  void ReadContents();
  void Close() { file_ = os::LogFile(os::Descriptor()); }

  const std::vector<Symbol>& dynamic_symbols() const { return dynamic_; }
  const std::vector<Relocation>& relocations() const { return relocations_; }
  const std::vector<std::string_view>& libraries() const { return libraries_; }
  // Its loader, libraries, search paths and flags.
  const std::string& settings() const { return settings_; }
  // The functions that the loader calls, but for those in sections.
  const std::vector<uint64_t>& entries() const { return entries_; }

  // These need ReadContents.
  const std::vector<Section>& sections() const { return sections_; }
  const std::vector<Symbol>& symbols() const { return symbols_; }
  // The section that holds the address, or else ends there. May be null.
  const Section* SectionAt(uint64_t address) const;
  const Section* SectionNamed(std::string_view name) const;
  // The first that lies at or after the address.
  std::vector<Relocation>::const_iterator RelocationFrom(
      uint64_t address) const;

 private:
  explicit ElfFile(os::LogFile file) : file_(std::move(file)) {}

  std::string_view BytesOf(size_t section);
  std::vector<Symbol> SymbolsOf(uint32_t type);
  void ReadSettings(const Elf64_Ehdr& start);
  void ReadRelocations(uint32_t type);

  os::LogFile file_;
  bool is_relocatable_ = false;
  size_t names_ = 0;  // The section that has the others' names.
  std::vector<Elf64_Shdr> headers_;
  std::deque<std::string> contents_;  // By section.
  std::vector<Symbol> dynamic_;
  std::vector<Symbol> symbols_;
  std::vector<Relocation> relocations_;  // By address.
  std::vector<Section> sections_;        // Likewise.
  std::vector<std::string_view> libraries_;
  std::string settings_;
  std::vector<uint64_t> entries_;
};

}  // namespace gtest_parallel::internal::code

#endif  // GTEST_PARALLEL_CODE_ELF_FILE_H_
