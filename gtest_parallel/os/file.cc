#include "gtest_parallel/os/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <streambuf>
#include <system_error>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/os/machine.h"

namespace gtest_parallel::internal::os {
namespace {

namespace fs = std::filesystem;

// A stream's buffer over a descriptor, which remembers why a write failed.
class FileBuffer : public std::streambuf {
 public:
  explicit FileBuffer(int descriptor)
      : descriptor_(descriptor), space_(size_t{1} << 16U) {
    Rewind();
  }

  const absl::Status& status() const { return status_; }

 protected:
  int sync() override {
    if (status_.ok())
      status_ = WriteAll(descriptor_,
                         {pbase(), static_cast<size_t>(pptr() - pbase())});
    Rewind();
    return status_.ok() ? 0 : -1;
  }

  int_type overflow(int_type next) override {
    if (sync() != 0) return traits_type::eof();
    return next == traits_type::eof() ? 0
                                      : sputc(traits_type::to_char_type(next));
  }

 private:
  void Rewind() { setp(space_.data(), space_.data() + space_.size()); }

  int descriptor_;
  std::vector<char> space_;
  absl::Status status_;
};

absl::Status Fill(const Descriptor& file, const std::string& path,
                  const std::function<void(std::ostream&)>& write) {
  FileBuffer buffer(file.get());
  std::ostream stream(&buffer);
  stream.imbue(std::locale::classic());
  write(stream);
  if (buffer.pubsync() == 0) return absl::OkStatus();
  return absl::UnknownError(
      absl::StrCat("cannot write ", path, ": ", buffer.status().message()));
}

// A link is kept, and the file that it names is replaced.
fs::path FollowLinks(fs::path path) {
  std::error_code ignored;
  for (int hops = 0; hops < 40 && fs::is_symlink(path, ignored); ++hops) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
}

void MakeFolders(const fs::path& folder, Access access) {
  if (folder.empty() || Exists(folder)) return;
  MakeFolders(folder.parent_path(), access);
  // If this fails, so does the call that needs the folder, which says why.
  mkdir(folder.c_str(), access == Access::kOwnerOnly ? 0700 : 0777);
}

// A new file beside `target`, which is removed unless it is put in its place.
class Draft {
 public:
  Draft(const std::string& path, Access access)
      : shown_(path),
        target_(FollowLinks(path)),
        path_(target_.parent_path() /
              absl::StrCat(".gtest_parallel.", NewUuid(), ".tmp")) {
    MakeFolders(target_.parent_path(), access);
    file_ =
        Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                        access == Access::kOwnerOnly ? 0600 : 0666));
    status_ = Check(file_.is_open());
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  absl::Status Publish(const std::function<void(std::ostream&)>& write) {
    if (status_.ok()) status_ = Fill(file_, shown_, write);
    return status_.ok() ? Check(rename(path_.c_str(), target_.c_str()) == 0)
                        : status_;
  }

  absl::Status RemoveTarget() const {
    return status_.ok() ? Check(unlink(target_.c_str()) == 0 || errno == ENOENT)
                        : status_;
  }

 private:
  absl::Status Check(bool done) const {
    return done ? absl::OkStatus() : Failure("cannot write " + shown_);
  }

  std::string shown_;
  fs::path target_;
  fs::path path_;
  Descriptor file_;
  absl::Status status_;
};

}  // namespace

absl::Status Failure(absl::string_view doing) {
  const int cause = errno;
  const std::string message =
      absl::StrCat(doing, ": ", std::generic_category().message(cause));
  if (cause == EMFILE || cause == ENFILE || cause == EAGAIN || cause == ENOMEM)
    return absl::ResourceExhaustedError(message);
  return cause == ENOENT ? absl::NotFoundError(message)
                         : absl::UnknownError(message);
}

void Descriptor::Close() {
  if (is_open()) close(std::exchange(number_, -1));
}

absl::StatusOr<Descriptor> OpenToRead(const std::string& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) return Failure("cannot read " + path);
  return file;
}

std::string PathForOthers(int descriptor) {
  return absl::StrCat("/proc/", getpid(), "/fd/", descriptor);
}

absl::StatusOr<Descriptor> ReserveDescriptor(int spare) {
  std::vector<Descriptor> held;
  while (static_cast<int>(held.size()) <= spare) {
    held.emplace_back(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
    if (!held.back().is_open()) return Failure("cannot reserve a descriptor");
  }
  return std::move(held.front());
}

absl::Status WriteAll(int descriptor, absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<size_t>(written));
    } else if (errno != EINTR) {
      return absl::UnknownError(std::generic_category().message(errno));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit) {
  const absl::StatusOr<Descriptor> file = OpenToRead(path);
  if (!file.ok()) return file.status();
  struct stat facts = {};
  fstat(file->get(), &facts);
  // A pipe or a device has no size, and is measured as it is read.
  bool too_large = static_cast<uint64_t>(facts.st_size) > limit;
  std::string text;
  if (!too_large) text.reserve(static_cast<size_t>(facts.st_size));
  std::array<char, 16384> piece = {};
  while (!too_large) {
    const ssize_t count = read(file->get(), piece.data(), piece.size());
    if (count == 0) return text;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return Failure("cannot read " + path);
    too_large = text.size() + static_cast<size_t>(count) > limit;
    if (!too_large) text.append(piece.data(), static_cast<size_t>(count));
  }
  return absl::OutOfRangeError(absl::StrCat("cannot read ", path,
                                            ": it is larger than the limit of ",
                                            limit >> 20U, " MiB"));
}

