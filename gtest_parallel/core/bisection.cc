#include "gtest_parallel/core/bisection.h"

#include <cstddef>

namespace gtest_parallel::internal {

std::optional<std::vector<TestId>> FindCulprits(std::vector<TestId> suspects,
                                                const HasEffect& has_effect) {
  std::vector<TestId> culprits;
  // The shortest run of suspects that has the effect ends with a culprit. Any
  // others come before it.
  while (!suspects.empty()) {
    size_t too_few = 0;
    size_t enough = suspects.size();
    while (enough - too_few > 1) {
      const size_t middle = too_few + (enough - too_few) / 2;
      std::vector<TestId> tests(
          suspects.begin(), suspects.begin() + static_cast<ptrdiff_t>(middle));
      tests.insert(tests.end(), culprits.begin(), culprits.end());
      const std::optional<bool> effect = has_effect(tests);
      if (!effect) return std::nullopt;
      (*effect ? enough : too_few) = middle;
    }
    culprits.insert(culprits.begin(), suspects[enough - 1]);
    suspects.resize(enough - 1);
    const std::optional<bool> effect = has_effect(culprits);
    if (!effect) return std::nullopt;
    if (*effect) return culprits;
  }
  return std::nullopt;
}

}  // namespace gtest_parallel::internal
