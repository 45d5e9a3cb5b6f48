#ifndef GTEST_PARALLEL_DRIVERS_COMMAND_JUDGE_H_
#define GTEST_PARALLEL_DRIVERS_COMMAND_JUDGE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/entry.h"
#include "gtest_parallel/model/result.h"

namespace gtest_parallel::internal {

struct Ruling {
  Outcome outcome = Outcome::kPassed;
  std::string why;  // Unless it passed.
};

// Whether JudgeExit needs the output.
bool ReadsOutput(const EntryProperties& properties);

// CTest's word on a program that has exited.
Ruling JudgeExit(const EntryProperties& properties, int code,
                 absl::string_view output);

// The first of `patterns` that is found in `text`.
std::optional<std::string> FirstFound(const std::vector<std::string>& patterns,
                                      absl::string_view text);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_COMMAND_JUDGE_H_
