#include "gtest_parallel/code/module.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "gtest_parallel/code/contents.h"
#include "gtest_parallel/code/exception_tables.h"
#include "gtest_parallel/footprint/file_states.h"
#include "gtest_parallel/os/changes.h"

namespace gtest_parallel::internal::code {
namespace {

constexpr uint64_t kCacheLine = 64;
constexpr uint64_t kJumpSize = 5;

// The symbols at which parts begin, in order.
std::vector<const Symbol*> StartsOfParts(const ElfFile& file) {
  std::vector<const Symbol*> starts;
  for (const Symbol& symbol : file.symbols()) {
    const Section* const section = file.SectionAt(symbol.address);
    if (!symbol.is_defined || section == nullptr ||
        symbol.address == section->end)
      continue;
    if (section->kind == Section::Kind::kCode
            ? symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC
            : section->kind == Section::Kind::kData &&
                  symbol.type == STT_OBJECT &&
                  (symbol.size > 0 || symbol.name == "__dso_handle"))
      starts.push_back(&symbol);
  }
  std::sort(starts.begin(), starts.end(), [](const Symbol* a, const Symbol* b) {
    return std::tie(a->address, b->size, a->name) <
           std::tie(b->address, a->size, b->name);
  });
  return starts;
}

// Every byte of code is in one part. What follows a function is its own up to
// the next one, whether padding or code that has lost its symbol.
void FindParts(Module& module) {
  const ElfFile& file = *module.file;
  const std::vector<const Symbol*> starts = StartsOfParts(file);
  std::vector<Part>& parts = module.parts;
  parts.reserve(starts.size() + file.sections().size() + 1);
  std::unordered_set<uint64_t> keys(2 * starts.size());
  const uint64_t seed = HashOf(module.path);
  const auto add = [&](const Symbol& symbol, const Section& section) {
    Part& part = parts.emplace_back();
    part.name = symbol.name;
    part.file = symbol.file;
    part.key = HashOf(symbol.name, HashOf(symbol.file, seed));
    while (!keys.insert(part.key).second) ++part.key;
    part.address = symbol.address;
    part.end = std::min(symbol.address + (symbol.size == 0 ? 8 : symbol.size),
                        section.end);
    part.section = &section;
    part.is_local = symbol.binding == STB_LOCAL && !symbol.file.empty();
    if (part.IsFunction()) part.end = section.end;
  };
  auto next = starts.begin();
  for (const Section& section : file.sections()) {
    const bool is_code = section.kind == Section::Kind::kCode;
    if (is_code &&
        (next == starts.end() || (*next)->address != section.address))
      add({section.name, "", section.address}, section);
    for (; next != starts.end() && (*next)->address < section.end; ++next) {
      const Symbol& symbol = **next;
      if (!parts.empty() && parts.back().section == &section) {
        Part& last = parts.back();
        if (symbol.address == last.address) continue;
        if (is_code) last.end = symbol.address;
        if (symbol.address < last.end) {
          last.end =
              std::clamp(symbol.address + symbol.size, last.end, section.end);
          continue;
        }
      }
      add(symbol, section);
    }
  }
  Part& whole = parts.emplace_back();
  whole.key = seed;
  whole.address = whole.end = UINT64_MAX;
  whole.is_root = true;
}

// Another thread may be running the function while its bytes are put back, so
// they must lie in one cache line. If those at the start do not, the jump goes
// further into the prologue. `taken` is the end of the jump before.
std::optional<os::MarkSite> SiteOf(const Part& part, uint64_t taken,
                                   Decoder& decoder) {
  for (uint64_t jump = part.address; jump < part.address + 16;) {
    const uint64_t line_end = (jump / kCacheLine + 1) * kCacheLine;
    const uint64_t address = std::min(jump, line_end - 8);
    if (jump + kJumpSize <= line_end && address >= taken &&
        address >= part.section->address && address + 8 <= part.end) {
      return os::MarkSite{
          ValueAt<uint64_t>(part.section->BytesAt(address, part.end), 0),
          static_cast<uint32_t>(address),
          static_cast<uint32_t>(jump - address)};
    }
    const std::optional<Instruction> first =
        decoder.Decode(part.section->BytesAt(jump, part.end));
    if (!first || !first->is_of_prologue) break;
    jump += first->size;
  }
  return std::nullopt;
}

// Only what a compiler has written has one frame, which begins with it.
void FindSites(Module& module, const std::vector<Frame>& frames,
               Decoder& decoder) {
  uint64_t taken = 0;
  auto frame = frames.begin();
  for (Part& part : module.parts) {
    while (frame != frames.end() && frame->address < part.address) ++frame;
    if (!part.IsFunction() || part.IsCold() || frame == frames.end() ||
        frame->address != part.address ||
        (frame + 1 != frames.end() && frame[1].address < part.end))
      continue;
    part.site = SiteOf(part, taken, decoder);
    if (part.site) taken = part.site->address + part.site->jump + kJumpSize;
  }
}

void FindExports(Module& module) {
  for (const Symbol& symbol : module.file->dynamic_symbols()) {
    if (!symbol.is_defined || symbol.binding == STB_LOCAL) continue;
    Module::Export exported;
    if (symbol.type == STT_TLS) {
      exported.digest = symbol.address;
    } else if (const Part* const part = module.PartAt(symbol.address)) {
      exported = {module.IndexOf(*part),
                  HashOf(symbol.address - part->address, part->key)};
    }
    module.exports.emplace(symbol.name, exported);
  }
}

// A pointer may lie far from the table that it is used for, and the unwinder
// may be the only way into a function's rare paths. A single number or pointer
// is no table, and headers leave many of those unused.
void RootWhatNothingUses(Module& module) {
  std::vector<bool> is_used(module.parts.size());
  for (const Part& part : module.parts) {
    for (const Use& use : part.uses) {
      if (!use.is_symbol && use.how != How::kNear) is_used[use.target] = true;
    }
  }
  for (const auto& [name, exported] : module.exports) {
    if (exported.part) is_used[*exported.part] = true;
  }
  for (Part& part : module.parts) {
    part.is_root |= !is_used[module.IndexOf(part)] &&
                    (part.IsFunction() ? part.IsCold()
                                       : part.end - part.address > 8 &&
                                             !BeginsWith(part.name, "_ZT"));
  }
}

}  // namespace

uint64_t HashOf(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

const Part* Module::PartAt(uint64_t address) const {
  const auto next = std::partition_point(
      parts.begin(), parts.end(),
      [&](const Part& part) { return part.address <= address; });
  return next != parts.begin() && address < next[-1].end ? &next[-1] : nullptr;
}

std::unique_ptr<Module> ReadModule(const std::string& path, bool may_divide,
                                   Decoder& decoder) {
  auto module = std::make_unique<Module>();
  module->path = path;
  module->stamp = os::StampOf(path).value_or(os::FileStamp()).text;
  module->file = ElfFile::Open(OpenIfRegular(path));
  if (!module->file) return nullptr;
  std::optional<std::vector<Frame>> frames;
  if (may_divide && module->file->CanBeDivided()) {
    module->file->ReadContents();
    frames = ReadFrames(*module->file);
  }
  module->file->Close();
  if (frames) FindParts(*module);
  FindExports(*module);
  if (!frames) return module;
  FindSites(*module, *frames, decoder);
  FindContents(*module, *frames, decoder);
  RootWhatNothingUses(*module);
  return module;
}

}  // namespace gtest_parallel::internal::code
