#include "gtest_parallel/os/temp_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::os {
namespace {

namespace fs = std::filesystem;

// Nothing can be removed from a folder that a test has made read-only.
void MakeFoldersWritable(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(fs::symlink_status(path, error))) return;
  fs::permissions(path, fs::perms::owner_all, error);
  for (fs::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    MakeFoldersWritable(entry->path());
  }
}

}  // namespace

absl::StatusOr<TempFolder> TempFolder::CreateUnique(const std::string& prefix) {
  std::string path = prefix + "XXXXXX";
  if (mkdtemp(path.data()) == nullptr)
    return Failure("cannot make a temporary folder in " +
                   fs::path(prefix).parent_path().string());
  return TempFolder(std::move(path));
}

absl::StatusOr<TempFolder> TempFolder::Create(const std::string& path) {
  if (mkdir(path.c_str(), 0700) != 0)
    return Failure("cannot make the folder " + path);
  return TempFolder(path);
}

TempFolder::~TempFolder() {
  if (path_.empty() || rmdir(path_.c_str()) == 0) return;
  std::error_code error;
  fs::remove_all(path_, error);
  if (!error) return;
  MakeFoldersWritable(path_);
  fs::remove_all(path_, error);
}

std::string TempRoot() {
  std::string root =
      AbsolutePath(GetVariable("TEST_TMPDIR")
                       .value_or(GetVariable("TMPDIR").value_or("/tmp")));
  while (!root.empty() && root.back() == '/') root.pop_back();
  return root;
}

}  // namespace gtest_parallel::internal::os
