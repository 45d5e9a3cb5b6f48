#ifndef GTEST_PARALLEL_CORE_BISECTION_H_
#define GTEST_PARALLEL_CORE_BISECTION_H_

#include <functional>
#include <optional>
#include <vector>

#include "gtest_parallel/model/catalog.h"

namespace gtest_parallel::internal {

// Whether these tests, in order, have the effect sought; absent if unknown.
using HasEffect =
    std::function<std::optional<bool>(const std::vector<TestId>&)>;

// A subset of `suspects`, in order, that has the effect and has no test to
// spare; absent if a trial was inconclusive or the effect is not steady. All
// the suspects together must have the effect, and none at all must not. k
// culprits among n take about k * (log2(n) + 1) trials.
std::optional<std::vector<TestId>> FindCulprits(std::vector<TestId> suspects,
                                                const HasEffect& has_effect);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CORE_BISECTION_H_
