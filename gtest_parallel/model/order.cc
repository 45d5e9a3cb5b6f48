#include "gtest_parallel/model/order.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/filter.h"

namespace gtest_parallel::internal {
namespace {

constexpr int kSeeds = 99999;

// Fisher-Yates from the back, on GoogleTest's linear congruential generator.
class Shuffler {
 public:
  explicit Shuffler(int seed) : state_(static_cast<uint32_t>(seed)) {}

  template <typename Iterator>
  void Shuffle(Iterator begin, Iterator end) {
    for (auto width = static_cast<uint32_t>(end - begin); width >= 2; --width) {
      state_ = (state_ * 1103515245U + 12345U) & 0x7FFFFFFFU;
      std::swap(begin[state_ % width], begin[width - 1]);
    }
  }

 private:
  uint32_t state_;
};

void SortByLocation(const Catalog& catalog, std::vector<TestId>::iterator begin,
                    std::vector<TestId>::iterator end) {
  const auto earlier = [&](TestId left, TestId right) {
    const Test& a = catalog.tests[left];
    const Test& b = catalog.tests[right];
    if (a.file == b.file) return a.line < b.line;
    return std::tie(catalog.files[a.file], a.line) <
           std::tie(catalog.files[b.file], b.line);
  };
  if (!std::is_sorted(begin, end, earlier))
    std::stable_sort(begin, end, earlier);
}

}  // namespace

std::vector<TestId> StockOrder(const Catalog& catalog, BinaryId binary,
                               std::optional<int> seed) {
  const auto [first, last] = catalog.TestsOf(binary);
  std::vector<TestId> tests(last - first);
  std::iota(tests.begin(), tests.end(), first);
  std::vector<const Suite*> listed;
  for (auto [suite, end] = catalog.SuitesOf(binary); suite < end; ++suite)
    listed.push_back(&catalog.suites[suite]);

  Shuffler shuffler(seed.value_or(0));
  std::vector<const Suite*> suites = listed;
  if (seed) {
    const auto ordinary = std::find_if(
        suites.begin(), suites.end(),
        [](const Suite* suite) { return !IsDeathTestSuite(suite->name); });
    shuffler.Shuffle(suites.begin(), ordinary);
    shuffler.Shuffle(ordinary, suites.end());
  }
  for (const Suite* suite : listed) {
    const auto begin = tests.begin() + (suite->first - first);
    if (catalog.binaries[binary].googletest_minor >= 14)
      SortByLocation(catalog, begin, begin + suite->size);
    if (seed) shuffler.Shuffle(begin, begin + suite->size);
  }

  std::vector<TestId> order;
  order.reserve(tests.size());
  for (const Suite* suite : suites) {
    const auto begin = tests.begin() + (suite->first - first);
    order.insert(order.end(), begin, begin + suite->size);
  }
  return order;
}

std::vector<std::string> FlagsToRunInOrder(const Catalog& catalog,
                                           const std::vector<TestId>& tests) {
  const BinaryId binary = catalog.SuiteOf(tests.front()).binary;
  const auto gives_order = [&](std::optional<int> seed) {
    auto next = tests.begin();
    for (const TestId test : StockOrder(catalog, binary, seed)) {
      if (next != tests.end() && test == *next) ++next;
    }
    return next == tests.end();
  };
  std::vector<std::string> flags = {"--gtest_filter=" +
                                    ExactFilter(catalog, tests)};
  if (!catalog.binaries[binary].abilities.is_stock)
    flags.emplace_back("--parallel_jobs=1");
  if (gives_order(std::nullopt)) return flags;
  constexpr int kMostSeeds = 100;
  for (int seed = 1; seed <= kMostSeeds; ++seed) {
    if (!gives_order(seed)) continue;
    flags.emplace_back("--gtest_shuffle");
    flags.push_back(absl::StrCat("--gtest_random_seed=", seed));
    return flags;
  }
  // No shuffle puts a death test after another test, or divides a suite.
  flags.emplace_back("--gtest_repeat=2");
  return flags;
}

int SeedOfIteration(int seed, int64_t iteration) {
  return static_cast<int>((seed - 1 + iteration) % kSeeds) + 1;
}

int NormalisedSeed(uint32_t raw) {
  return static_cast<int>((raw - 1) % kSeeds) + 1;
}

}  // namespace gtest_parallel::internal
