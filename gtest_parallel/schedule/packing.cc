#include "gtest_parallel/schedule/packing.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <queue>
#include <set>
#include <tuple>
#include <utility>

namespace gtest_parallel::internal {
namespace {

int64_t EntryCost(const Workload& workload, uint32_t suite) {
  const Workload::Suite& own = workload.suites[suite];
  return own.overhead + workload.start_ups[own.binary];
}

// The longest first, each to the shard that has least. This is hard to beat
// where there are few pieces, or set-ups are cheap.
std::vector<int> DealOut(const Workload& workload, int shards) {
  std::vector<std::pair<int64_t, uint32_t>> order;
  for (const Workload::Piece& piece : workload.pieces)
    order.emplace_back(-piece.weight - EntryCost(workload, piece.suite),
                       static_cast<uint32_t>(order.size()));
  std::sort(order.begin(), order.end());
  using Load = std::pair<int64_t, int>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (int shard = 0; shard < shards; ++shard) loads.emplace(0, shard);
  std::vector<std::set<uint32_t>> suites(static_cast<size_t>(shards));
  std::vector<std::set<uint32_t>> binaries(suites.size());
  std::vector<int> shard_of(order.size());
  for (const auto& [size, index] : order) {
    const Workload::Piece& piece = workload.pieces[index];
    const Workload::Suite& suite = workload.suites[piece.suite];
    auto [load, shard] = loads.top();
    loads.pop();
    if (suites[static_cast<size_t>(shard)].insert(piece.suite).second)
      load += suite.overhead;
    if (binaries[static_cast<size_t>(shard)].insert(suite.binary).second)
      load += workload.start_ups[suite.binary];
    loads.emplace(load + piece.weight, shard);
    shard_of[index] = shard;
  }
  return shard_of;
}

// Fills one shard after another up to a limit. Each begins with the largest
// piece that is left, and goes on within what it has paid for: that suite, then
// that binary.
class Filling {
 public:
  // A suite's weights, each with its piece, from the least.
  using Pile = std::vector<std::pair<int64_t, uint32_t>>;

  Filling(const Workload& workload, std::vector<Pile> piles)
      : workload_(workload),
        piles_(std::move(piles)),
        by_binary_(workload.start_ups.size()),
        shard_of_(workload.pieces.size()) {
    for (uint32_t suite = 0; suite < piles_.size(); ++suite) List(suite, true);
  }

  std::optional<std::vector<int>> Run(int shards, int64_t limit) && {
    for (shard_ = 0; shard_ < shards && !all_.empty(); ++shard_) {
      room_ = limit;
      paid_.clear();
      while (const std::optional<uint32_t> first =
                 LargestThatFits(all_, room_)) {
        Draw(*first);
        const uint32_t binary = workload_.suites[*first].binary;
        while (const std::optional<uint32_t> next = LargestThatFits(
                   by_binary_[binary], room_ + workload_.start_ups[binary]))
          Draw(*next);
      }
      // A suite with a piece that is too large may have small ones too.
      constexpr size_t kMostTries = 8;
      std::vector<uint32_t> tries;
      for (auto next = all_.rbegin();
           next != all_.rend() && tries.size() < kMostTries; ++next)
        tries.push_back(next->second);
      for (const uint32_t suite : tries) Draw(suite);
    }
    return all_.empty() ? std::optional(std::move(shard_of_)) : std::nullopt;
  }

 private:
  // Suites, by what their largest piece would cost a new shard.
  using Sizes = std::set<std::pair<int64_t, uint32_t>>;

  static std::optional<uint32_t> LargestThatFits(const Sizes& sizes,
                                                 int64_t room) {
    const auto beyond = sizes.upper_bound({room, UINT32_MAX});
    if (beyond == sizes.begin()) return std::nullopt;
    return std::prev(beyond)->second;
  }

  void List(uint32_t suite, bool is_listed) {
    if (piles_[suite].empty()) return;
    const std::pair size(
        piles_[suite].back().first + EntryCost(workload_, suite), suite);
    for (Sizes* sizes : {&all_, &by_binary_[workload_.suites[suite].binary]}) {
      if (is_listed) {
        sizes->insert(size);
      } else {
        sizes->erase(size);
      }
    }
  }

