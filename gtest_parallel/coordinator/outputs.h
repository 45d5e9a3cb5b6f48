#ifndef GTEST_PARALLEL_COORDINATOR_OUTPUTS_H_
#define GTEST_PARALLEL_COORDINATOR_OUTPUTS_H_

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/settings.h"
#include "gtest_parallel/os/environment.h"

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

  // Writes the reports. One that cannot be written breaks the run, and the
  // others say so.
  void Finish(RunRecord& record) const;

 private:
  struct Report {
    std::string source;  // What asked for it.
    std::string path;
    void (*write)(const RunRecord&, std::ostream&);
  };

  std::vector<Report> reports_;
  std::string logs_folder_;
  std::string premature_exit_file_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_OUTPUTS_H_
