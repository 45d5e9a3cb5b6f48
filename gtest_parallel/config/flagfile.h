#ifndef GTEST_PARALLEL_CONFIG_FLAGFILE_H_
#define GTEST_PARALLEL_CONFIG_FLAGFILE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

// A flag, and where it stands: "gtest_parallel.flags:3".
struct PlacedFlag {
  std::string flag;
  std::string place;
};

absl::StatusOr<std::vector<PlacedFlag>> ParseFlagFile(
    absl::string_view text, absl::string_view file_name);

// Replaces each --gtest_flagfile=PATH before a bare "--" with the file's lines.
// Each must be one --gtest_ or --parallel_ flag, and not another flag file.
// Quotes around a whole value are dropped.
// After an error, which gives file and line, `arguments` is as it was.
absl::Status ExpandFlagFiles(std::vector<std::string>& arguments);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_FLAGFILE_H_
