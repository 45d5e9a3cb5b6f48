// The --parallel_ flags and their GTEST_PARALLEL_ variables. `arguments` never
// holds argv[0], and whatever follows a bare "--" is left alone.

#ifndef GTEST_PARALLEL_CONFIG_FLAGS_H_
#define GTEST_PARALLEL_CONFIG_FLAGS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/config/flagfile.h"
#include "gtest_parallel/model/settings.h"
#include "gtest_parallel/os/environment.h"

namespace gtest_parallel::internal {

// --parallel_build and --parallel_watch start the same command again for each
// run, with this variable. It holds one of the words below. In a watch, a
// blank and the round's id follow, which a round that is run again keeps.
inline constexpr const char* kRoundVariable = "GTEST_PARALLEL_INTERNAL_ROUND";
inline constexpr const char* kOnlyRound = "only";
inline constexpr const char* kFirstRound = "first";
inline constexpr const char* kLaterRound = "later";
inline constexpr const char* kRoundOfAll = "all";
inline constexpr const char* kRoundOfFailed = "failed";
// A watch's round adds the data files that its tests have read to the file that
// this names, each ended by a NUL.
inline constexpr const char* kDataListVariable =
    "GTEST_PARALLEL_INTERNAL_DATA_LIST";

// Takes our flags out of `arguments`, leaves the others in order, and loads the
// rules files. A flag hides its variable, and both come after ours among
// `defaults`. An error names the flag or variable and the cause.
absl::StatusOr<Settings> ParseSettings(
    std::vector<std::string>& arguments, const os::Variables& variables,
    const std::vector<PlacedFlag>& defaults = {});

// Whether it is one of our flags, or a mistyping of one.
bool IsParallelFlag(absl::string_view argument);

// Whether it names one of our flags exactly, whatever its value.
bool IsKnownParallelFlag(absl::string_view argument);

// Takes our flags out of `arguments` without reading them.
void RemoveParallelFlags(std::vector<std::string>& arguments);

// If words[at] starts "-jN" or "-j N": the --parallel_jobs flag that it stands
// for. `at` is left at its last word.
std::optional<std::string> TakeJobsFlag(const char* const* words, int count,
                                        int& at);

// The name of every setting's variable.
std::vector<std::string> SettingVariables();

// Our flags, in the layout of GoogleTest's --help. `opening` begins the first
// paragraph.
std::string FlagHelp(absl::string_view opening);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_FLAGS_H_
