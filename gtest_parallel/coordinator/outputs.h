#ifndef GTEST_PARALLEL_COORDINATOR_OUTPUTS_H_
#define GTEST_PARALLEL_COORDINATOR_OUTPUTS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/report/files/report_file.h"

namespace gtest_parallel::internal {

// The files that a run leaves: its reports, and those of Bazel's protocol.
class Outputs {
 public:
  // Checks that each can be written, and removes any that an earlier run left.
  // GoogleTest's XML is replaced by one that fails.
  static absl::StatusOr<Outputs> Claim(const Settings& settings,
                                       const GoogleTestFlags& flags,
                                       const os::Variables& variables);

  bool HasReports() const { return !reports_.empty(); }
  // Where workers' whole output goes; empty if nowhere.
  const std::string& logs_folder() const { return logs_folder_; }

  // From here until Finish, Bazel takes an exit for a premature one.
  void Begin() const;

  // Writes the reports.
  void Finish(RunRecord& record) const;

 private:
  std::vector<ReportFile> reports_;
  std::string logs_folder_;
  std::string premature_exit_file_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_OUTPUTS_H_
