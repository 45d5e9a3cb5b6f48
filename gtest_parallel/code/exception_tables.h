// What a function does when an exception passes through it.

#ifndef GTEST_PARALLEL_CODE_EXCEPTION_TABLES_H_
#define GTEST_PARALLEL_CODE_EXCEPTION_TABLES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gtest_parallel/code/elf_file.h"

namespace gtest_parallel::internal::code {

// An entry of .eh_frame.
struct Frame {
  uint64_t address = 0;  // Of the code that it is for.
  uint64_t table = 0;    // Of its handlers, or 0.
};

// By address. Absent if the section cannot be read.
std::optional<std::vector<Frame>> ReadFrames(const ElfFile& file);

struct Handlers {
  // Which calls have which handlers, in a form that no other function changes.
  std::string layout;
  // Where pointers to the caught types lie, in the order of `layout`.
  std::vector<uint64_t> types;
};

// Absent if the table has a form that GCC and Clang do not usually write.
std::optional<Handlers> ReadHandlers(const ElfFile& file, uint64_t table);

}  // namespace gtest_parallel::internal::code

#endif  // GTEST_PARALLEL_CODE_EXCEPTION_TABLES_H_
