#include "gtest_parallel/coordinator/kept_folders.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <map>
#include <tuple>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {
namespace {

constexpr const char* kRunFolderStem = "gtp";
// It holds the time and the subject. A folder that lacks it may be in use.
constexpr const char* kKeptMark = "/.kept_by_gtest_parallel";
// Whatever their subjects: those of a tree that is gone must not stay for ever.
constexpr size_t kMostKeptRunsInAll = 100;

void RemoveOldRunFolders(const std::string& root) {
  std::vector<std::tuple<std::string, std::string, std::string>> runs;
  for (const std::string& path : os::EntriesOf(root)) {
    if (!absl::StartsWith(os::BaseName(path), kRunFolderStem) ||
        !os::IsOwnFolder(path))
      continue;
    const std::pair<std::string, std::string> mark =
        absl::StrSplit(os::ReadFile(path + kKeptMark, kKiB).value_or(""), ' ');
    if (!mark.second.empty()) runs.emplace_back(mark.first, mark.second, path);
  }
  std::sort(runs.rbegin(), runs.rend());
  std::map<std::string, size_t> seen;
  size_t left = 0;
  for (const auto& [time, subject, path] : runs) {
    if (++seen[subject] > kMaxKeptRuns || ++left > kMostKeptRunsInAll)
      os::RemoveAll(path);
  }
}

}  // namespace

absl::StatusOr<os::TempFolder> CreateRunFolder() {
  return os::TempFolder::CreateUnique(
      absl::StrCat(os::TempRoot(), "/", kRunFolderStem));
}

std::string SubjectOf(const Job& job) {
  Hash hash;
  if (!job.folder.empty()) return hash.Add(job.folder).Hex();
  return hash.Add(os::AbsolutePath(job.targets.front().path)).Hex();
}

void KeepRunFolder(os::TempFolder& folder, const std::set<std::string>& kept,
                   const std::string& subject) {
  const std::string path = folder.Keep();
  for (const std::string& entry : os::EntriesOf(path)) {
    if (kept.count(entry) == 0) os::RemoveAll(entry);
  }
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  os::WriteAtomically(path + kKeptMark, os::Access::kOwnerOnly,
                      [&](std::ostream& out) {
                        out << now / std::chrono::microseconds(1) << ' '
                            << subject;
                      })
      .IgnoreError();
  RemoveOldRunFolders(std::filesystem::path(path).parent_path());
}

}  // namespace gtest_parallel::internal
