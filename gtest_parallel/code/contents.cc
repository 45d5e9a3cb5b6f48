#include "gtest_parallel/code/contents.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "gtest_parallel/code/unnamed_data.h"

namespace gtest_parallel::internal::code {
namespace {

struct Reference {
  uint64_t target = 0;
  How how = How::kHeld;
  uint8_t loaded_bytes = 0;
};

void Mix(Content& content, uint64_t number) {
  content.digest = HashOf(number, content.digest);
}

void Mix(Content& content, std::string_view bytes) {
  content.digest = HashOf(bytes, content.digest);
}

// The compiler's tables for classes, and what tells modules apart, are never
// the base of a pointer to something else.
bool IsNoArray(const Part& part) {
  return BeginsWith(part.name, "_ZT") || BeginsWith(part.name, "DW.ref.") ||
         part.name == "__dso_handle";
}

bool IsLinkersOwn(std::string_view name) {
  const auto names = {"_end",        "_edata",       "_etext",
                      "__bss_start", "__data_start", "data_start"};
  return std::find(names.begin(), names.end(), name) != names.end();
}

class ContentFinder {
 public:
  ContentFinder(Module& module, Decoder& decoder)
      : module_(module), file_(*module.file), decoder_(decoder) {}

  void Find(const std::vector<Frame>& frames) {
    std::vector<std::vector<Reference>> references(module_.parts.size());
    for (Part& part : module_.parts) {
      if (part.IsFunction()) references[module_.IndexOf(part)] = Decode(part);
    }
    unnamed_.emplace(module_, Referrals(references));
    for (Part& part : module_.parts) {
      is_cold_ = part.IsCold();
      for (const Reference& reference : references[module_.IndexOf(part)])
        Refer(reference, part);
      if (part.section == nullptr || part.IsFunction()) continue;
      Mix(part, part.end - part.address);
      Mix(part, part.section->is_writable ? 1U : 0U);
      AddBytes(AddConstants(part.address, part.end, *part.section, part),
               part.end, *part.section, part);
    }
    for (const Frame& frame : frames) AddHandlers(frame);
    AddWhole(module_.parts.back());

    uint64_t everything = 0;
    for (const Section& section : file_.sections())
      everything = HashOf(section.bytes, everything);
    for (Part& part : module_.parts) {
      if (part.is_unknown) Mix(part, everything);
      const auto tie = [](const Use& use) {
        return std::tie(use.is_symbol, use.target, use.how);
      };
      // Symbols stay in the order of their use, which a digest will depend on.
      part.uses.erase(std::unique(part.uses.begin(), part.uses.end(),
                                  [&](const Use& a, const Use& b) {
                                    return tie(a) == tie(b);
                                  }),
                      part.uses.end());
    }
  }

 private:
  Part* PartAt(uint64_t address) {
    const Part* const part = module_.PartAt(address);
    return part == nullptr ? nullptr : &module_.parts[module_.IndexOf(*part)];
  }

  // Hashes the instructions without their references, which it returns.
  std::vector<Reference> Decode(Part& part) {
    const std::string_view bytes =
        part.section->BytesAt(part.address, part.end);
    // They hold the address of the end of the data, and use nothing there.
    const bool is_inert = part.name == "register_tm_clones" ||
                          part.name == "deregister_tm_clones";
    std::vector<Reference> references;
    buffer_.assign(bytes);
    size_t size = 0;  // Without the padding at its end.
    bool leaves = false;
    for (size_t at = 0; at < bytes.size();) {
      const std::string_view rest = bytes.substr(at);
      if (leaves && rest.front() == '\0' &&
          rest.find_first_not_of('\0') == std::string_view::npos)
        break;
      const std::optional<Instruction> next = decoder_.Decode(rest);
      if (!next) {
        part.is_unknown = true;
        break;
      }
      if (next->distance_size != 0) {
        const uint64_t target = next->Target(rest, part.address + at);
        // Code for the large model finds all else from its own address.
        part.is_unknown |=
            next->how == How::kTaken && target == part.address + at;
        if (target < part.address || target >= part.end ||
            next->how != How::kCalled) {
          std::fill_n(&buffer_[at + next->distance_at], next->distance_size, 0);
          if (!is_inert)
            references.push_back({target, next->how, next->loaded_bytes});
        }
      }
      part.has_hidden_effect |= next->has_hidden_effect;
      at += next->size;
      if (next->is_padding) continue;
      size = at;
      leaves = next->leaves;
    }
    Mix(part, std::string_view(buffer_.data(), size));
    if (const Part* const next = PartAt(part.end);
        !leaves && next != nullptr && next->section == part.section)
      part.uses.push_back({module_.IndexOf(*next), false, How::kNear});
    return references;
  }

