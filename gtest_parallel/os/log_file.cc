#include "gtest_parallel/os/log_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "gtest_parallel/os/platform.h"

namespace gtest_parallel::internal::os {

absl::StatusOr<LogFile> LogFile::Create(const std::string& folder) {
  std::string path = folder + "/logXXXXXX";
  Descriptor file(mkstemp(path.data()));
  if (!file.is_open()) return Failure("cannot make a file in " + folder);
  unlink(path.c_str());
  fcntl(file.get(), F_SETFD, FD_CLOEXEC);
  fcntl(file.get(), F_SETFL, O_APPEND);
  return LogFile(std::move(file));
}

LogFile LogFile::InMemory(std::string folder) {
  LogFile log{Descriptor()};
  log.folder_ = std::move(folder);
  return log;
}

uint64_t LogFile::Size() const {
  if (!folder_.empty()) return held_from_ + held_.size();
  return static_cast<uint64_t>(
      std::max<off_t>(lseek(file_.get(), 0, SEEK_END), 0));
}

void LogFile::Append(absl::string_view bytes) {
  constexpr size_t kUsuallyHeld = size_t{1} << 18U;
  constexpr size_t kMostHeld = size_t{1} << 25U;
  held_.append(bytes.data(), bytes.size());
  if (held_.size() < kUsuallyHeld) return;
  if (!file_.is_open()) {
    if (absl::StatusOr<LogFile> made = Create(folder_); made.ok()) {
      file_ = std::move(made->file_);
      fcntl(file_.get(), F_SETFL, 0);  // Under O_APPEND, pwrite leaves no gap.
    }
  }
  const auto written = static_cast<size_t>(
      std::max<ssize_t>(pwrite(file_.get(), held_.data(), held_.size(),
                               static_cast<off_t>(held_from_)),
                        0));
  const size_t gone =
      held_.size() - written > kMostHeld ? held_.size() / 2 : written;
  held_.erase(0, gone);
  held_from_ += gone;
}

std::string LogFile::Read(uint64_t begin, uint64_t end) const {
  const uint64_t file_end = folder_.empty() ? end : std::min(end, held_from_);
  std::string bytes(file_end > begin ? file_end - begin : 0, '\0');
  size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t count =
        pread(file_.get(), &bytes[filled], bytes.size() - filled,
              static_cast<off_t>(begin + filled));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    filled += static_cast<size_t>(count);
  }
  if (folder_.empty()) {
    bytes.resize(filled);
  } else if (const uint64_t from = std::max(begin, held_from_);
             from < std::min(end, Size())) {
    bytes.append(held_, from - held_from_, end - from);
  }
  return bytes;
}

void LogFile::Discard(uint64_t end) {
  if (end > held_from_) held_.erase(0, end - std::exchange(held_from_, end));
#if GTEST_PARALLEL_LINUX
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
            static_cast<off_t>(end));
#endif
}

absl::Status LogFile::AppendTo(const std::string& path) const {
  constexpr uint64_t kPiece = uint64_t{1} << 20U;
  const uint64_t size = Size();
  if (size == 0) return absl::OkStatus();
  const Descriptor target(
      open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!target.is_open()) return Failure("cannot write " + path);
  for (uint64_t at = 0; at < size; at += kPiece) {
    if (!WriteAll(target.get(), Read(at, std::min(size, at + kPiece))).ok())
      return Failure("cannot write " + path);
  }
  return absl::OkStatus();
}

absl::StatusOr<Descriptor> NamelessMemory(
    [[maybe_unused]] const std::string& folder,
    [[maybe_unused]] const char* name) {
#if GTEST_PARALLEL_LINUX
  Descriptor memory(memfd_create(name, MFD_CLOEXEC));
#else
  const absl::StatusOr<LogFile> file = LogFile::Create(folder);
  if (!file.ok()) return file.status();
  Descriptor memory(fcntl(file->descriptor(), F_DUPFD_CLOEXEC, 0));
  fcntl(memory.get(), F_SETFL, 0);
#endif
  if (!memory.is_open()) return Failure("cannot make shared memory");
  return memory;
}

}  // namespace gtest_parallel::internal::os