bool IsStream(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || path == "/dev/stdout" ||
         path == "/dev/stderr" || fs::path(path).parent_path() == "/dev/fd";
}

absl::Status WriteAtomically(const std::string& path, Access access,
                             const std::function<void(std::ostream&)>& write) {
  if (!IsStream(path)) return Draft(path, access).Publish(write);
  const Descriptor stream(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  return stream.is_open() ? Fill(stream, path, write)
                          : Failure("cannot write " + path);
}

absl::Status ClearForWriting(const std::string& path) {
  if (!IsStream(path)) return Draft(path, Access::kByUmask).RemoveTarget();
  return access(path.c_str(), W_OK) == 0 ? absl::OkStatus()
                                         : Failure("cannot write " + path);
}

absl::Status Append(const std::string& path, absl::string_view bytes) {
  const Descriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!file.is_open()) return Failure("cannot write " + path);
  return Fill(file, path, [&](std::ostream& out) { out << bytes; });
}

absl::Status Touch(const std::string& path) {
  const Descriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  return file.is_open() ? absl::OkStatus() : Failure("cannot write " + path);
}

void LetAnyUserWrite(const std::string& path) {
  if (geteuid() == 0 && Touch(path).ok()) chmod(path.c_str(), 0622);
}

absl::Status MakeLink(const std::string& path, const std::string& target) {
  return symlink(target.c_str(), path.c_str()) == 0
             ? absl::OkStatus()
             : Failure("cannot make the link " + path);
}

void RemoveFile(const std::string& path) { unlink(path.c_str()); }

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool IsFolder(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_directory(path, error);
}

std::vector<std::string> EntriesOf(const std::string& folder) {
  std::vector<std::string> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    entries.push_back(entry->path());
  return entries;
}

void Walk(
    const std::string& folder,
    const std::function<bool(const std::string& path, bool is_folder)>& visit) {
  std::error_code error;
  for (fs::recursive_directory_iterator
           next(folder, fs::directory_options::skip_permission_denied, error),
       end;
       next != end; next.increment(error)) {
    if (!visit(next->path(), next->is_directory(error)))
      next.disable_recursion_pending();
  }
}

std::vector<std::string> FilesUnder(const std::string& folder,
                                    absl::string_view ending,
                                    const std::set<std::string>& skipped) {
  std::vector<std::string> files;
  Walk(folder, [&](const std::string& path, bool /*is_folder*/) {
    if (absl::EndsWith(path, ending)) files.push_back(path);
    return skipped.count(BaseName(path)) == 0;
  });
  return files;
}

std::string RealPath(const std::string& path) {
  std::error_code error;
  return std::filesystem::weakly_canonical(AbsolutePath(path), error);
}

std::string AbsolutePath(const std::string& path) {
  std::error_code error;
  fs::path absolute;
  for (const fs::path& step : fs::absolute(path, error)) {
    if (step != ".") absolute /= step;
  }
  return error ? path : absolute.string();
}

std::string LogicalPath(const std::string& path) {
  const fs::path logical =
      (fs::path(GetVariable("PWD").value_or("")) / path / "")
          .lexically_normal()
          .parent_path();
  std::error_code error;
  return logical.is_absolute() && fs::equivalent(logical, path, error)
             ? logical.string()
             : RealPath(path);
}

std::string BaseName(const std::string& path) {
  return fs::path(path).filename();
}

absl::StatusOr<Descriptor> LockFolderOf(const std::string& path) {
  const fs::path folder = fs::path(AbsolutePath(path)).parent_path();
  MakeFolders(folder, Access::kOwnerOnly);
  absl::StatusOr<Descriptor> lock = OpenToRead(folder);
  for (int tries = 0; lock.ok() && flock(lock->get(), LOCK_EX | LOCK_NB) != 0;
       ++tries) {
    if (errno != EWOULDBLOCK || tries == 1000)
      return Failure("cannot lock " + folder.string());
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return lock;
}

bool IsNewer(const std::string& path, const std::string& other) {
  std::error_code ignored;
  return fs::last_write_time(path, ignored) >
         fs::last_write_time(other, ignored);
}

std::optional<std::string> FileIdentity(const std::string& path) {
  struct stat facts = {};
  if (stat(path.c_str(), &facts) != 0) return std::nullopt;
  std::error_code ignored;
  const auto changed = static_cast<int64_t>(
      fs::last_write_time(path, ignored).time_since_epoch().count());
  return absl::StrCat(facts.st_dev, ":", facts.st_ino, ":", facts.st_size, ":",
                      changed);
}

}  // namespace gtest_parallel::internal::os
