#include "gtest_parallel/entry/rounds.h"

#include <filesystem>
#include <set>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/coordinator/session.h"
#include "gtest_parallel/discovery/cmake_cache.h"
#include "gtest_parallel/discovery/inputs.h"
#include "gtest_parallel/drivers/child.h"
#include "gtest_parallel/entry/watched_files.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/clock.h"
#include "gtest_parallel/os/guardian.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/os/program.h"
#include "gtest_parallel/os/signals.h"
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
          " lies in no CMake build tree; say how to build it, as in "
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

class Rounds {
 public:
  Rounds(const Project& project, std::optional<os::Command> build,
         WatchedFiles files, os::SignalWatch& signals)
      : project_(project),
        build_(std::move(build)),
        files_(std::move(files)),
        signals_(signals) {}

  int RunOnce() {
    if (!Build()) return kExitBadInput;
    const os::WaitStatus status = RunTests(kOnlyRound);
    if (status.signal != 0) os::DieBySignal(status.signal);
    return status.code;
  }

  [[noreturn]] void Watch() {
    files_.LookAtSources();
    for (const char* round = kFirstRound;; Settle()) {
      files_.BeginRound();
      const bool is_built = Build();
      files_.AddInputsOfBuild();
      // Sources that were saved meanwhile may not be in the build.
      changed_ = files_.LookAtSources();
      if (!changed_) {
        files_.AddPrograms(project_.programs());
        changed_ = files_.LookAtSources();
        files_.LookAtPrograms();
      }
      if (!changed_ && is_built) {
        if (!build_ && files_.HalfWritten()) continue;
        RunTests(std::exchange(round, kLaterRound));
        if (!changed_) changed_ = files_.LookAtAll();
      }
      if (!changed_) {
        for (const std::string& output : files_.FinishRound())
          Say(output + " changes in every round, so it is taken for an output");
        Say(absl::StrCat("watching ", Plural(files_.size(), "file"),
                         "; Ctrl-C ends it"));
      }
      while (!changed_) {
        AwaitChange();
        EndIfAsked();
      }
      Say(*changed_ + " has changed");
    }
  }

 private:
  static void EndIfAsked() {
    if (os::EndWasRequested()) os::DieBySignal(os::EndSignal());
  }

  // Returns early for a signal, or if `descriptor` is readable.
  void Wait(Duration time, int descriptor = -1) {
    std::vector<int> descriptors = {descriptor};
    if (signals_.Wait(descriptors, time).suspend_wanted) os::SuspendSelf();
  }

  // It may return without one.
  void AwaitChange() {
    os::Nap(files_.LeastPause());
    Wait(files_.LongestPause(), files_.descriptor());
    changed_ = files_.LookAtAll();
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

  // With `gives_way`, a change stops it.
  os::WaitStatus Await(const os::Process& process, bool gives_way) {
    std::optional<os::WaitStatus> status;
    for (bool is_told = false; !(status = process.Ended());) {
      if (gives_way && !is_told) {
        AwaitChange();
      } else {
        Wait(kNever);
      }
      // A signal from the terminal has reached it too; a second does no harm.
      if ((os::EndWasRequested() || (gives_way && changed_)) &&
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

  os::WaitStatus RunTests(const char* round) {
    os::Command command = project_.self;
    command.variables[kRoundVariable] = round;
    const absl::StatusOr<os::Process> process = os::Process::Spawn(command);
    if (!process.ok()) return {0, Refuse(process.status())};
    return Await(*process,
                 /*gives_way=*/round != absl::string_view(kOnlyRound));
  }

  const Project& project_;
  const std::optional<os::Command> build_;
  WatchedFiles files_;
  os::SignalWatch& signals_;
  std::optional<std::string> changed_;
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

std::vector<std::string> ProgramsOf(const std::vector<Target>& targets) {
  InputFinder finder;
  std::set<std::string> programs;
  for (const Target& target : targets) {
    const Inputs inputs = finder.Find(target);
    programs.insert(inputs.code.begin(), inputs.code.end());
  }
  return {programs.begin(), programs.end()};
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
  if (settings.watch) rounds.Watch();
  return rounds.RunOnce();
}

}  // namespace gtest_parallel::internal
