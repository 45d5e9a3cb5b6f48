#include "gtest_parallel/os/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/os/platform.h"

#if GTEST_PARALLEL_LINUX
#include <sys/prctl.h>
#endif

namespace gtest_parallel::internal::os {
namespace {

std::vector<char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings)
    pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

class SpawnOptions {
 public:
  explicit SpawnOptions(const Command& command) {
    posix_spawn_file_actions_init(&actions_);
    Redirect(command.input, STDIN_FILENO);
    Redirect(command.output, STDOUT_FILENO);
    Redirect(STDOUT_FILENO, STDERR_FILENO);
    if (!command.folder.empty())
      posix_spawn_file_actions_addchdir_np(&actions_, command.folder.c_str());

    posix_spawnattr_init(&attributes_);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes_, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes_, &signals);
    posix_spawnattr_setpgroup(&attributes_, 0);
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETPGROUP |
                                               POSIX_SPAWN_SETSIGMASK |
                                               POSIX_SPAWN_SETSIGDEF);
  }
  SpawnOptions(const SpawnOptions&) = delete;
  SpawnOptions& operator=(const SpawnOptions&) = delete;
  ~SpawnOptions() {
    posix_spawn_file_actions_destroy(&actions_);
    posix_spawnattr_destroy(&attributes_);
  }

  const posix_spawn_file_actions_t* actions() const { return &actions_; }
  const posix_spawnattr_t* attributes() const { return &attributes_; }

 private:
  void Redirect(int from, int to) {
    if (from >= 0) {
      posix_spawn_file_actions_adddup2(&actions_, from, to);
    } else {
      posix_spawn_file_actions_addopen(&actions_, to, "/dev/null", O_RDWR, 0);
    }
  }

  posix_spawn_file_actions_t actions_ = {};
  posix_spawnattr_t attributes_ = {};
};

absl::Status CheckRunnable(const std::string& path) {
  struct stat facts = {};
  if (stat(path.c_str(), &facts) == 0 && S_ISDIR(facts.st_mode)) {
    errno = EISDIR;
  } else if (access(path.c_str(), X_OK) == 0) {
    return absl::OkStatus();
  }
  return Failure("cannot run " + path);
}

}  // namespace

absl::StatusOr<Process> Process::Spawn(const Command& command) {
  std::vector<std::string> variables;
  variables.reserve(command.variables.size());
  for (const auto& [name, value] : command.variables)
    variables.push_back(absl::StrCat(name, "=", value));
  const SpawnOptions options(command);
  for (const int descriptor : command.inherited) fcntl(descriptor, F_SETFD, 0);
  pid_t id = 0;
  const int error = posix_spawnp(
      &id, command.program.c_str(), options.actions(), options.attributes(),
      Pointers(command.arguments).data(), Pointers(variables).data());
  for (const int descriptor : command.inherited)
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  if (error == 0) return Process(id);
  errno = error;
  return Failure("cannot run " + command.arguments.front());
}

absl::StatusOr<std::optional<Process>> Process::Fork() {
  std::fflush(nullptr);
  const pid_t id = fork();
  if (id < 0) return Failure("cannot fork");
  // Both sides set the group, so that it exists whichever of them runs first.
  setpgid(id, id);
  if (id > 0) return std::optional<Process>(Process(id));
#if GTEST_PARALLEL_LINUX
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
  return std::optional<Process>();
}

Process::~Process() {
  if (id_ == 0) return;
  SignalGroup(id_, GroupSignal::kKill);
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::optional<WaitStatus> Process::Ended() const { return Wait(WNOHANG); }

WaitStatus Process::Await() const { return Wait(0).value_or(WaitStatus()); }

std::optional<WaitStatus> Process::Wait(int options) const {
  siginfo_t info = {};
  while (waitid(P_PID, static_cast<id_t>(id_), &info,
                WEXITED | WNOWAIT | options) != 0) {
    // Some other code in this process has reaped it, and its status is gone.
    if (errno != EINTR) return WaitStatus();
  }
  if (info.si_pid == 0) return std::nullopt;
  if (info.si_code == CLD_EXITED) return WaitStatus{0, info.si_status};
  if (info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED)
    return WaitStatus{info.si_status, -1};
  return std::nullopt;
}

void SignalGroup(pid_t leader, GroupSignal signal) {
  if (leader <= 1) return;  // kill() takes these for "every process".
  switch (signal) {
    case GroupSignal::kTerminate:
      kill(-leader, SIGTERM);
      break;
    case GroupSignal::kKill:
      kill(-leader, SIGKILL);
      kill(leader, SIGKILL);  // A test may have moved it to another group.
      break;
    case GroupSignal::kStop:
      kill(-leader, SIGSTOP);
      break;
    case GroupSignal::kContinue:
      kill(-leader, SIGCONT);
      break;
  }
}

pid_t OwnProcessId() { return getpid(); }

void ExitNow(int status) { _exit(status); }

void CallAtExit(void (*handler)(std::optional<int> status)) {
  static void (*registered)(std::optional<int>) = handler;
#if GTEST_PARALLEL_LINUX && defined(__GLIBC__)
  on_exit([](int status, void* /*unused*/) { registered(status); }, nullptr);
#else
  std::atexit([] { registered(std::nullopt); });
#endif
}

absl::Status Exec(const std::vector<std::string>& arguments) {
  std::fflush(nullptr);
  execvp(arguments.front().c_str(), Pointers(arguments).data());
  return Failure("cannot run " + arguments.front());
}

absl::StatusOr<std::string> FindProgram(const std::string& name) {
  if (!absl::StrContains(name, '/')) {
    if (CheckRunnable(name).ok()) return "./" + name;
    const std::string folders = GetVariable("PATH").value_or("");
    for (const absl::string_view folder :
         absl::StrSplit(folders, ':', absl::SkipEmpty())) {
      std::string path = absl::StrCat(folder, "/", name);
      if (CheckRunnable(path).ok()) return path;
    }
  }
  if (absl::Status runnable = CheckRunnable(name); !runnable.ok())
    return runnable;
  return name;
}

OwnImage::OwnImage(const std::string& name, const std::string& folder)
    : path_(absl::StrContains(name, '/')
                ? (std::filesystem::path(folder) / name).string()
                : name) {
#if GTEST_PARALLEL_LINUX
  // Through a descriptor: under Valgrind, open() of this path gives our
  // program, and exec of it would give Valgrind's.
  file_ = Descriptor(open("/proc/self/exe", O_RDONLY | O_CLOEXEC));
  if (file_.is_open()) path_ = absl::StrCat("/proc/self/fd/", file_.get());
#endif
}

void SetProcessName([[maybe_unused]] const std::string& name) {
#if GTEST_PARALLEL_LINUX
  prctl(PR_SET_NAME, name.c_str());
#endif
}

Descriptor Adopt(int descriptor) {
  return Descriptor(fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0 ? descriptor
                                                                : -1);
}

}  // namespace gtest_parallel::internal::os
