#ifndef GTEST_PARALLEL_CONFIG_UNMATCHED_H_
#define GTEST_PARALLEL_CONFIG_UNMATCHED_H_

#include <optional>
#include <string>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/rule.h"

namespace gtest_parallel::internal {

// "; did you mean A.B or A.*?", for a pattern or name that matches no test of
// the catalog, or of one binary in it. Empty if nothing is near.
std::string Suggestion(const std::string& typed, const Catalog& catalog,
                       std::optional<BinaryId> binary = std::nullopt);

// Appends a warning for each of `rules`, which match no test. The first few
// also suggest the nearest names, which are costly to find.
void WarnOfUnmatched(const Catalog& catalog,
                     const std::vector<const Rule*>& rules,
                     std::vector<std::string>& warnings);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_UNMATCHED_H_
