#include "gtest_parallel/footprint/file_states.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/changes.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/log_file.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

// A test waits while a file that it has opened is read. A larger one counts as
// changed whenever it has been written.
constexpr uint64_t kMostBytesToDigest = 1024 * kMiB;

bool IsPlainDevice(const std::string& path) {
  const std::string device = os::RealPath(path);
  const auto plain = {"/dev/null",   "/dev/zero",    "/dev/full",
                      "/dev/random", "/dev/urandom", "/dev/tty",
                      "/dev/ptmx",   "/dev/pts/ptmx"};
  return std::find(plain.begin(), plain.end(), device) != plain.end();
}

std::string DigestOfNames(const std::string& folder) {
  std::vector<std::string> names;
  os::Walk(folder, [&](const std::string& path, bool is_folder) {
    names.push_back(is_folder ? path + "/" : path);
    return false;
  });
  std::sort(names.begin(), names.end());
  Hash hash;
  for (const std::string& name : names) hash.Add(name);
  return hash.Hex();
}

}  // namespace

bool IsOfTheSystem(const std::string& path) {
  static const auto& of_system =
      *new RE2("^(/usr)?/(s?bin|lib[0-9]*|libexec|share|etc)/", RE2::Latin1);
  return RE2::PartialMatch(path, of_system);
}

os::LogFile OpenIfRegular(const std::string& path) {
  return os::LogFile(os::StampOf(path).value_or(os::FileStamp()).is_regular
                         ? os::OpenToRead(path).value_or(os::Descriptor())
                         : os::Descriptor());
}

std::string FileStates::DigestOf(const std::string& path) {
  const os::FileStamp stamp = os::StampOf(path).value_or(os::FileStamp());
  if (const FileDigest known = DigestKnownOf(path);
      !known.digest.empty() && known.stamp == stamp.text)
    return known.digest;
  const os::LogFile file = OpenIfRegular(path);
  const uint64_t size = file.Size();
  if (file.descriptor() < 0 || size > kMostBytesToDigest) return stamp.text;
  Hash hash;
  // Ours is too slow for whole programs. Where the library's changes, all that
  // happens is that the tests run.
  for (uint64_t at = 0; at < size; at += kMiB)
    hash.Add(absl::StrCat(std::hash<std::string>()(file.Read(at, at + kMiB))));
  const std::lock_guard lock(mutex_);
  if (!stamp.is_fresh) digests_[path] = {stamp.text, hash.Hex()};
  return hash.Hex();
}

std::string FileStates::StateOf(Fact::Kind kind, const std::string& path) {
  namespace fs = std::filesystem;
  if (kind == Fact::Kind::kListed) return DigestOfNames(path);
  std::error_code error;
  fs::file_status status = fs::symlink_status(path, error);
  std::string state;
  if (fs::is_symlink(status)) {
    state = absl::StrCat(fs::read_symlink(path, error).string(), " -> ",
                         os::RealPath(path), " ");
    status = fs::status(path, error);
  }
  if (!fs::status_known(status)) return state + error.message();
  if (!fs::exists(status)) return state + kMissing;
  absl::StrAppend(&state, static_cast<int>(status.permissions()), " ");
  if (fs::is_regular_file(status)) {
    // To copy a file onto itself fails, under whichever names.
    absl::StrAppend(&state, fs::hard_link_count(path, error), " ");
    return state + DigestOf(path);
  }
  // What is opened from a folder is heard of by the folder's real path.
  if (fs::is_directory(status)) return state + os::RealPath(path);
  if (fs::is_socket(status)) return "socket";
  return IsPlainDevice(path) ? "device" : kChannel;
}

void FileStates::Learn(const FileDigests& digests) {
  const std::lock_guard lock(mutex_);
  digests_.insert(digests.begin(), digests.end());
}

FileDigest FileStates::DigestKnownOf(const std::string& path) {
  const std::lock_guard lock(mutex_);
  const auto known = digests_.find(path);
  return known == digests_.end() ? FileDigest() : known->second;
}

}  // namespace gtest_parallel::internal
