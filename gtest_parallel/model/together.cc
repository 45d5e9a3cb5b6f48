#include "gtest_parallel/model/together.h"

#include <algorithm>
#include <optional>

#include "gtest_parallel/model/order.h"

namespace gtest_parallel::internal {

TogetherGroups::TogetherGroups(const Catalog& catalog,
                               const Policies& policies) {
  if (std::none_of(policies.distinct.begin(), policies.distinct.end(),
                   [](const Policy& policy) { return policy.together; }))
    return;
  for (BinaryId binary = 0; binary < catalog.binaries.size(); ++binary)
    Add(catalog, policies, binary);
}

void TogetherGroups::Add(const Catalog& catalog, const Policies& policies,
                         BinaryId binary) {
  auto [ungrouped, end] = catalog.TestsOf(binary);
  while (ungrouped < end && !policies.For(ungrouped).together) ++ungrouped;
  if (ungrouped == end) return;
  std::map<uint32_t, size_t> places;
  for (const TestId test : StockOrder(catalog, binary, std::nullopt)) {
    const std::optional<uint32_t> rule = policies.For(test).together;
    if (!rule || catalog.tests[test].selection != Selection::kSelected ||
        catalog.tests[test].way == Way::kAsEntry)
      continue;
    const auto [place, is_new] = places.emplace(*rule, groups_.size());
    if (is_new) groups_.emplace_back();
    groups_[place->second].push_back(test);
    group_of_[test] = place->second;
  }
}

const std::vector<TestId>* TogetherGroups::Of(TestId test) const {
  const auto group = group_of_.find(test);
  return group == group_of_.end() ? nullptr : &groups_[group->second];
}

void TogetherGroups::Unshuffle(std::vector<TestId>& tests) const {
  std::vector<size_t> placed(groups_.size());
  for (TestId& test : tests) {
    if (const auto group = group_of_.find(test); group != group_of_.end())
      test = groups_[group->second][placed[group->second]++];
  }
}

}  // namespace gtest_parallel::internal
