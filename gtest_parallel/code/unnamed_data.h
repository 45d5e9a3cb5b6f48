// Strings, constants and jump tables have no symbols. Where each ends must be
// told from its bytes, and from the other addresses that are referred to.

#ifndef GTEST_PARALLEL_CODE_UNNAMED_DATA_H_
#define GTEST_PARALLEL_CODE_UNNAMED_DATA_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "gtest_parallel/code/module.h"

namespace gtest_parallel::internal::code {

class UnnamedData {
 public:
  // An address in data, and the part that refers to it.
  using Referral = std::pair<uint64_t, uint32_t>;

  UnnamedData(const Module& module, std::vector<Referral> referrals);

  // Of what begins at an address that is in `section` and in no part. In doubt
  // it is further on.
  uint64_t EndOf(uint64_t address, const Section& section) const;

  // If a jump table begins there, the addresses in code that it leads to.
  std::vector<uint64_t> JumpsOf(uint64_t address, const Section& section) const;

  // Clang makes a table of pointers to constants one of distances from itself.
  // If these bytes could be such a table, the addresses that it leads to.
  std::vector<uint64_t> ConstantsOf(uint64_t address, uint64_t end,
                                    const Section& section) const;

 private:
  using Place = std::vector<Referral>::const_iterator;

  Place From(uint64_t address) const;
  uint64_t NextPart(uint64_t address, const Section& section) const;

  const Module& module_;
  std::vector<Referral> referrals_;  // In order, with one at the very end.
};

}  // namespace gtest_parallel::internal::code

#endif  // GTEST_PARALLEL_CODE_UNNAMED_DATA_H_
