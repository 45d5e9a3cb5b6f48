#include "gtest_parallel/drivers/log_reader.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <set>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/clock.h"
#include "gtest_parallel/supervise/tool_reports.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

constexpr uint64_t kPieceBytes = kMiB;
constexpr size_t kMostReportBytes = 16 * kKiB;
constexpr uint64_t kDiscardBytes = 64 * kKiB;
// A quarter of what a pipe holds, so that a writer seldom has to wait.
constexpr int64_t kBytesToGather = 16 * kKiB;
constexpr Duration kLongestGathering = std::chrono::milliseconds(5);
// poll() would round less up to a millisecond, in which the pipe would fill.
constexpr Duration kShortestGathering = std::chrono::microseconds(500);

std::string SanitizerLines(const os::LogFile& file, uint64_t begin,
                           uint64_t end) {
  std::string lines;
  while (begin < end && lines.size() < kMostReportBytes) {
    const std::string piece =
        file.Read(begin, std::min(end, begin + kPieceBytes));
    if (piece.empty()) break;
    const size_t last_newline = piece.rfind('\n');
    const size_t size =
        last_newline == std::string::npos ? piece.size() : last_newline + 1;
    for (const std::string& report :
         SanitizerReports(absl::string_view(piece).substr(0, size)))
      absl::StrAppend(&lines, report, "\n");
    begin += size;
  }
  return lines;
}

}  // namespace

absl::StatusOr<LogReader> LogReader::Open(const std::string& folder,
                                          Options options) {
  absl::StatusOr<os::Pipe> pipe = os::Pipe::Open();
  if (!pipe.ok()) return pipe.status();
  LogReader log(os::LogFile::InMemory(folder), std::move(options));
  log.pipe_ = *std::move(pipe);
  return log;
}

bool LogReader::Drain() {
  if (shown_ != nullptr) shown_->Withhold();
  const std::string bytes = pipe_.Read();
  Append(bytes);
  if (bytes.empty()) return false;
  const Duration now = os::MonotonicNow();
  const Duration took =
      std::min(now - std::exchange(drained_at_, now), 4 * kLongestGathering);
  const auto size = static_cast<int64_t>(bytes.size());
  Duration time = std::min(took * kBytesToGather / size, kLongestGathering);
  // A writer that has just had to wait is faster than it seems.
  if (size > 2 * kBytesToGather) {
    crowded_at_ = now;
    time = {};
  } else if (now - crowded_at_ < 4 * kLongestGathering) {
    time = std::min(time, kShortestGathering);
  }
  gathers_until_ = time < kShortestGathering ? now : now + time;
  return true;
}

Duration LogReader::TimeToGather() const {
  const Duration left = gathers_until_ - os::MonotonicNow();
  return left < -kLongestGathering ? kNever : std::max(left, Duration());
}

bool LogReader::HasWriters() {
  // The end shows only in a read that brings no bytes.
  if (Drain()) Drain();
  return outlet() < 0 && inlet() >= 0;
}

void LogReader::Append(absl::string_view text) {
  // First, since the worker may be waiting for it, and a disk may be slow.
  if (shown_ != nullptr) shown_->Show(file_.Size() + text.size());
  if (!text.empty()) file_.Append(text);
}

Excerpt LogReader::Read(uint64_t begin, uint64_t end) const {
  if (end <= begin + 2 * kOutputEdgeBytes)
    return {file_.Read(begin, end), 0, ""};
  Excerpt excerpt;
  excerpt.head = file_.Read(begin, begin + kOutputEdgeBytes);
  // The lines that the edges cut through belong to the middle.
  excerpt.tail = SanitizerLines(file_, begin + kOutputEdgeBytes - kKiB,
                                end - kOutputEdgeBytes + kKiB);
  const uint64_t tail_begin = end - kOutputEdgeBytes + excerpt.tail.size();
  excerpt.cut = tail_begin - begin - kOutputEdgeBytes;
  excerpt.tail += file_.Read(tail_begin, end);
  return excerpt;
}

Excerpt LogReader::TakeUpTo(uint64_t size) {
  if (size <= taken_) return {};
  if (size > file_.Size()) Drain();
  size = std::min(size, file_.Size());
  EchoUpTo(size);
  Excerpt excerpt = Read(std::exchange(taken_, size), size);
  // So most of a lasting worker's output never reaches the disk.
  if (shown_ != nullptr && options_.copy_path.empty() &&
      taken_ - discarded_ > kDiscardBytes)
    file_.Discard(discarded_ = taken_);
  return excerpt;
}

std::string LogReader::Untaken(uint64_t size) const {
  return file_.Read(taken_, std::min(size, taken_ + kOutputEdgeBytes));
}

bool LogReader::Inspect() {
  const uint64_t size = file_.Size();
  EchoUpTo(size);
  return size > counted_from_ &&
         size - counted_from_ > options_.runaway_bytes &&
         !std::exchange(overflowed_, true);
}

void LogReader::EchoUpTo(uint64_t size) {
  while (options_.echo && echoed_ < size) {
    const std::string piece =
        file_.Read(echoed_, std::min(size, echoed_ + kPieceBytes));
    if (piece.empty()) return;
    echoed_ += piece.size();
    options_.echo(piece);
  }
}

void LogReader::Finish() {
  // A copy is a convenience. It decides nothing, so its loss breaks nothing.
  if (!options_.copy_path.empty())
    file_.AppendTo(options_.copy_path).IgnoreError();
}

std::string TextOf(const Excerpt& excerpt) {
  return absl::StrCat(excerpt.head, excerpt.cut > 0 ? CutMark(excerpt.cut) : "",
                      excerpt.tail);
}

std::vector<std::string> SanitizerLogStems(const os::Variables& variables,
                                           const std::string& folder) {
  std::set<std::string> stems;
  for (const auto& [name, value] : variables) {
    if (!absl::EndsWith(name, "SAN_OPTIONS")) continue;
    const RE2 option(R"re(\blog_path=(?:"([^"]*)"|'([^']*)'|([^\s,:]*)))re",
                     RE2::Latin1);
    re2::StringPiece rest(value);
    for (std::string doubly, singly, bare;
         RE2::FindAndConsume(&rest, option, &doubly, &singly, &bare);) {
      const std::string stem = absl::StrCat(doubly, singly, bare);
      if (stem != "stderr" && stem != "stdout")
        stems.insert(os::AbsolutePath(std::filesystem::path(folder) / stem));
    }
  }
  return {stems.begin(), stems.end()};
}

std::string SanitizerLogOf(const std::string& stem, pid_t process) {
  std::string text;
  // log_exe_name and log_suffix add words on either side of the id.
  const RE2 ending(absl::StrCat(R"((?:\..*)?\.)", process, R"((?:\D.*)?)"));
  for (const std::string& path :
       os::EntriesOf(std::filesystem::path(stem).parent_path())) {
    if (!absl::StartsWith(path, stem) ||
        !RE2::FullMatch(path.substr(stem.size()), ending))
      continue;
    absl::StatusOr<os::Descriptor> file = os::OpenToRead(path);
    if (!file.ok()) continue;
    absl::StrAppend(&text, "\n*** From ", path, ":\n",
                    os::LogFile(*std::move(file)).Read(0, kOutputEdgeBytes));
  }
  return text;
}

}  // namespace gtest_parallel::internal
