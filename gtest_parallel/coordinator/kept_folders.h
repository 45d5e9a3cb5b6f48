// Temporary folders that outlive their run. They stay where they are, so that a
// path which a test has printed still holds.

#ifndef GTEST_PARALLEL_COORDINATOR_KEPT_FOLDERS_H_
#define GTEST_PARALLEL_COORDINATOR_KEPT_FOLDERS_H_

#include <set>
#include <string>

#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/os/temp_folder.h"

namespace gtest_parallel::internal {

// A new folder for one run, in the folder for temporary files.
absl::StatusOr<os::TempFolder> CreateRunFolder();

// What tells runs of the same binaries or tree from others.
std::string SubjectOf(const Job& job);

// Leaves a run's folder behind, with only `kept` in it, and removes those that
// are no longer among the subject's last.
void KeepRunFolder(os::TempFolder& folder, const std::set<std::string>& kept,
                   const std::string& subject);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_KEPT_FOLDERS_H_
