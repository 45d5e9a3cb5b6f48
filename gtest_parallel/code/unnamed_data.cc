#include "gtest_parallel/code/unnamed_data.h"

#include <algorithm>
#include <set>

namespace gtest_parallel::internal::code {
namespace {

bool IsOfText(uint32_t unit) {
  constexpr uint32_t kLastCharacter = 0x10ffff;
  return (unit >= ' ' && unit <= kLastCharacter) ||
         (unit >= '\t' && unit <= '\r') || unit == '\033';
}

// With its terminator; or 0 if the bytes do not begin with such text.
template <typename Unit>
size_t SizeOfText(std::string_view bytes) {
  for (size_t at = 0; at + sizeof(Unit) <= bytes.size(); at += sizeof(Unit)) {
    const auto unit = ValueAt<Unit>(bytes, at);
    if (unit == 0) return at + sizeof(Unit);
    if (!IsOfText(unit)) break;
  }
  return 0;
}

bool AreZeros(std::string_view bytes) {
  return bytes.find_first_not_of('\0') == std::string_view::npos;
}

uint64_t TargetOfEntry(uint64_t table, uint64_t entry, const Section& section) {
  return table + static_cast<uint64_t>(int64_t{
                     ValueAt<int32_t>(section.bytes, entry - section.address)});
}

}  // namespace

UnnamedData::UnnamedData(const Module& module, std::vector<Referral> referrals)
    : module_(module), referrals_(std::move(referrals)) {
  referrals_.emplace_back(UINT64_MAX, 0);
  std::sort(referrals_.begin(), referrals_.end());
}

UnnamedData::Place UnnamedData::From(uint64_t address) const {
  return std::lower_bound(referrals_.begin(), referrals_.end(),
                          Referral(address, 0));
}

uint64_t UnnamedData::NextPart(uint64_t address, const Section& section) const {
  const auto next = std::partition_point(
      module_.parts.begin(), module_.parts.end(),
      [&](const Part& part) { return part.address <= address; });
  return std::min(next->address, section.end);
}

uint64_t UnnamedData::EndOf(uint64_t address, const Section& section) const {
  const uint64_t limit = NextPart(address, section);
  const auto next_referred = [&](uint64_t from) {
    return std::min(From(from)->first, limit);
  };
  const std::vector<uint64_t> jumps = JumpsOf(address, section);
  if (!jumps.empty()) return next_referred(address + 4 * jumps.size());

  // The linker lets a string be the tail of another, so others may refer to the
  // middle of this one.
  const std::string_view bytes = section.BytesAt(address, limit);
  const size_t narrow = SizeOfText<uint8_t>(bytes);
  size_t size = std::min(bytes.find('\0'), bytes.size()) + 1;
  if (address % 4 == 0) size = std::max(size, SizeOfText<uint32_t>(bytes));
  // Two short strings in a row look like one of 16 bits.
  if (address % 2 == 0 && narrow == 2 && ValueAt<char>(bytes, 3) == '\0')
    size = std::max(size, SizeOfText<uint16_t>(bytes));
  uint64_t end = next_referred(address + size);
  if (narrow > 0 && (narrow > 1 || end - address < 8) &&
      AreZeros(section.BytesAt(address + narrow, end)))
    return end;

  // It is no plain string. It goes on while its own users refer to what
  // follows.
  std::set<uint32_t> users;
  for (Place each = From(address); end < limit; end = next_referred(end + 1)) {
    for (; each->first < end; ++each) users.insert(each->second);
    if (std::none_of(each, From(end + 1),
                     [&](const Referral& referral) {
                       return users.count(referral.second) > 0;
                     }) ||
        !JumpsOf(end, section).empty())
      break;
  }
  return end;
}

std::vector<uint64_t> UnnamedData::JumpsOf(uint64_t address,
                                           const Section& section) const {
  std::vector<uint64_t> targets;
  if (section.is_writable || address % 4 != 0) return targets;
  const uint64_t end =
      std::min(From(address + 1)->first, NextPart(address, section));
  for (uint64_t entry = address; entry + 4 <= end; entry += 4) {
    const uint64_t target = TargetOfEntry(address, entry, section);
    const Section* const code = module_.file->SectionAt(target);
    if (code == nullptr || code->kind != Section::Kind::kCode) break;
    targets.push_back(target);
  }
  // Text that happens to be a distance to the code is shorter than any table.
  if (targets.size() < 2) targets.clear();
  return targets;
}

std::vector<uint64_t> UnnamedData::ConstantsOf(uint64_t address, uint64_t end,
                                               const Section& section) const {
  std::vector<uint64_t> targets;
  if (section.is_writable || address % 4 != 0) return targets;
  for (uint64_t entry = address; entry + 4 <= end; entry += 4) {
    const uint64_t target = TargetOfEntry(address, entry, section);
    const Section* const data = module_.file->SectionAt(target);
    if (data == nullptr || data->kind != Section::Kind::kData ||
        data->is_writable || (target >= address && target < entry + 4))
      break;
    const Part* const part = module_.PartAt(target);
    if (part != nullptr
            ? part->address != target
            : SizeOfText<uint8_t>(data->BytesAt(target, data->end)) == 0)
      break;
    targets.push_back(target);
  }
  // The end of one without a name is only guessed.
  if (targets.size() < 2 || (module_.PartAt(address) != nullptr &&
                             address + 4 * targets.size() != end))
    targets.clear();
  return targets;
}

}  // namespace gtest_parallel::internal::code
