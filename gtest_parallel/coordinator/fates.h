// What a run has shown of each binary, entry and test, for the record of
// passes.

#ifndef GTEST_PARALLEL_COORDINATOR_FATES_H_
#define GTEST_PARALLEL_COORDINATOR_FATES_H_

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

struct Fate {
  bool went_wrong = false;
  bool has_failed = false;  // By itself, and not for being cut short.
  // All its selected tests have verdicts, and their processes ended well.
  bool is_whole = true;
  uint64_t verdicts = 0;
  std::vector<TestId> tests;
};

class Fates {
 public:
  explicit Fates(const RunRecord& record);

  Fate Of(TestId test) const;
  // Of each entry of that binary; or under null, of a binary that has none.
  std::map<const Entry*, Fate> OfWholes(BinaryId binary,
                                        bool is_of_entries) const;

 private:
  Fate OfNoTest(BinaryId binary) const;
  void Add(TestId test, Fate& fate) const;

  const RunRecord& record_;
  std::set<TestId> excused_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_FATES_H_
