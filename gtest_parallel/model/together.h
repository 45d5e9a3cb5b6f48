#ifndef GTEST_PARALLEL_MODEL_TOGETHER_H_
#define GTEST_PARALLEL_MODEL_TOGETHER_H_

#include <map>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/policy.h"

namespace gtest_parallel::internal {

// The selected tests of each `together` group, in the stock main's order.
class TogetherGroups {
 public:
  TogetherGroups() = default;
  TogetherGroups(const Catalog& catalog, const Policies& policies);

  // For a binary that has been appended to the catalog since.
  void Add(const Catalog& catalog, const Policies& policies, BinaryId binary);

  // Null if the test is in none.
  const std::vector<TestId>* Of(TestId test) const;
  const std::vector<std::vector<TestId>>& all() const { return groups_; }

  // Has each group's tests swap places among `tests`, which holds them all, so
  // that they are in order.
  void Unshuffle(std::vector<TestId>& tests) const;

 private:
  std::vector<std::vector<TestId>> groups_;
  std::map<TestId, size_t> group_of_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_TOGETHER_H_
