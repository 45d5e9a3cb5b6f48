#include "gtest_parallel/coordinator/run_folder.h"

namespace gtest_parallel::internal {

absl::StatusOr<RunFolder> RunFolder::Open() {
  absl::StatusOr<os::TempFolder> folder =
      os::TempFolder::CreateUnique(os::TempRoot() + "/gtp");
  if (!folder.ok()) return folder.status();
  folder->Admit(os::TempFolder::Guests::kPass);
  RunFolder run_folder(*std::move(folder));
  if (auto guardian = os::Guardian::Open(run_folder.folder()); guardian.ok())
    run_folder.guardian_ = *std::move(guardian);
  return run_folder;
}

RunFolder::~RunFolder() {
  if (!orphans_) return;  // It was moved from.
  orphans_.reset();
  // With nothing left to guard, the guardian can end while the folder goes.
  if (guardian_ && os::EntriesOf(folder()).empty()) guardian_->Dismiss();
}

}  // namespace gtest_parallel::internal