  // Takes all that fits of the suite, the largest first.
  void Draw(uint32_t suite) {
    const Workload::Suite& own = workload_.suites[suite];
    const int64_t cost = paid_.count(own.binary) > 0
                             ? own.overhead
                             : EntryCost(workload_, suite);
    Pile& pile = piles_[suite];
    if (cost + pile.front().first > room_) return;
    room_ -= cost;
    paid_.insert(own.binary);
    List(suite, false);
    while (!pile.empty() && pile.front().first <= room_) {
      const auto taken = std::prev(std::upper_bound(
          pile.begin(), pile.end(), std::pair(room_, UINT32_MAX)));
      room_ -= taken->first;
      shard_of_[taken->second] = shard_;
      pile.erase(taken);
    }
    List(suite, true);
  }

  const Workload& workload_;
  std::vector<Pile> piles_;
  Sizes all_;
  std::vector<Sizes> by_binary_;
  std::vector<int> shard_of_;
  int shard_ = 0;
  int64_t room_ = 0;
  std::set<uint32_t> paid_;  // The binaries of this shard.
};

}  // namespace

int64_t LongestShard(const Workload& workload,
                     const std::vector<int>& shard_of) {
  std::map<int, int64_t> loads = {{0, 0}};
  std::vector<std::pair<int, uint32_t>> visits;
  for (size_t index = 0; index < shard_of.size(); ++index) {
    loads[shard_of[index]] += workload.pieces[index].weight;
    visits.emplace_back(shard_of[index], workload.pieces[index].suite);
  }
  std::sort(visits.begin(), visits.end());
  visits.erase(std::unique(visits.begin(), visits.end()), visits.end());
  std::set<std::pair<int, uint32_t>> started;
  for (const auto& [shard, id] : visits) {
    const Workload::Suite& suite = workload.suites[id];
    loads[shard] += started.emplace(shard, suite.binary).second
                        ? EntryCost(workload, id)
                        : suite.overhead;
  }
  int64_t longest = 0;
  for (const auto& [shard, load] : loads) longest = std::max(longest, load);
  return longest;
}

std::vector<int> Pack(const Workload& workload, int shards) {
  if (workload.pieces.empty()) return {};
  shards = static_cast<int>(
      std::min(static_cast<size_t>(shards), workload.pieces.size()));
  std::vector<Filling::Pile> piles(workload.suites.size());
  int64_t total = 0;
  int64_t largest = 0;
  int64_t least_entry = INT64_MAX;
  for (uint32_t index = 0; index < workload.pieces.size(); ++index) {
    const Workload::Piece& piece = workload.pieces[index];
    piles[piece.suite].emplace_back(piece.weight, index);
    total += piece.weight;
    const int64_t entry = EntryCost(workload, piece.suite);
    largest = std::max(largest, piece.weight + entry);
    least_entry = std::min(least_entry, entry);
  }
  for (Filling::Pile& pile : piles) std::sort(pile.begin(), pile.end());

  // Every shard waits for this search, and small pieces nearly always fit an
  // even share at once. Beside a longer piece, filling would leave shards idle.
  const int64_t share = total / shards + least_entry;
  int64_t too_little = largest - 1;
  if (share > largest) {
    too_little = share + share / 500;
    if (auto filled = Filling(workload, piles).Run(shards, too_little))
      return *std::move(filled);
  }

  // Seeks the least limit to which filling gets all in, to a part in a
  // thousand.
  std::vector<int> best = DealOut(workload, shards);
  int64_t enough = LongestShard(workload, best);
  while (enough - too_little > 1 + enough / 1000) {
    const int64_t limit = too_little + (enough - too_little) / 2;
    std::optional<std::vector<int>> filled =
        Filling(workload, piles).Run(shards, limit);
    (filled ? enough : too_little) = limit;
    if (filled) best = *std::move(filled);
  }
  return best;
}

}  // namespace gtest_parallel::internal
