#ifndef GTEST_PARALLEL_PROGRAMS_CTEST_FILES_H_
#define GTEST_PARALLEL_PROGRAMS_CTEST_FILES_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gtest_parallel/programs/tree_request.h"
#include "gtest_parallel/report/ctest/dashboard.h"
#include "gtest_parallel/report/ctest/result.h"

namespace gtest_parallel::internal {

// The files that CTest leaves in a tree's folder Testing.
class CtestFiles {
 public:
  // It fails only for want of a dashboard's files. As under CTest, a run can
  // do without the logs.
  static absl::StatusOr<CtestFiles> Open(const TreeRequest& request);

  // Logs one time that an entry ran, and drops the output that Finish will not
  // need. `is_done` says that a run that resumes this one can leave it out.
  void Add(CtestResult& result, size_t entries_in_tree, bool is_done);

  // With the last result of each entry.
  absl::Status Finish(const std::vector<const CtestResult*>& results) const;

  // LastTest.log, for "Test".
  std::string LogPath(const char* kind) const;

 private:
  std::string tree_;
  std::optional<Dashboard> dashboard_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROGRAMS_CTEST_FILES_H_
