#include "gtest_parallel/coordinator/workshop.h"

namespace gtest_parallel::internal {

absl::StatusOr<Workshop> Workshop::Open() {
  absl::StatusOr<os::TempFolder> folder =
      os::TempFolder::CreateUnique(os::TempRoot() + "/gtp");
  if (!folder.ok()) return folder.status();
  folder->Admit(os::TempFolder::Guests::kPass);
  Workshop workshop(*std::move(folder));
  if (auto guardian = os::Guardian::Start(workshop.folder()); guardian.ok())
    workshop.guardian_ = *std::move(guardian);
  return workshop;
}

}  // namespace gtest_parallel::internal
