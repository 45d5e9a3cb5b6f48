#include "gtest_parallel/entry/watched_files.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "gtest_parallel/os/clock.h"
#include "gtest_parallel/os/program.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

// By name, so that a test which writes beside its source starts no run.
bool IsSource(const std::string& name) {
  static const auto& sources = *new RE2(
      R"((?i).*\.(c|cc|cpp|cppm|cxx|c\+\+|cu|cuh|h|hh|hpp|hxx|h\+\+|inc|inl|ipp|)"
      R"(ixx|tcc|tpp|def|m|mm|s|asm|f|f90|rs|proto|fbs|l|y|in|py|sh|cmake|mk|)"
      R"(bzl|bazel|gn|gni|build|flags|rules)|CMakeLists\.txt|(GNU)?Makefile|)"
      R"(BUILD|WORKSPACE)",
      RE2::Latin1);
  return RE2::FullMatch(name, sources);
}

std::string StampText(const std::string& path) {
  return os::StampOf(path).value_or(os::FileStamp()).text;
}

}  // namespace

void WatchedFiles::AddPrograms(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (program_stamps_.try_emplace(path).second) unsettled_.insert(path);
  }
}

std::optional<std::string> WatchedFiles::LookAtSources() {
  if (sources_.empty()) return std::nullopt;
  Stamps stamps;
  Watch(sources_);
  os::Walk(sources_, [&](const std::string& path, bool is_folder) {
    const std::string name = os::BaseName(path);
    if (absl::StartsWith(name, ".") || name == "CMakeFiles" ||
        (is_folder && os::Exists(path + "/CMakeCache.txt")))
      return false;
    if (is_folder) {
      Watch(path);
    } else if (IsSource(name)) {
      stamps[path] = StampText(path);
    }
    return true;
  });
  Stamps differing;
  std::set_symmetric_difference(stamps.begin(), stamps.end(),
                                source_stamps_.begin(), source_stamps_.end(),
                                std::inserter(differing, differing.end()));
  source_stamps_ = std::move(stamps);
  if (differing.empty()) return std::nullopt;
  return differing.begin()->first;
}

std::optional<std::string> WatchedFiles::LookAtAll() {
  const Duration start = os::MonotonicNow();
  watch_.Clear();
  is_told_ = true;
  std::optional<std::string> changed = LookAtSources();
  std::set<std::string> folders;
  for (auto& [path, stamp] : program_stamps_) {
    const std::string folder = std::filesystem::path(path).parent_path();
    if (folders.insert(folder).second) Watch(folder);
    const std::string before = std::exchange(stamp, StampText(path));
    if (before == stamp) continue;
    unsettled_.insert(path);
    if (!changed) changed = path;
  }
  look_took_ = os::MonotonicNow() - start;
  return changed;
}

std::optional<std::string> WatchedFiles::HalfWritten() {
  for (auto next = unsettled_.begin(); next != unsettled_.end();
       next = unsettled_.erase(next)) {
    const std::optional<os::ProgramHeader> header = os::HeaderOf(*next);
    if (os::IsOpenForWriting(*next) || (header && !header->is_whole))
      return *next;
  }
  return std::nullopt;
}

Duration WatchedFiles::LeastPause() const {
  return std::max<Duration>(std::chrono::milliseconds(50), 5 * look_took_);
}

Duration WatchedFiles::LongestPause() const {
  // A shared or mounted folder may change untold.
  return is_told_
             ? std::max<Duration>(std::chrono::seconds(2), 500 * look_took_)
             : std::max<Duration>(std::chrono::milliseconds(250),
                                  100 * look_took_);
}

}  // namespace gtest_parallel::internal
