#include "gtest_parallel/coordinator/run_folder.h"

#include "gtest_parallel/coordinator/kept_folders.h"
#include "gtest_parallel/protocol/variables.h"

namespace gtest_parallel::internal {

absl::StatusOr<RunFolder> RunFolder::Open() {
  absl::StatusOr<os::TempFolder> folder = CreateRunFolder();
  if (!folder.ok()) return folder.status();
  folder->Admit(os::TempFolder::Guests::kPass);
  RunFolder run_folder(*std::move(folder));
  if (auto guardian = os::Guardian::Open(run_folder.folder()); guardian.ok()) {
    guardian->Mark(kListingVariable, os::BaseName(run_folder.folder()));
    run_folder.guardian_ = *std::move(guardian);
  }
  return run_folder;
}

void RunFolder::TendOrphans() {
  std::vector<os::Family> living = orphans_->ReapEnded();
  if (guardian_) {
    for (const os::Family& orphan : living) guardian_->Watch(orphan);
    for (const os::Family& orphan : listed_orphans_) guardian_->Forget(orphan);
  }
  listed_orphans_ = std::move(living);
}

std::set<pid_t> RunFolder::LivingOrphans() {
  TendOrphans();
  std::set<pid_t> ids;
  for (const os::Family& orphan : listed_orphans_) ids.insert(orphan.process);
  return ids;
}

std::string RunFolder::Keep(os::TempFolder& folder,
                            const std::string& subject) {
  if (!os::IsOwnFolder(folder.path()) || os::EntriesOf(folder.path()).empty())
    return "";
  subject_ = subject;
  return *kept_.insert(folder.Keep()).first;
}

RunFolder::~RunFolder() {
  if (!orphans_) return;  // It was moved from.
  orphans_.reset();
  if (!kept_.empty()) {
    KeepRunFolder(folder_, kept_, subject_);
    return;
  }
  // With nothing left to guard, the guardian can end while the folder goes.
  if (guardian_ && os::EntriesOf(folder()).empty()) guardian_->Dismiss();
}

}  // namespace gtest_parallel::internal
