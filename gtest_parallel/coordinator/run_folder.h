#ifndef GTEST_PARALLEL_COORDINATOR_RUN_FOLDER_H_
#define GTEST_PARALLEL_COORDINATOR_RUN_FOLDER_H_

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/os/guardian.h"
#include "gtest_parallel/os/orphans.h"
#include "gtest_parallel/os/temp_folder.h"

namespace gtest_parallel::internal {

// A private temporary folder, and a guardian that removes it and ends our
// children if this process is killed. No descendant outlives it.
class RunFolder {
 public:
  static absl::StatusOr<RunFolder> Open();

  RunFolder(RunFolder&&) = default;
  RunFolder& operator=(RunFolder&&) = default;
  ~RunFolder();

  const std::string& folder() const { return folder_.path(); }
  // Null if none could be started. Only SIGKILL then leaves anything behind.
  os::Guardian* guardian() { return guardian_ ? &*guardian_ : nullptr; }
  const os::Orphans& orphans() const { return *orphans_; }
  // Reaps the orphans that have ended, and lists the others with the guardian.
  // No mark finds a server that writes its title over its variables.
  void TendOrphans();
  std::set<pid_t> LivingOrphans();

  // Has one of its folders outlive it, unless that is empty. Returns the path.
  std::string Keep(os::TempFolder& folder, const std::string& subject);

 private:
  explicit RunFolder(os::TempFolder folder) : folder_(std::move(folder)) {}

  std::set<std::string> kept_;
  std::string subject_;
  std::vector<os::Family> listed_orphans_;
  std::optional<os::Guardian> guardian_;
  os::TempFolder folder_;  // It goes while it is still guarded.
  std::unique_ptr<os::Orphans> orphans_ = std::make_unique<os::Orphans>();
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_RUN_FOLDER_H_
