#include "gtest_parallel/entry/watched_files.h"

#include <algorithm>
#include <filesystem>
#include <functional>

#include "absl/strings/match.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/clock.h"
#include "gtest_parallel/os/program.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

// The rounds in a row that a source may cut short. One that has been saved
// between rounds is most likely being edited, and may cut short more.
constexpr int kLongestStreak = 2;
constexpr int kStreakAfterSaving = -8;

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

bool IsRegular(const std::string& path) {
  return os::StampOf(path).value_or(os::FileStamp()).is_regular;
}

size_t DigestOfSource(const std::string& path) {
  // A pipe would never end.
  return std::hash<std::string>()(
      os::IsStream(path)
          ? ""
          : os::ReadFile(path, kMaxTextFileBytes).value_or(StampText(path)));
}

// The paths from the root in a file of CMake's, Make's or Ninja's: in quotes,
// with escapes, or in a record of .ninja_deps.
std::set<std::string> PathsInBuildFile(const std::string& file) {
  static const auto& path =
      *new RE2(R"re("(/[^"\n]+)"|\s(/(?:[^\s"$\\]|[$\\].)+)|)re"
               R"(\x00(/[^\x00-\x1f\xff]+\x00?))",
               RE2::Latin1);
  static const auto& escape = *new RE2(R"([$\\](.))", RE2::Latin1);
  const std::string text = os::ReadFile(file, kMaxReportBytes).value_or("");
  re2::StringPiece rest(text);
  std::set<std::string> paths;
  for (std::string quoted, escaped, recorded;
       RE2::FindAndConsume(&rest, path, &quoted, &escaped, &recorded);) {
    RE2::GlobalReplace(&escaped, escape, R"(\1)");
    // Zeros pad it to whole words. Without any, it runs into its checksum.
    const size_t padding = recorded.find('\0');
    recorded.resize(padding != std::string::npos ? padding
                                                 : recorded.size() / 4 * 4);
    paths.insert(quoted.append(escaped).append(recorded));
  }
  return paths;
}

}  // namespace

void WatchedFiles::AddInputsOfBuild() {
  if (sources_.empty() || build_tree_.empty()) return;
  static const auto& build_file = *new RE2(
      R"(.*(\.ninja|/\.ninja_deps|/Makefile\.cmake|/build\.make|\.o\.d))",
      RE2::Latin1);
  static const auto& of_system = *new RE2(
      R"(^/(usr/(include|lib|local)|Applications|Library|nix)|/share/cmake)",
      RE2::Latin1);
  std::set<std::string> named;
  os::Walk(build_tree_, [&](const std::string& file, bool /*is_folder*/) {
    if (RE2::FullMatch(file, build_file)) {
      const std::string stamp = StampText(file);
      if (std::exchange(build_file_stamps_[file], stamp) != stamp)
        named.merge(PathsInBuildFile(file));
    }
    return true;
  });
  for (const std::string& name : named) {
    if (IsSource(os::BaseName(name)) && !RE2::PartialMatch(name, of_system))
      AddOutside(name);
  }
}

void WatchedFiles::AddData(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (IsRegular(path) && program_stamps_.count(path) == 0 &&
        !os::HeaderOf(path))
      AddOutside(path);
  }
}

void WatchedFiles::AddOutside(const std::string& name) {
  const std::string path = os::RealPath(name);
  if ((!build_tree_.empty() && absl::StartsWith(path, build_tree_ + "/")) ||
      seen_.count(path) > 0 || !IsRegular(path))
    return;
  outside_.insert(path);
  seen_[path] = {StampText(path), DigestOfSource(path)};
}

void WatchedFiles::AddPrograms(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (program_stamps_.try_emplace(path).second) unsettled_.insert(path);
  }
}

std::set<std::string> WatchedFiles::FindSources() {
  std::set<std::string> found;
  for (const std::string& path : outside_) {
    Watch(std::filesystem::path(path).parent_path());
    found.insert(path);
  }
  if (sources_.empty()) return found;
  std::set<std::string> entered;
  for (std::vector<std::string> roots = {os::RealPath(sources_)};
       !roots.empty();) {
    const std::string root = std::move(roots.back());
    roots.pop_back();
    if (!entered.insert(root).second) continue;
    Watch(root);
    os::Walk(root, [&](const std::string& path, bool is_folder) {
      const std::string name = os::BaseName(path);
      if (absl::StartsWith(name, ".")) return false;
      if (!is_folder) {
        if (IsSource(name)) found.insert(path);
        return false;
      }
      if (name == "CMakeFiles" || absl::StartsWith(name, "bazel-") ||
          os::Exists(path + "/CMakeCache.txt"))
        return false;
      // A link is followed as a root of its own, so that a circle ends.
      if (std::string real = os::RealPath(path); real != path) {
        roots.push_back(std::move(real));
        return false;
      }
      Watch(path);
      return entered.insert(path).second;
    });
  }
  return found;
}

bool WatchedFiles::IsEdit(const std::string& name) {
  int& streak = streaks_[name];
  if (!is_in_round_) {
    streak = kStreakAfterSaving;
  } else if (changed_in_round_.insert(name).second) {
    ++streak;
  }
  return streak <= kLongestStreak;
}

void WatchedFiles::BeginRound() {
  is_in_round_ = true;
  changed_in_round_.clear();
}

std::set<std::string> WatchedFiles::FinishRound() {
  is_in_round_ = false;
  for (auto& [name, streak] : streaks_) {
    if (changed_in_round_.count(name) == 0) streak = std::min(streak, 0);
  }
  return changed_in_round_;
}

std::optional<std::string> WatchedFiles::LookAtSources() {
  std::optional<std::string> changed;
  // Files that come and go count as their folder, as their names may be new
  // each time.
  const auto came_or_went = [&](const std::filesystem::path& path) {
    if (IsEdit(path.parent_path()) && !changed) changed = path;
  };
  std::map<std::string, Source> before = std::exchange(seen_, {});
  for (const std::string& path : FindSources()) {
    const auto old = before.extract(path);
    Source& now = seen_[path] = {StampText(path)};
    now.digest = old && old.mapped().stamp == now.stamp ? old.mapped().digest
                                                        : DigestOfSource(path);
    if (!old) {
      came_or_went(path);
    } else if (old.mapped().digest != now.digest && IsEdit(path) && !changed) {
      changed = path;
    }
  }
  for (const auto& [path, source] : before) came_or_went(path);
  return changed;
}

std::optional<std::string> WatchedFiles::LookAtAll() {
  const Duration start = os::MonotonicNow();
  watch_.Clear();
  is_told_ = true;
  const std::optional<std::string> source = LookAtSources();
  const std::optional<std::string> program = LookAtPrograms();
  look_took_ = os::MonotonicNow() - start;
  return source ? source : program;
}

std::optional<std::string> WatchedFiles::LookAtPrograms() {
  std::optional<std::string> changed;
  std::set<std::string> folders;
  for (auto& [path, stamp] : program_stamps_) {
    const std::string folder = std::filesystem::path(path).parent_path();
    if (folders.insert(folder).second) Watch(folder);
    const std::string before = std::exchange(stamp, StampText(path));
    if (before == stamp) continue;
    unsettled_.insert(path);
    if (!changed) changed = path;
  }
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
