#include "gtest_parallel/code/decoder.h"

#include <capstone.h>

#include <algorithm>
#include <memory>

#include "gtest_parallel/code/elf_file.h"

namespace gtest_parallel::internal::code {
namespace {

constexpr size_t kLongestInstruction = 15;
constexpr size_t kMostBranches = 65536;
constexpr int64_t kStackGuard = 0x28;  // Its place among a thread's data.

bool IsIn(const cs_insn& instruction, uint8_t group) {
  const cs_detail& detail = *instruction.detail;
  return std::count(detail.groups, detail.groups + detail.groups_count, group) >
         0;
}

}  // namespace

uint64_t Instruction::Target(std::string_view bytes, uint64_t address) const {
  const int64_t distance = distance_size == 1
                               ? ValueAt<int8_t>(bytes, distance_at)
                               : ValueAt<int32_t>(bytes, distance_at);
  return address + size + static_cast<uint64_t>(distance);
}

Decoder::Decoder() {
  cs_open(CS_ARCH_X86, CS_MODE_64, &capstone_);
  cs_option(capstone_, CS_OPT_DETAIL, CS_OPT_ON);
}

Decoder::~Decoder() { cs_close(&capstone_); }

std::optional<Instruction> Decoder::DecodeSlowly(std::string_view bytes,
                                                 size_t& form) const {
  cs_insn* decoded = nullptr;
  if (cs_disasm(capstone_, reinterpret_cast<const uint8_t*>(bytes.data()),
                std::min(bytes.size(), kLongestInstruction), 0, 1,
                &decoded) == 0)
    return std::nullopt;
  const auto release = [](cs_insn* each) { cs_free(each, 1); };
  const std::unique_ptr<cs_insn, decltype(release)> owner(decoded, release);
  const cs_x86& x86 = decoded->detail->x86;
  const unsigned id = decoded->id;
  const bool branches = IsIn(*decoded, CS_GRP_JUMP) ||
                        IsIn(*decoded, CS_GRP_CALL) ||
                        IsIn(*decoded, CS_GRP_BRANCH_RELATIVE);

  Instruction result;
  result.size = static_cast<uint8_t>(decoded->size);
  result.how = branches            ? How::kCalled
               : id == X86_INS_LEA ? How::kTaken
                                   : How::kLoaded;
  result.is_padding = id == X86_INS_NOP || id == X86_INS_INT3;
  result.leaves = id == X86_INS_JMP || id == X86_INS_CALL ||
                  id == X86_INS_RET || id == X86_INS_UD2 || id == X86_INS_HLT;
  result.is_of_prologue = id == X86_INS_ENDBR64 || id == X86_INS_PUSH ||
                          id == X86_INS_MOV || id == X86_INS_SUB;
  result.has_hidden_effect = id == X86_INS_SYSCALL;
  form = result.size;
  for (const uint8_t offset :
       {x86.encoding.disp_offset, x86.encoding.imm_offset}) {
    if (offset != 0) form = std::min<size_t>(form, offset);
  }

  for (size_t index = 0; index < x86.op_count; ++index) {
    const cs_x86_op& operand = x86.operands[index];
    if (operand.type == X86_OP_IMM && branches) {
      result.distance_at = x86.encoding.imm_offset;
      result.distance_size =
          static_cast<uint8_t>(result.size - result.distance_at);
      if (result.distance_size != 1 && result.distance_size != 4)
        return std::nullopt;
    }
    if (operand.type != X86_OP_MEM) continue;
    result.is_of_prologue = false;
    if (operand.mem.segment == X86_REG_FS) {
      result.has_hidden_effect = operand.mem.disp != kStackGuard;
      form = result.size;
    }
    if (operand.mem.base != X86_REG_RIP) continue;
    result.distance_at = static_cast<uint8_t>(x86.encoding.modrm_offset + 1);
    result.distance_size = 4;
    result.loaded_bytes = operand.size == 0 ? 64 : operand.size;
    if (ValueAt<int32_t>(bytes, result.distance_at) != operand.mem.disp)
      return std::nullopt;
  }
  return result;
}

std::optional<Instruction> Decoder::Decode(std::string_view bytes) {
  const auto child = [&](size_t branch, size_t depth) -> int32_t& {
    return branches_[branch][static_cast<uint8_t>(bytes[depth])];
  };
  size_t branch = 0;
  size_t depth = 0;
  for (; depth < bytes.size(); ++depth) {
    const int32_t next = child(branch, depth);
    if (next == 0) break;
    if (next < 0) {
      const Instruction& known = forms_[static_cast<size_t>(-next - 1)];
      return known.size <= bytes.size() ? std::optional(known) : std::nullopt;
    }
    branch = static_cast<size_t>(next);
  }
  size_t form = 0;
  const std::optional<Instruction> decoded = DecodeSlowly(bytes, form);
  if (!decoded || form <= depth || branches_.size() >= kMostBranches)
    return decoded;
  for (; depth + 1 < form; ++depth) {
    child(branch, depth) = static_cast<int32_t>(branches_.size());
    branch = branches_.size();
    branches_.emplace_back();
  }
  forms_.push_back(*decoded);
  child(branch, depth) = -static_cast<int32_t>(forms_.size());
  return decoded;
}

}  // namespace gtest_parallel::internal::code
