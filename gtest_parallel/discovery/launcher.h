// --parallel_launcher, and what stands in for it where it is not given.

#ifndef GTEST_PARALLEL_DISCOVERY_LAUNCHER_H_
#define GTEST_PARALLEL_DISCOVERY_LAUNCHER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/model/settings.h"

namespace gtest_parallel::internal {

// The launcher's words, from its program's whole path; none if there is none.
// It is refused if it cannot run, or would start several processes of a binary.
absl::StatusOr<std::vector<std::string>> FindLauncher(const Settings& settings);

// Fails if workers would run outside what this process was started under.
absl::Status CheckWorkersCanFollow(const Settings& settings);

// Whether the words hold an MPI launcher that is not limited to one rank.
bool MayStartSeveral(const std::vector<std::string>& words);

// `who` is the launcher, or a script.
absl::Status SeveralProcesses(const std::string& who);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_LAUNCHER_H_
