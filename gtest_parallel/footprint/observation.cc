#include "gtest_parallel/footprint/observation.h"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/os/call_filter.h"
#include "gtest_parallel/os/changes.h"
#include "gtest_parallel/os/log_file.h"
#include "gtest_parallel/os/program.h"

namespace gtest_parallel::internal {
namespace {

constexpr size_t kMostPaths = 100000;

bool IsRegularFile(const std::string& path) {
  return os::StampOf(path).value_or(os::FileStamp()).is_regular;
}

// What the system opens by itself to run the file: a script's interpreter, or a
// program's loader. Empty if there is none.
std::string InterpreterOf(const std::string& program) {
  constexpr uint64_t kLongestFirstLine = 256;
  const os::LogFile file = OpenIfRegular(program);
  const std::string start = file.Read(0, kLongestFirstLine);
  if (!absl::StartsWith(start, "#!"))
    return os::HeaderOf(file).value_or(os::ProgramHeader()).loader;
  const std::vector<std::string> words = absl::StrSplit(
      start.substr(2), absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
  return words.empty() ? "" : words.front();
}

// One name for "a/./b", "a//b" and "a/b/". Past a link, ".." is no step back.
std::string WithoutEmptySteps(const std::string& path) {
  std::string name;
  for (const absl::string_view step :
       absl::StrSplit(path, '/', absl::SkipEmpty())) {
    if (step != ".") absl::StrAppend(&name, "/", step);
  }
  return name.empty() ? "/" : name;
}

}  // namespace

void Observation::Ignore(const std::string& folder) {
  const std::lock_guard lock(mutex_);
  if (ignored_.insert(WithoutEmptySteps(folder)).second)
    ignored_.insert(os::RealPath(folder));
}

bool Observation::IsIgnored(const std::string& path) const {
  return std::any_of(ignored_.begin(), ignored_.end(),
                     [&](const std::string& folder) {
                       absl::string_view rest = path;
                       return absl::ConsumePrefix(&rest, folder) &&
                              (rest.empty() || rest.front() == '/');
                     });
}

void Observation::Escape(const std::string& why) {
  if (escape_.empty()) escape_ = why;
}

std::string Observation::Look(const std::string& name) {
  std::string state = states_.StateOf(Fact::Kind::kRead, name);
  if (state == FileStates::kChannel) Escape("uses the pipe or device " + name);
  return state;
}

void Observation::NoteRead(const std::string& name) {
  if (IsIgnored(name)) return;
  Path& path = paths_[name];
  if (path.is_written) return;
  std::string state = Look(name);
  if (!path.before) {
    path.before = std::move(state);
    if (options_.code != nullptr)
      path.stamp = os::StampOf(name).value_or(os::FileStamp()).text;
  } else if (*path.before != state) {
    // Unless it has itself made or removed a folder above.
    const bool is_own =
        std::any_of(paths_.begin(), paths_.end(), [&](const auto& other) {
          return other.second.is_written &&
                 absl::StartsWith(name, other.first + "/");
        });
    if (!is_own) Escape("read " + name + " while that changed");
  }
}

void Observation::NoteOpened(const std::string& name) {
  NoteRead(name);
  if (IsIgnored(name)) return;
  ++paths_[name].openings;
}

void Observation::NoteWritten(const std::string& name, os::Call::Kind kind) {
  if (IsIgnored(name)) return;
  if (kind == os::Call::Kind::kChanges) NoteRead(name);
  Path& path = paths_[name];
  if (std::exchange(path.is_written, true)) return;
  // Of a file that it replaces, only the kind matters, so that is not read.
  if (!path.before && !IsRegularFile(name)) Look(name);
  // A file that it makes and removes again needs its folder all the same.
  NoteRead(std::filesystem::path(name).parent_path());
}

void Observation::NoteListed(const std::string& name) {
  if (IsIgnored(name)) return;
  NoteRead(name);
  Path& path = paths_[name];
  // All that a folder of its own making holds is its own.
  if (!path.names && path.before != FileStates::kMissing)
    path.names = states_.StateOf(Fact::Kind::kListed, name);
}

void Observation::NoteRun(const std::string& program) {
  if (os::LosesPrivileges(program)) {
    needs_privileges_ = true;
    escape_ = "runs the set-uid program " + program;
  }
  std::string file = program;
  for (int depth = 0; depth < 6 && !file.empty(); ++depth) {
    if (file.front() != '/')
      return Escape("runs the relative interpreter " + file);
    NoteOpened(WithoutEmptySteps(file));
    file = InterpreterOf(file);
  }
}

void Observation::NoteMoved(const std::string& from, const std::string& to) {
  NoteWritten(from, os::Call::Kind::kChanges);
  NoteWritten(to, os::Call::Kind::kChanges);
  os::Walk(from, [&](const std::string& path, bool /*is_folder*/) {
    NoteWritten(path, os::Call::Kind::kChanges);
    NoteWritten(to + path.substr(from.size()), os::Call::Kind::kChanges);
    return true;
  });
}

void Observation::Hear(const os::Call& call) {
  using Kind = os::Call::Kind;
  const std::lock_guard lock(mutex_);
  if (paths_.size() >= kMostPaths)
    return Escape(absl::StrCat("uses more than ", kMostPaths, " files"));
  const std::string name = WithoutEmptySteps(call.text);
  switch (call.kind) {
    case Kind::kIsStarted:
      ++started_;
      return;
    case Kind::kIsObserved:
      ++observed_;
      return;
    case Kind::kWasInterrupted:
      was_interrupted_ = true;
      return Escape("got a signal while one of its calls was being observed");
    case Kind::kLooksAt:
      return NoteRead(name);
    case Kind::kReads:
      return NoteOpened(name);
    case Kind::kLists:
      return NoteListed(name);
    case Kind::kRuns:
      return NoteRun(name);
    case Kind::kChanges:
    case Kind::kReplaces:
      return NoteWritten(name, call.kind);
    case Kind::kMoves:
      return NoteMoved(name, WithoutEmptySteps(call.destination));
    case Kind::kListens:
      addresses_.insert(name);
      return;
    case Kind::kConnects:
      if (addresses_.count(name) == 0)
        Escape("talks to a process that it has not started, at " + call.text);
      return;
    case Kind::kMarksFunctions:
      return marks_.push_back(call.marks);
    case Kind::kEscapes:
      return Escape(call.text);
  }
}

void Observation::Settle() {
  const std::lock_guard lock(mutex_);
  if (!marks_.empty())
    options_.code->Add(std::exchange(marks_, {}), options_.runs_named_tests,
                       code_);
  for (auto& [name, path] : paths_) {
    if (!path.is_written) continue;
    std::string state = states_.StateOf(Fact::Kind::kWritten, name);
    // Another entry may need what was there in between.
    if (options_.has_turns && path.after && *path.after != state)
      Escape("shares processes with an entry that also writes " + name);
    path.after = std::move(state);
  }
}

bool Observation::LackedPrivileges() {
  const std::lock_guard lock(mutex_);
  return needs_privileges_;
}

bool Observation::WasInterrupted() {
  const std::lock_guard lock(mutex_);
  return was_interrupted_;
}

void Observation::AddPaths(std::set<std::string>& opened,
                           std::set<std::string>& written) {
  const std::lock_guard lock(mutex_);
  for (const auto& [name, path] : paths_) {
    if (path.openings > 0) opened.insert(name);
    if (path.is_written) written.insert(name);
  }
}

void Observation::Describe(FactStore& store, Footprint& footprint) {
  const std::lock_guard lock(mutex_);
  footprint.escape =
      started_ == 0 ? "ran in a process that could not be observed"
      : observed_ < started_
          ? "cannot be observed: the system forbids a seccomp filter"
          : escape_;
  footprint.needs_privileges = needs_privileges_;
  // A file that was opened more often than loaded has been read as data.
  std::map<std::string, size_t> openings;
  for (const auto& [name, path] : paths_) openings[path.stamp] += path.openings;
  const auto kind_of = [&](const Path& path) {
    const auto loads = code_.loads.find(path.stamp);
    return loads != code_.loads.end() && marks_.empty() && !path.is_written &&
                   openings[path.stamp] <= loads->second
               ? Fact::Kind::kLoaded
               : Fact::Kind::kRead;
  };
  Facts facts;
  for (const auto& [name, path] : paths_) {
    if (path.is_written && !path.after && footprint.escape.empty())
      footprint.escape = "wrote " + name + " after its end";
    if (path.before)
      facts.push_back(store.Keep(Fact{kind_of(path), name, *path.before}));
    if (path.names)
      facts.push_back(store.Keep(Fact{Fact::Kind::kListed, name, *path.names}));
    if (path.after && path.after != path.before)
      facts.push_back(
          store.Keep(Fact{Fact::Kind::kWritten, name, *path.after}));
  }
  if (footprint.escape.empty()) footprint.code = code_.uses;
  footprint.files =
      store.Keep(footprint.escape.empty() ? std::move(facts) : Facts());
}

}  // namespace gtest_parallel::internal
