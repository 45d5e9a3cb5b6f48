#include "gtest_parallel/os/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/os/clock.h"
#include "gtest_parallel/os/high_descriptors.h"
#include "gtest_parallel/os/own_terminal.h"
#include "gtest_parallel/os/platform.h"
#include "gtest_parallel/os/private_network.h"
#include "gtest_parallel/os/signals.h"
#include "gtest_parallel/os/socket.h"

#if GTEST_PARALLEL_LINUX
#include <sched.h>
#include <sys/prctl.h>
// The child borrows our memory until it execs or ends, so none is copied.
#define GTEST_PARALLEL_BRIEF_FORK vfork
#else
#define GTEST_PARALLEL_BRIEF_FORK fork
#endif

// posix_spawn cannot drop a Ctrl-Z that has reached a child on its way out of
// our group. The children make only system calls, with all signals blocked.

namespace gtest_parallel::internal::os {
namespace {

std::multiset<pid_t>& HeldIds() {
  static auto& ids = *new std::multiset<pid_t>;
  return ids;
}

std::vector<char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings)
    pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

void ReapId(pid_t id) {
  while (waitpid(id, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void DieWithParent() {
#if GTEST_PARALLEL_LINUX
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
}

// A process group whose leader has ended. It lasts until that is reaped.
[[gnu::noinline]] pid_t FoundGroup() {
  const pid_t leader = GTEST_PARALLEL_BRIEF_FORK();
  if (leader == 0) {
    setpgid(0, 0);
    _exit(0);
  }
  if (leader > 0) setpgid(leader, leader);
  return leader;
}

// What a new process tells its parent, on a socket that closes when it is on
// its way.
struct Word {
  pid_t id = 0;
  int error = 0;
};

void Tell(int socket, Word word) {
  [[maybe_unused]] const ssize_t written = write(socket, &word, sizeof word);
}

[[noreturn]] void Fail(int socket) {
  Tell(socket, {0, errno});
  _exit(127);
}

Word HearAll(const Descriptor& socket) {
  Word all;
  for (Word word; read(socket.get(), &word, sizeof word) == sizeof word;) {
    if (word.id != 0) all.id = word.id;
    if (word.error != 0) all.error = word.error;
  }
  return all;
}

// A command, in the form that a child can carry out without allocating.
class Launch {
 public:
  explicit Launch(const Command& command)
      : command_(command), arguments_(Pointers(command.arguments)) {
    if (!command.launcher.empty()) {
      const std::vector<char*> words = Pointers(command.launcher);
      arguments_.front() = const_cast<char*>(command.program.c_str());
      arguments_.insert(arguments_.begin(), words.begin(), words.end() - 1);
    }
    if (command.may_be_script) {
      for_shell_ = arguments_;
      if (command.launcher.empty())
        for_shell_.front() = const_cast<char*>(command.program.c_str());
      for_shell_.insert(for_shell_.begin(), const_cast<char*>("/bin/sh"));
    }
    texts_.reserve(command.variables.size());
    for (const auto& [name, value] : command.variables)
      texts_.push_back(absl::StrCat(name, "=", value));
    variables_ = Pointers(texts_);
    if (const auto& [observer, listener] = command.observing; listener)
      observed_as_ = observer->Expect(listener);
  }

  // Starts a child that calls `enter_group`, and then becomes the program.
  template <typename EnterGroup>
  [[gnu::noinline]] pid_t Start(const EnterGroup& enter_group,
                                int socket) const {
    const pid_t id = GTEST_PARALLEL_BRIEF_FORK();
    if (id != 0) return id;
    if (enter_group() >= 0 && Arrange()) {
      if (command_.fills_low_descriptors) FillLowDescriptors();
      if (observed_as_) command_.observing.observer->Enter(*observed_as_);
      BlockedSignals::HandOverToProgram();
      execve(command_.launcher.empty() ? command_.program.c_str()
                                       : arguments_.front(),
             arguments_.data(), variables_.data());
      if (errno == ENOEXEC && !for_shell_.empty())
        execve(for_shell_.front(), for_shell_.data(), variables_.data());
    }
    Fail(socket);
  }

 private:
  static bool Redirect(int from, int to) {
    if (from >= 0) return dup2(from, to) == to;
    close(to);  // open() takes the lowest free number.
    return open("/dev/null", O_RDWR) == to;
  }

  bool KeepToCpus() const {
#if GTEST_PARALLEL_LINUX
    cpu_set_t set;
    CPU_ZERO(&set);
    for (const int cpu : command_.cpus) CPU_SET(static_cast<size_t>(cpu), &set);
    if (!command_.cpus.empty())
      return sched_setaffinity(0, sizeof set, &set) == 0;
#endif
    return command_.cpus.empty();
  }

  bool Arrange() const {
    for (const int descriptor : command_.inherited)
      fcntl(descriptor, F_SETFD, 0);
    return KeepToCpus() &&
           (command_.network == nullptr || command_.network->Enter()) &&
           (command_.in_foreground ||
            (Redirect(command_.input, STDIN_FILENO) &&
             Redirect(command_.output, STDOUT_FILENO) &&
             Redirect(STDOUT_FILENO, STDERR_FILENO))) &&
           (command_.folder.empty() || chdir(command_.folder.c_str()) == 0);
  }

  const Command& command_;
  std::vector<char*> arguments_;
  std::vector<char*> for_shell_;
  std::vector<std::string> texts_;
  std::vector<char*> variables_;
  std::optional<uint64_t> observed_as_;
};

// In a forked child: has `start` make the process that is wanted, on a terminal
// of its own. Returns only in that process.
template <typename Start>
void StartOnTerminal(OwnTerminal& terminal, int socket, const Start& start) {
  terminal.Open();
  const pid_t id = start();
  if (id == 0) return;
  if (id < 0) Fail(socket);
  Tell(socket, {id, 0});
  close(socket);
  terminal.Tend(id);
}

}  // namespace

absl::StatusOr<Process> Process::Spawn(const Command& command) {
  const std::string doing =
      "cannot run " +
      (command.launcher.empty() ? command.arguments : command.launcher).front();
  const Launch launch(command);
  std::optional<OwnTerminal> terminal = OwnTerminal::Plan();
  auto ends = SocketPair();
  if (!ends.ok()) return ends.status();
  if (command.fills_low_descriptors)
    ends->second = Descriptor(MoveUp(ends->second.Release()));
  const int socket = ends->second.get();
  const BlockedSignals blocked;
  Family family;
  if (command.in_foreground) {
    // No group has that id, so signals go to the process alone.
    family.process = family.group = launch.Start(
        [] {
          DieWithParent();
          return 0;
        },
        socket);
  } else if (!command.runs_tests) {
    family.process = family.group = launch.Start(
        [&] { return terminal ? setsid() : setpgid(0, 0); }, socket);
  } else if (terminal) {
    std::fflush(nullptr);
    family.process = family.group = fork();
    if (family.group == 0) {
      StartOnTerminal(*terminal, socket,
                      [&] { return launch.Start([] { return 0; }, socket); });
    }
  } else if (family.group = FoundGroup(); family.group > 0) {
    family.process =
        launch.Start([&] { return setpgid(0, family.group); }, socket);
  }
  Word word = {0, family.process > 0 ? 0 : errno};
  ends->second.Close();
  if (word.error == 0) word = HearAll(ends->first);
  Process process(family, word.id);
  if (word.error == 0) return process;
  errno = word.error;
  return Failure(doing);
}

Process::Process(Family started, pid_t grandchild)
    : child_(started.process),
      family_{grandchild > 0 ? grandchild : started.process, started.group} {
  HeldIds().insert({family_.process, family_.group});
}

Process::~Process() {
  Signal(family_, GroupSignal::kKill);
  Reap();
}

void Process::Reap() {
  if (family_.group == 0) return;
  for (const pid_t id : {family_.group, family_.process}) {
    if (id > 0) ReapId(id);
    HeldIds().erase(HeldIds().find(id));
  }
  family_ = {};
}

bool Process::IsHeld(pid_t id) { return HeldIds().count(id) > 0; }

std::optional<WaitStatus> Process::Ended() const { return Wait(WNOHANG); }

WaitStatus Process::Await() const { return Wait(0).value_or(WaitStatus()); }

std::optional<WaitStatus> Process::Wait(int options) const {
  siginfo_t info = {};
  while (waitid(P_PID, static_cast<id_t>(child_), &info,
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

void Signal(const Family& family, GroupSignal signal) {
  constexpr std::array<int, 4> kNumbers = {SIGTERM, SIGKILL, SIGSTOP, SIGCONT};
  const int number = kNumbers[static_cast<size_t>(signal)];
  // kill() takes small ids for "every process".
  if (family.group > 1) kill(-family.group, number);
  if (family.process <= 1 || getpgid(family.process) == family.group) return;
  // A test has moved it to a group of its own, or to another's.
  if (kill(-family.process, number) != 0 || signal == GroupSignal::kKill)
    kill(family.process, number);
}

void SignalByName(pid_t process, const std::string& name) {
  for (int number = 1; number < NSIG && process > 1; ++number) {
    if (SignalName(number) == name) kill(process, number);
  }
}

pid_t OwnProcessId() { return getpid(); }

Ownership::Ownership() {
#if GTEST_PARALLEL_LINUX && defined(MADV_WIPEONFORK)
  void* const page = mmap(nullptr, 1, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  // An emulator may agree to any advice, and follow none.
  if (page == MAP_FAILED || madvise(page, 1, -1) == 0 ||
      madvise(page, 1, MADV_WIPEONFORK) != 0)
    return;
  mark_ = static_cast<char*>(page);
  *mark_ = 1;
#endif
}

void ExitNow(int status) { _exit(status); }

void CallAtExit(void (*handler)(std::optional<int> status)) {
  static void (*registered)(std::optional<int>) = handler;
#if GTEST_PARALLEL_LINUX && defined(__GLIBC__)
  on_exit([](int status, void* /*unused*/) { registered(status); }, nullptr);
#else
  std::atexit([] { registered(std::nullopt); });
#endif
}

std::optional<std::string> OutputOf(Command command,
                                    std::chrono::milliseconds limit) {
  auto ends = SocketPair();
  if (!ends.ok()) return std::nullopt;
  command.output = ends->second.get();
  const absl::StatusOr<Process> process = Process::Spawn(command);
  if (!process.ok()) return std::nullopt;
  ends->second.Close();
  const auto deadline = MonotonicNow() + limit;
  std::string output;
  while (Receive(ends->first, os::Wait::kNo, output) != Received::kEnd) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - MonotonicNow());
    if (left.count() <= 0) return std::nullopt;
    AwaitBytes(ends->first, left);
  }
  return process->Await().code == 0 ? std::optional(output) : std::nullopt;
}

Command CommandOf(std::vector<std::string> arguments) {
  Command command;
  command.program = arguments.front();
  command.arguments = std::move(arguments);
  command.variables = AllVariables();
  return command;
}

absl::Status Exec(const std::vector<std::string>& arguments) {
  std::fflush(nullptr);
  execvp(arguments.front().c_str(), Pointers(arguments).data());
  return Failure("cannot run " + arguments.front());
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
