// What must be known of GoogleTest's arguments and variables before, or beside,
// its own parsing of them.

#ifndef GTEST_PARALLEL_CONFIG_GTEST_ARGUMENTS_H_
#define GTEST_PARALLEL_CONFIG_GTEST_ARGUMENTS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/settings.h"
#include "gtest_parallel/os/environment.h"

namespace gtest_parallel::internal {

// "filter" for "--gtest_filter=A.*". Nothing if it is no flag of GoogleTest's.
std::optional<std::string> GoogleTestFlagName(absl::string_view argument);

// Whether the flag counts with every version that we support.
bool IsCommonGoogleTestFlag(absl::string_view name);

bool AsksForHelp(const std::string& argument);

// The error for an argument that GoogleTest's parser has refused.
absl::Status BadGoogleTestFlag(absl::string_view argument);

// The value of the last --gtest_NAME=VALUE.
std::optional<std::string> FlagValue(const std::vector<std::string>& arguments,
                                     absl::string_view name);
void RemoveFlag(std::vector<std::string>& arguments, absl::string_view name);

// Less the flags that choose, order and report tests: those are for the
// coordinator alone.
std::vector<std::string> ArgumentsOfEveryProcess(
    std::vector<std::string> arguments);

// Less the variables that name our settings, GoogleTest's output files and this
// shard: a binary that a test starts would take them for its own.
os::Variables VariablesOfEveryProcess(os::Variables variables);

// Fills in what `flags` lacks when it comes from GoogleTest: the shard, a seed,
// the whole path of the output file, and whether colour was asked for.
// `program` is argv[0], and `folder` the one that the process started in.
absl::Status CompleteFlags(GoogleTestFlags& flags,
                           const std::vector<std::string>& arguments,
                           const os::Variables& variables,
                           const std::string& program,
                           const std::string& folder);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_GTEST_ARGUMENTS_H_
