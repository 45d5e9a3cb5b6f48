// For a process that we started by another's command, and so could not follow.

#ifndef GTEST_PARALLEL_SUPERVISE_PRINTED_RESULTS_H_
#define GTEST_PARALLEL_SUPERVISE_PRINTED_RESULTS_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/result.h"

namespace gtest_parallel::internal {

// One test, as GoogleTest's printer tells of it.
struct PrintedResult {
  std::optional<Outcome> outcome;  // Absent if it has no result line.
  Duration elapsed{};
  std::string output;
  std::vector<Part> parts;  // Where its assertions failed.
};

// By full name.
std::map<std::string, PrintedResult> PrintedResults(absl::string_view output);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_PRINTED_RESULTS_H_