  std::vector<UnnamedData::Referral> Referrals(
      const std::vector<std::vector<Reference>>& references) const {
    std::vector<UnnamedData::Referral> referrals;
    for (uint32_t index = 0; index < references.size(); ++index) {
      for (const Reference& reference : references[index]) {
        if (reference.how != How::kCalled)
          referrals.emplace_back(reference.target, index);
      }
    }
    for (const Relocation& relocation : file_.relocations()) {
      if (relocation.type != R_X86_64_RELATIVE) continue;
      const Part* const part = module_.PartAt(relocation.address);
      referrals.emplace_back(
          relocation.addend,
          module_.IndexOf(part != nullptr ? *part : module_.parts.back()));
    }
    return referrals;
  }

  void UsePart(const Part& part, uint64_t address, How how, Content& from) {
    Mix(from, part.key + (address - part.address));
    from.uses.push_back({module_.IndexOf(part), false, how});
  }

  void Refer(const Reference& reference, Content& from) {
    using Kind = Section::Kind;
    const uint64_t address = reference.target;
    const Section* section = file_.SectionAt(address);
    // The end of a section of the user's may be the start of the unwinder's.
    if (section != nullptr && section->kind == Kind::kLoaders)
      section = file_.SectionAt(address - 1);
    const Kind kind = section == nullptr ? Kind::kLoaders : section->kind;
    if (kind == Kind::kCode) return ReferToCode(reference, from);
    if (kind == Kind::kData) return ReferToData(reference, *section, from);
    if (kind == Kind::kStubs) return ReferToStub(reference, *section, from);
    // The address of a slot is taken for a thread's data, or as a base.
    if (kind == Kind::kSlots)
      return ReferToSlot(
          address, reference.how == How::kCalled ? How::kCalled : How::kTaken,
          *section, from);
    if (kind == Kind::kLoaders) {
      from.is_unknown = true;
      return;
    }
    // Every process depends on all of such a section.
    Mix(from, HashOf(section->name, address - section->address));
    from.has_hidden_effect |= section->is_writable;
  }

  void ReferToCode(const Reference& reference, Content& from) {
    Part* const part = PartAt(reference.target);
    if (part == nullptr) {
      from.is_unknown = true;
      return;
    }
    // Rare paths go back into their function, which has then been entered.
    if (reference.how == How::kLoaded ||
        (reference.target != part->address && !is_cold_ && part != &from))
      part->site.reset();
    UsePart(*part, reference.target, reference.how, from);
  }

  void ReferToStub(const Reference& reference, const Section& stubs,
                   Content& from) {
    uint64_t address = reference.target;
    for (int count = 0; count < 3; ++count) {
      const std::string_view bytes = stubs.BytesAt(address, stubs.end);
      const std::optional<Instruction> next = decoder_.Decode(bytes);
      if (!next) break;
      const uint64_t slot = next->Target(bytes, address);
      const Section* const slots = file_.SectionAt(slot);
      if (next->leaves && slots != nullptr &&
          slots->kind == Section::Kind::kSlots)
        return ReferToSlot(slot, reference.how, *slots, from);
      address += next->size;
    }
    from.is_unknown = true;
  }

  void ReferToSlot(uint64_t slot, How how, const Section& slots,
                   Content& from) {
    const auto relocation = file_.RelocationFrom(slot);
    if (relocation == file_.relocations().end() ||
        relocation->address != slot) {
      // A missing weak symbol, or the place of a thread's data.
      const auto value = ValueAt<uint64_t>(slots.BytesAt(slot, slots.end), 0);
      from.is_unknown |= slot == slots.address && value != 0;
      return Mix(from, value);
    }
    Relocate(*relocation, how, from);
    if (relocation->type == R_X86_64_DTPMOD64)
      Mix(from, slots.BytesAt(slot + 8, slot + 16));
  }

