// Files and descriptors. Every error names the path and the cause.

#ifndef GTEST_PARALLEL_OS_FILE_H_
#define GTEST_PARALLEL_OS_FILE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gtest_parallel::internal::os {

// The status for the current errno: "<doing>: No such file or directory". It is
// ResourceExhausted for a lack of descriptors, processes or memory, and
// NotFound for a missing file.
absl::Status Failure(absl::string_view doing);

// Owns one descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept
      : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { Close(); }

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  void Close();
  // Gives the descriptor up without closing it.
  int Release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

absl::StatusOr<Descriptor> OpenToRead(const std::string& path);

// By which another process of this user can open it, on Linux.
std::string PathForOthers(int descriptor);

// Holds a place in the table of descriptors, for one that is opened later.
// Fails unless there is room for `spare` more besides.
absl::StatusOr<Descriptor> ReserveDescriptor(int spare);

// Writes all of `bytes`, waiting as long as it takes.
absl::Status WriteAll(int descriptor, absl::string_view bytes);

// The whole file. One that is larger than `limit` bytes is refused.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit);

// Whether `path` is a device, a pipe, or one of our own descriptors by name:
// something to write into, and never to replace.
bool IsStream(const std::string& path);

// Who may read what we create.
enum class Access : uint8_t { kByUmask, kOwnerOnly };

// Replaces `path` with what `write` produces, or leaves it as it was. Missing
// folders are created. A device or a pipe is written to directly.
absl::Status WriteAtomically(const std::string& path, Access access,
                             const std::function<void(std::ostream&)>& write);

// Checks that WriteAtomically could write `path`, and removes the file that is
// there, so that it cannot pass for the work of this run.
absl::Status ClearForWriting(const std::string& path);

// Adds to the end of a file, which is created if it is missing.
absl::Status Append(const std::string& path, absl::string_view bytes);

// Creates an empty file, or empties it.
absl::Status Touch(const std::string& path);
// For root alone: creates an empty file that others can write, but not read.
void LetAnyUserWrite(const std::string& path);
// A symbolic link at `path`.
absl::Status MakeLink(const std::string& path, const std::string& target);
void RemoveFile(const std::string& path);
bool Exists(const std::string& path);
bool IsFolder(const std::string& path);

// The paths of what a folder holds, as far as it can be read.
std::vector<std::string> EntriesOf(const std::string& folder);

// Visits what lies in and below `folder`. It follows no link to a folder, and
// enters none for which `visit` returns false.
void Walk(
    const std::string& folder,
    const std::function<bool(const std::string& path, bool is_folder)>& visit);

// The files in and below `folder` whose names end so. It follows no link to a
// folder, and enters none that is `skipped`.
std::vector<std::string> FilesUnder(const std::string& folder,
                                    absl::string_view ending,
                                    const std::set<std::string>& skipped);

// `path` from the root, with its links resolved.
std::string RealPath(const std::string& path);

// `path` from the root, without resolving links.
std::string AbsolutePath(const std::string& path);
// `path` from the root, as a shell's cd takes it: from PWD, and with ".." as a
// step back along the name. It is the real path where that leads elsewhere.
std::string LogicalPath(const std::string& path);
std::string BaseName(const std::string& path);

// Holds an advisory lock, among processes, on the folder that holds `path`,
// which is created for the owner alone if it is missing. Gives up after a
// second.
absl::StatusOr<Descriptor> LockFolderOf(const std::string& path);

// Whether `path` was written later than `other`.
bool IsNewer(const std::string& path, const std::string& other);

// Differs once the file has been rebuilt or replaced; absent if it is missing.
std::optional<std::string> FileIdentity(const std::string& path);

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_FILE_H_
