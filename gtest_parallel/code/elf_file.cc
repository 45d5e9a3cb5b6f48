#include "gtest_parallel/code/elf_file.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace gtest_parallel::internal::code {
namespace {

constexpr uint32_t kPackedRelocations = 19;  // SHT_RELR.

std::string_view NameAt(std::string_view names, uint64_t offset) {
  names.remove_prefix(std::min<uint64_t>(offset, names.size()));
  return names.substr(0, names.find('\0'));
}

bool IsOneOf(std::string_view name,
             std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

Section::Kind KindOf(std::string_view name, const Elf64_Shdr& header) {
  using Kind = Section::Kind;
  if (IsOneOf(name, {".plt", ".plt.got", ".plt.sec", ".iplt"}))
    return Kind::kStubs;
  if ((header.sh_flags & SHF_EXECINSTR) != 0) return Kind::kCode;
  if (IsOneOf(name, {".got", ".got.plt"})) return Kind::kSlots;
  if (IsOneOf(name, {".init_array", ".fini_array", ".preinit_array"}))
    return Kind::kFunctions;
  if (IsOneOf(name, {".rodata", ".data", ".data.rel.ro", ".data.rel.ro.local",
                     ".bss", ".bss.rel.ro", ".rodata.str", ".rodata.cst",
                     ".copyrel", ".copyrel.rel.ro"}))
    return Kind::kData;
  const bool is_plain =
      header.sh_type == SHT_PROGBITS || header.sh_type == SHT_NOBITS;
  return !is_plain || IsOneOf(name, {".eh_frame", ".eh_frame_hdr", ".sframe",
                                     ".gcc_except_table", ".relro_padding"})
             ? Kind::kLoaders
             : Kind::kWhole;
}

}  // namespace

std::unique_ptr<ElfFile> ElfFile::Open(os::LogFile file) {
  const auto start = ValueAt<Elf64_Ehdr>(file.Read(0, sizeof(Elf64_Ehdr)), 0);
  const uint64_t size = file.Size();
  const auto fits = [&](uint64_t offset, uint64_t bytes) {
    return offset <= size && bytes <= size - offset;
  };
  const uint64_t table_size = start.e_shnum * sizeof(Elf64_Shdr);
  if (std::memcmp(start.e_ident, ELFMAG, SELFMAG) != 0 ||
      start.e_ident[EI_CLASS] != ELFCLASS64 || start.e_machine != EM_X86_64 ||
      start.e_shstrndx >= start.e_shnum || !fits(start.e_shoff, table_size))
    return nullptr;
  const std::string table =
      file.Read(start.e_shoff, start.e_shoff + table_size);
  std::unique_ptr<ElfFile> elf(new ElfFile(std::move(file)));
  for (uint64_t at = 0; at < table_size; at += sizeof(Elf64_Shdr)) {
    const auto& header =
        elf->headers_.emplace_back(ValueAt<Elf64_Shdr>(table, at));
    if (header.sh_type != SHT_NOBITS && !fits(header.sh_offset, header.sh_size))
      return nullptr;
  }
  elf->names_ = start.e_shstrndx;
  elf->contents_.resize(start.e_shnum);
  elf->is_relocatable_ = start.e_type == ET_DYN;
  elf->dynamic_ = elf->SymbolsOf(SHT_DYNSYM);
  elf->ReadSettings(start);
  elf->ReadRelocations(SHT_RELA);
  return elf;
}

std::string_view ElfFile::BytesOf(size_t section) {
  if (section >= headers_.size()) return {};
  const Elf64_Shdr& header = headers_[section];
  std::string& bytes = contents_[section];
  if (bytes.empty() && header.sh_type != SHT_NOBITS)
    bytes = file_.Read(header.sh_offset, header.sh_offset + header.sh_size);
  return bytes;
}

std::vector<Symbol> ElfFile::SymbolsOf(uint32_t type) {
  std::vector<Symbol> symbols;
  for (size_t index = 0; index < headers_.size(); ++index) {
    if (headers_[index].sh_type != type) continue;
    const std::string_view table = BytesOf(index);
    const std::string_view names = BytesOf(headers_[index].sh_link);
    std::string_view file;
    symbols.reserve(table.size() / sizeof(Elf64_Sym));
    for (size_t at = 0; at < table.size(); at += sizeof(Elf64_Sym)) {
      const auto raw = ValueAt<Elf64_Sym>(table, at);
      Symbol& symbol = symbols.emplace_back();
      symbol.name = NameAt(names, raw.st_name);
      symbol.address = raw.st_value;
      symbol.size = raw.st_size;
      symbol.type = ELF64_ST_TYPE(raw.st_info);
      symbol.binding = ELF64_ST_BIND(raw.st_info);
      symbol.is_defined = raw.st_shndx != SHN_UNDEF && raw.st_shndx != SHN_ABS;
      if (symbol.type == STT_FILE) file = symbol.name;
      if (symbol.binding == STB_LOCAL && raw.st_other == STV_DEFAULT)
        symbol.file = file;
    }
  }
  return symbols;
}

void ElfFile::ReadSettings(const Elf64_Ehdr& start) {
  entries_ = {start.e_entry};
  const std::string segments = file_.Read(
      start.e_phoff, start.e_phoff + start.e_phnum * sizeof(Elf64_Phdr));
  for (size_t at = 0; at < segments.size(); at += sizeof(Elf64_Phdr)) {
    const auto segment = ValueAt<Elf64_Phdr>(segments, at);
    if (segment.p_type == PT_GNU_STACK || segment.p_type == PT_TLS)
      absl::StrAppend(&settings_, segment.p_flags, " ", segment.p_memsz, " ");
  }
  for (size_t index = 0; index < headers_.size(); ++index) {
    if (headers_[index].sh_type != SHT_DYNAMIC) continue;
    const std::string_view table = BytesOf(index);
    const std::string_view names = BytesOf(headers_[index].sh_link);
    for (size_t at = 0; at < table.size(); at += sizeof(Elf64_Dyn)) {
      const auto [tag, held] = ValueAt<Elf64_Dyn>(table, at);
      const uint64_t value = held.d_val;
      if (tag == DT_NEEDED) libraries_.push_back(NameAt(names, value));
      if (tag == DT_NEEDED || tag == DT_SONAME || tag == DT_RPATH ||
          tag == DT_RUNPATH || tag == DT_AUDIT || tag == DT_FILTER)
        absl::StrAppend(&settings_, tag, std::string(NameAt(names, value)),
                        " ");
      if (tag == DT_FLAGS || tag == DT_FLAGS_1)
        absl::StrAppend(&settings_, tag, " ", value, " ");
      if (tag == DT_INIT || tag == DT_FINI) entries_.push_back(value);
      if (tag == DT_TEXTREL || (tag == DT_FLAGS && (value & DF_TEXTREL) != 0))
        is_relocatable_ = false;
    }
  }
  entries_.erase(std::remove(entries_.begin(), entries_.end(), 0),
                 entries_.end());
}

void ElfFile::ReadRelocations(uint32_t type) {
  const auto add_relative = [&](uint64_t address) {
    const Section* const section = SectionAt(address);
    if (section == nullptr) return;
    relocations_.push_back(
        {address, R_X86_64_RELATIVE, 0,
         ValueAt<uint64_t>(section->bytes, address - section->address)});
  };
  for (size_t index = 0; index < headers_.size(); ++index) {
    if (headers_[index].sh_type != type ||
        (headers_[index].sh_flags & SHF_ALLOC) == 0)
      continue;
    const std::string_view table = BytesOf(index);
    for (size_t at = 0; type == SHT_RELA && at < table.size();
         at += sizeof(Elf64_Rela)) {
      const auto raw = ValueAt<Elf64_Rela>(table, at);
      const auto symbol = static_cast<uint32_t>(ELF64_R_SYM(raw.r_info));
      relocations_.push_back({raw.r_offset,
                              static_cast<uint32_t>(ELF64_R_TYPE(raw.r_info)),
                              symbol < dynamic_.size() ? symbol : 0,
                              static_cast<uint64_t>(raw.r_addend)});
    }
    // An even word is an address, and an odd one has a bit for each of the next
    // 63 words.
    for (uint64_t at = 0, next = 0; type != SHT_RELA && at < table.size();
         at += 8) {
      const auto word = ValueAt<uint64_t>(table, at);
      if (word % 2 == 0) {
        add_relative(word);
        next = word + 8;
        continue;
      }
      for (unsigned bit = 1; bit < 64; ++bit, next += 8) {
        if ((word >> bit) % 2 == 1) add_relative(next);
      }
    }
  }
}

bool ElfFile::CanBeDivided() const {
  return is_relocatable_ &&
         std::any_of(headers_.begin(), headers_.end(),
                     [](const Elf64_Shdr& header) {
                       return header.sh_type == SHT_SYMTAB;
                     }) &&
         std::all_of(headers_.begin(), headers_.end(),
                     [](const Elf64_Shdr& header) {
                       return (header.sh_addr | header.sh_size) < (1U << 30U);
                     });
}

void ElfFile::ReadContents() {
  for (size_t index = 0; index < headers_.size(); ++index) {
    const Elf64_Shdr& header = headers_[index];
    // A thread's zeros take no addresses.
    if ((header.sh_flags & SHF_ALLOC) == 0 || header.sh_size == 0 ||
        (header.sh_type == SHT_NOBITS && (header.sh_flags & SHF_TLS) != 0))
      continue;
    const std::string_view name = NameAt(BytesOf(names_), header.sh_name);
    sections_.push_back({name, KindOf(name, header),
                         (header.sh_flags & SHF_WRITE) != 0 &&
                             name.find(".rel.ro") == std::string_view::npos,
                         header.sh_addr, header.sh_addr + header.sh_size,
                         BytesOf(index)});
  }
  const auto by_address = [](const auto& a, const auto& b) {
    return a.address < b.address;
  };
  std::sort(sections_.begin(), sections_.end(), by_address);
  symbols_ = SymbolsOf(SHT_SYMTAB);
  ReadRelocations(kPackedRelocations);
  std::stable_sort(relocations_.begin(), relocations_.end(), by_address);
}

const Section* ElfFile::SectionAt(uint64_t address) const {
  const auto next = std::partition_point(
      sections_.begin(), sections_.end(),
      [&](const Section& section) { return section.address <= address; });
  return next != sections_.begin() && address <= next[-1].end ? &next[-1]
                                                              : nullptr;
}

const Section* ElfFile::SectionNamed(std::string_view name) const {
  for (const Section& section : sections_) {
    if (section.name == name) return &section;
  }
  return nullptr;
}

std::vector<Relocation>::const_iterator ElfFile::RelocationFrom(
    uint64_t address) const {
  return std::partition_point(
      relocations_.begin(), relocations_.end(),
      [&](const Relocation& each) { return each.address < address; });
}

}  // namespace gtest_parallel::internal::code
