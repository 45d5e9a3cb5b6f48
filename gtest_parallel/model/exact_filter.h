// Filters that select tests by name, though a filter cannot escape its
// operators.

#ifndef GTEST_PARALLEL_MODEL_EXACT_FILTER_H_
#define GTEST_PARALLEL_MODEL_EXACT_FILTER_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

// The name as one pattern, with '?' for each byte that would mean something
// else in a filter or a flag file.
std::string PatternOf(absl::string_view full_name);

// A --gtest_filter value for the `wanted` tests of a binary. It also selects
// any other test that no filter can tell from them. `all_names` is called only
// if a wanted name needs a '?'.
std::string ExactFilter(
    const std::vector<std::string>& wanted,
    const std::function<std::vector<std::string>()>& all_names);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_EXACT_FILTER_H_
