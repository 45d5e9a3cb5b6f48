#ifndef GTEST_PARALLEL_STACKS_SYMBOLISER_H_
#define GTEST_PARALLEL_STACKS_SYMBOLISER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gtest_parallel/model/stack.h"

namespace gtest_parallel::internal {

// Turns addresses into functions and lines, with llvm-symbolizer or addr2line.
class Symboliser {
 public:
  bool IsAvailable();

  // Looks up those that are new, in one process.
  void Load(const std::string& module, const std::set<uint64_t>& addresses);

  // The functions at that address, the innermost first. Empty if unknown.
  const std::vector<Frame>& At(const std::string& module, uint64_t address) {
    return known_[module][address];
  }

 private:
  std::optional<std::string> program_;  // Once sought; empty if there is none.
  std::map<std::string, std::map<uint64_t, std::vector<Frame>>> known_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_STACKS_SYMBOLISER_H_
