#ifndef GTEST_PARALLEL_CONFIG_EXPLAIN_H_
#define GTEST_PARALLEL_CONFIG_EXPLAIN_H_

#include <string>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/rule.h"
#include "gtest_parallel/model/settings.h"

namespace gtest_parallel::internal {

// All that --parallel_explain prints: each selected test's settings with their
// sources and its worst-case time, then the warnings of ResolvePolicies.
std::string Explain(const Catalog& catalog, const Settings& settings,
                    const std::vector<Rule>& annotations);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_EXPLAIN_H_
