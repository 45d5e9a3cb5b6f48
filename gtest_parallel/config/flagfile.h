#ifndef GTEST_PARALLEL_CONFIG_FLAGFILE_H_
#define GTEST_PARALLEL_CONFIG_FLAGFILE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace gtest_parallel::internal {

// Replaces each --gtest_flagfile=PATH before a bare "--" with the file's lines.
// Each must be one --gtest_ or --parallel_ flag, and not another flag file.
// Quotes around a whole value are dropped.
// After an error, which gives file and line, `arguments` is as it was.
absl::Status ExpandFlagFiles(std::vector<std::string>& arguments);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_FLAGFILE_H_
