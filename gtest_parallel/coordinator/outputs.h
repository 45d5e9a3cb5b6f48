#ifndef GTEST_PARALLEL_COORDINATOR_OUTPUTS_H_
#define GTEST_PARALLEL_COORDINATOR_OUTPUTS_H_

#include <ostream>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/os/environment.h"

namespace gtest_parallel::internal {

// Breaks the run, because a file that was asked for cannot be written.
void AddReportError(const absl::Status& cause, RunRecord& record);

// The files that a run leaves: its reports, and those of Bazel's protocol.
class Outputs {
 public:
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  // Checks that each can be written, and removes any that an earlier run left.
  // GoogleTest's XML is replaced by one that fails.
  static absl::StatusOr<Outputs> Claim(const Settings& settings,
                                       const GoogleTestFlags& flags,
                                       const os::Variables& variables);

  // The reports alone, as a merge needs them: ours, and GoogleTest's by format
  // and path. `inputs` has what reads a file, and the path that must survive.
  absl::Status ClaimReports(const Settings& settings, const Pairs& gtests,
                            const Pairs& inputs);

  bool HasReports() const { return !reports_.empty(); }
  // Where workers' whole output goes; empty if nowhere.
  const std::string& logs_folder() const { return logs_folder_; }

  // From here until Finish, Bazel takes an exit for a premature one.
  void Begin() const;

  // Writes the reports. One that cannot be written breaks the run, and the
  // others say so.
  void Finish(RunRecord& record) const;

 private:
  struct ReportFile {
    std::string source;  // The flag or variable that asked for it.
    std::string path;
    void (*write)(const RunRecord&, std::ostream&);
  };

  std::vector<ReportFile> reports_;
  std::string logs_folder_;
  std::string premature_exit_file_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_OUTPUTS_H_
