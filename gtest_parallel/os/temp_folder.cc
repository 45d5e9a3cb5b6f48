#include "gtest_parallel/os/temp_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/machine.h"

namespace gtest_parallel::internal::os {
namespace {

namespace fs = std::filesystem;

// Each folder is moved up to the root before it is emptied, so no depth makes a
// path too long, or takes more than one descriptor.
void RemoveTree(const fs::path& root) {
  std::error_code error;
  std::vector<fs::path> folders = {root};
  for (size_t next = 0; next < folders.size(); ++next) {
    for (const std::string& path : EntriesOf(folders[next])) {
      if (!fs::is_directory(fs::symlink_status(path, error))) {
        fs::remove(path, error);
        continue;
      }
      // A test may have made it read-only.
      fs::permissions(path, fs::perms::owner_all, error);
      const fs::path moved = root / absl::StrCat(".moved", folders.size());
      if (next > 0) fs::rename(path, moved, error);
      folders.push_back(next > 0 && !error ? moved : fs::path(path));
    }
  }
  std::for_each(folders.rbegin(), folders.rend(),
                [](const fs::path& folder) { rmdir(folder.c_str()); });
}

}  // namespace

absl::StatusOr<TempFolder> TempFolder::CreateUnique(const std::string& prefix) {
  std::string path = prefix + "XXXXXX";
  if (mkdtemp(path.data()) == nullptr)
    return Failure("cannot make a temporary folder in " +
                   fs::path(prefix).parent_path().string());
  return TempFolder(std::move(path));
}

bool TempFolder::IsEmpty() const {
  return IsOwnFolder(path_) && EntriesOf(path_).empty();
}

bool TempFolder::Renew() {
  if (!IsOwnFolder(path_) || chmod(path_.c_str(), S_IRWXU) != 0 ||
      !EntriesOf(path_).empty())
    return false;
  const std::string renewed =
      path_.substr(0, path_.size() - 6) + NewUuid().substr(0, 6);
  if (Exists(renewed) || rename(path_.c_str(), renewed.c_str()) != 0)
    return false;
  path_ = renewed;
  return true;
}

std::string TempFolder::Keep() {
  if (IsOwnFolder(path_)) chmod(path_.c_str(), S_IRWXU);
  return std::exchange(path_, "");
}

void TempFolder::Admit(Guests guests) const {
  if (geteuid() == 0)
    chmod(path_.c_str(), guests == Guests::kPass ? 0711 : 0733);
}

TempFolder::~TempFolder() {
  if (!path_.empty()) RemoveAll(path_);
}

bool IsOwnFolder(const std::string& path) {
  struct stat facts = {};
  return lstat(path.c_str(), &facts) == 0 && S_ISDIR(facts.st_mode) &&
         facts.st_uid == geteuid();
}

void RemoveAll(const std::string& path) {
  if (rmdir(path.c_str()) == 0) return;
  std::error_code error;
  if (fs::is_directory(fs::symlink_status(path, error))) {
    fs::permissions(path, fs::perms::owner_all, error);
    RemoveTree(path);
  } else {
    fs::remove(path, error);
  }
}

std::string TempRoot() {
  std::string root =
      AbsolutePath(GetVariable("TEST_TMPDIR")
                       .value_or(GetVariable("TMPDIR").value_or("/tmp")));
  while (!root.empty() && root.back() == '/') root.pop_back();
  return root;
}

}  // namespace gtest_parallel::internal::os
