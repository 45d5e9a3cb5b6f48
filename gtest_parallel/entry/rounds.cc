#include "gtest_parallel/entry/rounds.h"

#include <csignal>
#include <filesystem>
#include <memory>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/coordinator/session.h"
#include "gtest_parallel/discovery/cmake_cache.h"
#include "gtest_parallel/drivers/child.h"
#include "gtest_parallel/entry/watched_files.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/clock.h"
#include "gtest_parallel/os/guardian.h"
#include "gtest_parallel/os/keyboard.h"
#include "gtest_parallel/os/log_file.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/os/program.h"
#include "gtest_parallel/os/signals.h"
#include "gtest_parallel/os/temp_folder.h"
#include "gtest_parallel/os/terminal.h"

namespace gtest_parallel::internal {
namespace {

// An editor or a build writes several files in a row.
constexpr Duration kQuietTime = std::chrono::milliseconds(250);

void Say(const std::string& line) {
  os::WriteStdout(absl::StrCat("[  WATCH   ] ", PrintableLine(line), "\n"));
}

absl::StatusOr<os::Command> BuildCommand(const std::string& typed,
                                         const Project& project,
                                         const CmakeCache& cache) {
  os::Command command = project.self;
  command.arguments = {"/bin/sh", "-c", typed};
  if (typed.empty()) {
    if (cache.folder().empty()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "--parallel_build: ", PrintableLine(project.place),
          " is not in a CMake build tree; say how to build it, as in "
          "--parallel_build='make -j8'"));
    }
    command.arguments = {cache.Value("CMAKE_COMMAND"), "--build",
                         cache.folder()};
    if (!project.configuration.empty())
      command.arguments.insert(command.arguments.end(),
                               {"--config", project.configuration});
    // Make's own default is one job.
    command.variables.emplace("CMAKE_BUILD_PARALLEL_LEVEL",
                              absl::StrCat(os::UsableCpus()));
  }
  command.program = command.arguments.front();
  return command;
}

enum class Key : uint8_t { kAgain, kAll, kFailed, kQuit };

std::optional<Key> KeyOf(char typed, bool is_idle) {
  constexpr char kCtrlD = 4;
  // During a run, people press Enter to make room on the screen.
  if (typed == 'r' || (typed == '\n' && is_idle)) return Key::kAgain;
  if (typed == 'a') return Key::kAll;
  if (typed == 'f') return Key::kFailed;
  if (typed == 'q' || typed == kCtrlD) return Key::kQuit;
  return std::nullopt;
}

class Rounds {
 public:
  Rounds(const Project& project, std::optional<os::Command> build,
         WatchedFiles files, os::SignalWatch& signals)
      : project_(project),
        build_(std::move(build)),
        files_(std::move(files)),
        signals_(signals) {}

  int RunOnce(bool is_debugged) {
    if (!Build()) return kExitBadInput;
    std::optional<os::UnheededInterrupts> unheeded;
    if (is_debugged) unheeded.emplace();
    const os::WaitStatus status = RunTests(kOnlyRound);
    if (status.signal != 0) os::DieBySignal(status.signal);
    return status.code;
  }

  // Returns the status of the last round, once the user has quit.
  int Watch(bool tests_have_terminal) {
    files_.LookAtSources();
    for (next_round_ = NewRound(kFirstRound);; Settle()) {
      if (key_) Obey(*std::exchange(key_, std::nullopt));
      files_.BeginRound();
      Listen(!build_);  // A build may ask for a password.
      const bool is_built = Build();
      files_.AddInputsOfBuild();
      // Sources that were saved meanwhile may not be in the build.
      changed_ = files_.LookAtSources();
      if (!changed_) {
        files_.AddPrograms(project_.programs());
        changed_ = files_.LookAtSources();
        files_.LookAtPrograms();
      }
      int status = kExitBadInput;
      if (!changed_ && is_built) {
        if (!build_ && files_.HalfWritten()) continue;
        Listen(!tests_have_terminal);
        last_round_ = std::exchange(next_round_, NewRound(kLaterRound));
        const int code = RunTests(last_round_).code;
        status = code < 0 ? kExitBroken : code;
        if (!changed_) changed_ = files_.LookAtAll();
      }
      Listen(true);
      if (!changed_ && !key_) AwaitNextRound();
      if (key_ == Key::kQuit) return status;
      if (changed_) Say(*changed_ + " has changed");
    }
  }

 private:
  static std::string NewRound(const char* kind) {
    return absl::StrCat(kind, " ", os::NewUuid());
  }

  void Obey(Key key) {
    if (key == Key::kAgain) {
      Say("running the last round again");
      if (!last_round_.empty()) next_round_ = last_round_;
    } else {
      Say(key == Key::kAll ? "running all tests" : "running what has failed");
      next_round_ = NewRound(key == Key::kAll ? kRoundOfAll : kRoundOfFailed);
    }
  }

  // To quit in the middle of a round is to interrupt it.
  void EndIfAsked() {
    if (!os::EndWasRequested() && (key_ != Key::kQuit || is_idle_)) return;
    Listen(false);
    os::DieBySignal(os::EndWasRequested() ? os::EndSignal() : SIGINT);
  }

  // A watch that is in the background gets its keys when it is brought back.
  void Listen(bool wants_keys) {
    wants_keys_ = wants_keys;
    if (keyboard_ && (!wants_keys || !keyboard_->IsOurs())) keyboard_.reset();
    if (wants_keys && !keyboard_) keyboard_ = os::Keyboard::Open();
  }