  void Relocate(const Relocation& relocation, How how, Content& from) {
    if (relocation.type == R_X86_64_RELATIVE)
      return Refer({relocation.addend, how}, from);
    if (relocation.type == R_X86_64_IRELATIVE)
      return Refer({relocation.addend, How::kCalled}, from);
    Mix(from, relocation.addend);
    if (relocation.symbol == 0) return;
    Mix(from, file_.dynamic_symbols()[relocation.symbol].name);
    from.uses.push_back({relocation.symbol, true, how});
  }

  void ReferToData(const Reference& reference, const Section& section,
                   Content& from) {
    const uint64_t address = reference.target;
    const Part* const part = module_.PartAt(address);
    // A call may go through a pointer that lies there.
    const bool is_pointer =
        reference.how == How::kTaken || reference.how == How::kHeld;
    if (is_pointer) AddNeighbours(address, part, from);
    if (part != nullptr) {
      UsePart(*part, address, is_pointer ? reference.how : How::kLoaded, from);
      // One instruction may load two small constants.
      if (!is_pointer && address + reference.loaded_bytes > part->end)
        AddParts(part->end, address + reference.loaded_bytes, from);
      return;
    }
    from.has_hidden_effect |= section.is_writable;
    if (section.bytes.empty()) return Mix(from, address - section.address);
    if (!is_pointer)
      return AddBytes(address, address + reference.loaded_bytes, section, from);
    const auto [known, is_new] = pieces_.try_emplace(address);
    Content& piece = known->second;
    if (is_new) {
      piece.is_unknown = true;  // For whatever it leads to that leads back.
      if (depth_ < kDeepestPiece) piece = PieceAt(address, section);
    }
    Mix(from, piece.digest);
    from.uses.insert(from.uses.end(), piece.uses.begin(), piece.uses.end());
    from.has_hidden_effect |= piece.has_hidden_effect;
    from.is_unknown |= piece.is_unknown;
  }

  void AddParts(uint64_t begin, uint64_t end, Content& from) const {
    for (auto part = std::partition_point(
             module_.parts.begin(), module_.parts.end(),
             [&](const Part& each) { return each.end <= begin; });
         part->address < end; ++part) {
      if (!part->IsFunction() && !part->section->bytes.empty() &&
          !IsNoArray(*part))
        from.uses.push_back({module_.IndexOf(*part), false, How::kNear});
    }
  }

  // A pointer may be the end of the array before it. And for `table[i - 'a']`,
  // a compiler may take an address that lies before the table.
  void AddNeighbours(uint64_t address, const Part* part, Content& from) const {
    constexpr uint64_t kReach = 512;
    const bool is_inside = part != nullptr && part->address != address;
    if (part != nullptr && IsNoArray(*part) &&
        (is_inside || part->name == "__dso_handle"))
      return;
    AddParts(address - 1, address + (is_inside ? kReach : 9), from);
  }

  Content PieceAt(uint64_t address, const Section& section) {
    Content piece;
    uint64_t end = unnamed_->EndOf(address, section);
    for (const uint64_t target : unnamed_->JumpsOf(address, section)) {
      // A case that cannot occur may lead to the end of its function.
      const Part* part = module_.PartAt(target);
      if (part == nullptr || (part->address == target && !part->IsCold()))
        part = module_.PartAt(target - 1);
      piece.is_unknown |= part == nullptr;
      if (part != nullptr) UsePart(*part, target, How::kCalled, piece);
      address += 4;
    }
    // Padding depends on what follows.
    const auto last = file_.RelocationFrom(end);
    const uint64_t relocated =
        last == file_.relocations().begin() ? 0 : last[-1].address + 8;
    while (end > std::max(address, relocated) &&
           section.bytes[end - 1 - section.address] == '\0')
      --end;
    ++depth_;
    AddBytes(AddConstants(address, end, section, piece), end, section, piece);
    --depth_;
    return piece;
  }

  void AddBytes(uint64_t begin, uint64_t end, const Section& section,
                Content& to) {
    uint64_t at = begin;
    for (auto relocation = file_.RelocationFrom(begin - 7);
         relocation != file_.relocations().end() && relocation->address < end;
         ++relocation) {
      if (relocation->address > at)
        Mix(to, section.BytesAt(at, relocation->address));
      Relocate(*relocation, How::kHeld, to);
      at = std::max(at, relocation->address + 8);
    }
    if (at < end) Mix(to, section.BytesAt(at, end));
  }

