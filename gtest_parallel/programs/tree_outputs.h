#ifndef GTEST_PARALLEL_PROGRAMS_TREE_OUTPUTS_H_
#define GTEST_PARALLEL_PROGRAMS_TREE_OUTPUTS_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/programs/ctest_files.h"
#include "gtest_parallel/programs/ctest_reporter.h"
#include "gtest_parallel/programs/tree_request.h"

namespace gtest_parallel::internal {

// Where the story of a tree's run goes, as CTest's flags have it: to stdout
// unless -Q, to the file of -O, and to CTest's own files where they are wanted.
class TreeOutputs {
 public:
  // Empties the file of -O. If tests are to run, it also begins CTest's files,
  // so that an earlier run's are gone even if this one gets no further.
  static absl::StatusOr<TreeOutputs> Open(const TreeRequest& request,
                                          bool runs_tests);

  void Print(absl::string_view text) const;

  // Gives the job its reporters, and the driver of entries that they listen to.
  // This object and the request must outlive the job.
  void Attach(const TreeRequest& request, Job& job);

  // After the run: whether all that was asked for has been written.
  absl::Status Written() const;

 private:
  void Log(absl::string_view text) const;

  bool is_quiet_ = false;
  std::string log_;
  mutable absl::Status logged_;
  std::optional<CtestFiles> files_;  // Until the reporter has them.
  std::shared_ptr<CtestReporter> reporter_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROGRAMS_TREE_OUTPUTS_H_
