#ifndef GTEST_PARALLEL_REPORT_GROUP_BY_H_
#define GTEST_PARALLEL_REPORT_GROUP_BY_H_

#include <map>
#include <utility>
#include <vector>

namespace gtest_parallel::internal {

// Items with equal keys make a group. They keep their order in it, and the
// groups are in the order of their first items.
template <typename Item, typename KeyOf>
std::vector<std::vector<Item>> GroupBy(std::vector<Item> items, KeyOf key_of) {
  std::vector<std::vector<Item>> groups;
  std::map<decltype(key_of(items.front())), size_t> places;
  for (Item& item : items) {
    const auto [place, is_new] =
        places.try_emplace(key_of(item), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(std::move(item));
  }
  return groups;
}

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_GROUP_BY_H_