  // Returns early for a signal or a key, or if `descriptor` is readable.
  void Wait(Duration time, int descriptor = -1) {
    std::vector<int> descriptors = {
        descriptor, keyboard_ ? os::Keyboard::descriptor() : -1};
    if (signals_.Wait(descriptors, time).suspend_wanted) {
      keyboard_.reset();
      os::SuspendSelf();
    }
    Listen(wants_keys_);
    for (const char typed : keyboard_ ? keyboard_->Read() : "") {
      const std::optional<Key> key = KeyOf(typed, is_idle_);
      if (key && key_ != Key::kQuit) key_ = key;
    }
  }

  // It may return without one.
  void AwaitChange() {
    os::Nap(files_.LeastPause());
    Wait(files_.LongestPause(), files_.descriptor());
    changed_ = files_.LookAtAll();
  }

  void AwaitNextRound() {
    for (const std::string& output : files_.FinishRound())
      Say(output +
          " changes in every round, so it is treated as an output and starts "
          "none");
    Say(absl::StrCat("watching ", Plural(files_.size(), "file"), "; ",
                     keyboard_ ? "r: again, a: all, f: only failed; q or " : "",
                     "Ctrl-C ends it"));
    for (is_idle_ = true; !changed_ && !key_; EndIfAsked()) AwaitChange();
    is_idle_ = false;
  }

  void Settle() {
    for (std::optional<std::string> named;;) {
      Wait(std::max(kQuietTime, files_.LeastPause()));
      EndIfAsked();
      if (files_.LookAtAll()) continue;
      if (build_) return;  // It is for the build to finish what it has begun.
      const std::optional<std::string> unfinished = files_.HalfWritten();
      if (!unfinished) return;
      if (std::exchange(named, unfinished) != unfinished)
        Say(absl::StrCat("waiting until ", *unfinished, " is written"));
    }
  }

  // With `gives_way`, a change or a key stops it.
  os::WaitStatus Await(const os::Process& process, bool gives_way) {
    std::optional<os::WaitStatus> status;
    for (bool is_told = false; !(status = process.Ended());) {
      if (gives_way && !is_told) {
        AwaitChange();
      } else {
        Wait(kNever);
      }
      // A signal from the terminal has reached it too; a second does no harm.
      if ((os::EndWasRequested() || (gives_way && (changed_ || key_))) &&
          !std::exchange(is_told, true)) {
        os::SignalByName(process.family().process,
                         os::EndWasRequested() ? os::SignalName(os::EndSignal())
                                               : "SIGTERM");
      }
    }
    EndIfAsked();
    return *status;
  }

  bool Build() {
    if (!build_) return true;
    // A shell passes no signal on to its commands.
    absl::StatusOr<os::GuardedCommand> guarded = os::GuardedCommand::Open();
    const absl::StatusOr<const os::Process*> process =
        guarded.ok() ? guarded->Start(*build_) : guarded.status();
    if (!process.ok()) {
      Refuse(process.status());
      return false;
    }
    const os::WaitStatus status = Await(**process, /*gives_way=*/false);
    if (status.code != 0) {
      Refuse(absl::AbortedError(absl::StrCat("the build has failed (",
                                             ExitStatusOf(status).Describe(),
                                             "), so no test runs")));
    }
    return status.code == 0;
  }

  os::WaitStatus RunTests(const std::string& round) {
    os::Command command = project_.self;
    command.variables[kRoundVariable] = round;
    const bool is_watch = round != kOnlyRound;
    const os::LogFile list(
        os::NamelessMemory(os::TempRoot()).value_or(os::Descriptor()));
    if (is_watch)
      command.variables[kDataListVariable] =
          os::PathForOthers(list.descriptor());
    const absl::StatusOr<os::Process> process = os::Process::Spawn(command);
    if (!process.ok()) return {0, Refuse(process.status())};
    const os::WaitStatus status = Await(*process, /*gives_way=*/is_watch);
    files_.AddData(
        absl::StrSplit(list.Read(0, list.Size()), '\0', absl::SkipEmpty()));
    return status;
  }

  const Project& project_;
  const std::optional<os::Command> build_;
  WatchedFiles files_;
  os::SignalWatch& signals_;
  std::optional<std::string> changed_;
  // As kRoundVariable has them.
  std::string last_round_;
  std::string next_round_;
  std::unique_ptr<os::Keyboard> keyboard_;
  bool wants_keys_ = false;
  bool is_idle_ = false;
  std::optional<Key> key_;  // Typed, and not yet obeyed.
};

}  // namespace

os::Command OwnCommand(std::vector<std::string> arguments,
                       const std::string& folder) {
  os::Command command = os::CommandOf(std::move(arguments));
  command.program = os::OwnImage(command.program, folder).file();
  command.folder = folder;
  command.in_foreground = true;
  return command;
}

int RunRounds(const Settings& settings, const Project& project) {
  const CmakeCache cache(os::RealPath(project.place));
  std::optional<os::Command> build;
  std::string sources;
  if (settings.build) {
    absl::StatusOr<os::Command> command =
        BuildCommand(*settings.build, project, cache);
    if (!command.ok()) return Refuse(command.status());
    build = *std::move(command);
    sources = cache.folder().empty() ? project.self.folder
                                     : cache.Value("CMAKE_HOME_DIRECTORY");
  }
  const auto signals = os::SignalWatch::Start();
  if (!signals.ok()) return Refuse(signals.status());
  Rounds rounds(project, std::move(build), {sources, cache.folder()},
                **signals);
  return settings.watch ? rounds.Watch(settings.in_process.value_or(false))
                        : rounds.RunOnce(!settings.debugger.value.empty());
}

}  // namespace gtest_parallel::internal