  // Returns the end of the bytes that are surely distances, which moves change.
  uint64_t AddConstants(uint64_t begin, uint64_t end, const Section& section,
                        Content& to) {
    // The last distance may end with zeros, which look like padding.
    const std::vector<uint64_t> targets =
        unnamed_->ConstantsOf(begin, (end + 3) / 4 * 4, section);
    size_t starts = 0;
    for (const uint64_t target : targets) {
      const Section& data = *file_.SectionAt(target);
      const std::string_view text = data.BytesAt(target, data.end);
      if (const Part* const part = module_.PartAt(target)) {
        UsePart(*part, target, How::kHeld, to);
        ++starts;
      } else {
        Mix(to, text.substr(0, text.find('\0')));
        if (text.front() != '\0' &&
            ValueAt<char>(data.BytesAt(target - 1, target), 0) == '\0')
          ++starts;
      }
    }
    return 2 * starts > targets.size() ? begin + 4 * targets.size() : begin;
  }

  void AddHandlers(const Frame& frame) {
    Part* const part = PartAt(frame.address);
    if (part == nullptr) return;
    Mix(*part, frame.address - part->address);
    if (frame.table == 0) return;
    const std::optional<Handlers> handlers = ReadHandlers(file_, frame.table);
    part->is_unknown |= !handlers;
    if (!handlers) return;
    Mix(*part, handlers->layout);
    const bool has_hidden_effect = part->has_hidden_effect;
    for (const uint64_t type : handlers->types)
      Refer({type, How::kLoaded, 8}, *part);
    part->has_hidden_effect = has_hidden_effect;
  }

  void AddInitialisers(const Section& section, Part& whole) {
    for (auto each = file_.RelocationFrom(section.address);
         each != file_.relocations().end() && each->address < section.end;
         ++each) {
      const Part* const part = each->type == R_X86_64_RELATIVE
                                   ? module_.PartAt(each->addend)
                                   : nullptr;
      if (part != nullptr && part->address == each->addend) {
        module_.initialisers.push_back(module_.IndexOf(*part));
      } else {
        Mix(whole, each->address - section.address);
        Relocate(*each, How::kHeld, whole);
      }
    }
  }

  void AddWhole(Part& whole) {
    is_cold_ = false;
    Mix(whole, file_.settings());
    for (const uint64_t entry : file_.entries())
      Refer({entry, How::kCalled}, whole);
    for (const Section& section : file_.sections()) {
      if (section.name == ".init_array") {
        AddInitialisers(section, whole);
      } else if (section.kind == Section::Kind::kWhole ||
                 section.kind == Section::Kind::kFunctions) {
        Mix(whole, HashOf(section.name, section.end - section.address));
        AddBytes(section.address, section.end, section, whole);
      }
    }
    const auto add_resolver = [&](uint64_t address) {
      if (const Part* const part = module_.PartAt(address))
        module_.resolvers.push_back(module_.IndexOf(*part));
    };
    for (const Relocation& relocation : file_.relocations()) {
      if (relocation.type == R_X86_64_IRELATIVE)
        add_resolver(relocation.addend);
    }
    for (const Symbol& symbol : file_.dynamic_symbols()) {
      if (!symbol.is_defined || symbol.type == STT_TLS) continue;
      if (symbol.type == STT_GNU_IFUNC) add_resolver(symbol.address);
      // A label of assembly.
      const Part* const part = module_.PartAt(symbol.address);
      if ((part == nullptr || part->address != symbol.address) &&
          !IsLinkersOwn(symbol.name))
        Refer({symbol.address, How::kHeld}, whole);
    }
  }

  static constexpr int kDeepestPiece = 64;

  Module& module_;
  const ElfFile& file_;
  Decoder& decoder_;
  std::string buffer_;
  std::optional<UnnamedData> unnamed_;
  std::unordered_map<uint64_t, Content> pieces_;  // Of that, by address.
  int depth_ = 0;
  bool is_cold_ = false;  // The part whose references are being followed.
};

}  // namespace

void FindContents(Module& module, const std::vector<Frame>& frames,
                  Decoder& decoder) {
  ContentFinder(module, decoder).Find(frames);
}

}  // namespace gtest_parallel::internal::code
