// Usage: benchmark_measure SHARDS WATCH_MS PROGRAM [ARGUMENT...]
//
// Runs a command, as that many static shards at once if SHARDS is above 1, and
// prints what it cost as JSON. Shard N's output goes to output-N.txt. If
// WATCH_MS is not 0, the first process's own peak memory is read that often: a
// wait status gives only the largest among it and its descendants. So is its
// output, for the first test that passes.
//
// The script cannot do this itself, because a process's peak memory starts at
// that of the process which it was forked from.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace gtest_parallel::internal {
namespace {

void Require(bool succeeded, const char* what) {
  if (succeeded) return;
  std::perror(what);
  std::_Exit(127);
}

pid_t Start(char** command, int shard, int shards) {
  const pid_t pid = fork();
  Require(pid >= 0, "fork");
  if (pid > 0) return pid;
  const std::string path = "output-" + std::to_string(shard) + ".txt";
  const int output =
      open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  Require(output >= 0, path.c_str());
  Require(dup2(output, STDOUT_FILENO) >= 0, "dup2");
  Require(dup2(output, STDERR_FILENO) >= 0, "dup2");
  if (shards > 1) {
    setenv("GTEST_TOTAL_SHARDS", std::to_string(shards).c_str(), 1);
    setenv("GTEST_SHARD_INDEX", std::to_string(shard).c_str(), 1);
  }
  Require(execvp(command[0], command) == 0, command[0]);
  return pid;
}

struct Watched {
  int64_t peak_bytes = 0;
  std::chrono::duration<double> first_result{};
};

bool ShowsResult() {
  std::string start(4096, '\0');
  std::ifstream("output-0.txt")
      .read(start.data(), static_cast<std::streamsize>(start.size()));
  return start.find("[       OK ]") != std::string::npos;
}

// The kernel keeps the high-water mark, so only growth in the last period
// before the exit is missed.
Watched Watch(pid_t pid, int period_ms,
              std::chrono::steady_clock::time_point start) {
  const std::string path = "/proc/" + std::to_string(pid) + "/status";
  pollfd ended = {static_cast<int>(syscall(SYS_pidfd_open, pid, 0)), POLLIN, 0};
  Require(ended.fd >= 0, "pidfd_open");
  int64_t kibibytes = 0;
  auto first_result = start;
  for (bool is_shown = false; poll(&ended, 1, period_ms) == 0;) {
    if (!is_shown) first_result = std::chrono::steady_clock::now();
    is_shown = is_shown || ShowsResult();
    std::ifstream status(path);
    for (std::string word; status >> word;) {
      if (word == "VmHWM:") status >> kibibytes;
    }
  }
  close(ended.fd);
  return {kibibytes * 1024, first_result - start};
}

// Waits for the process to end, and leaves it unreaped so that its clock stays.
double AwaitOwnCpuSeconds(pid_t pid) {
  siginfo_t ending = {};
  Require(
      waitid(P_PID, static_cast<id_t>(pid), &ending, WEXITED | WNOWAIT) == 0,
      "waitid");
  clockid_t clock = 0;
  timespec used = {};
  Require(
      clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0,
      "the command's CPU clock");
  return static_cast<double>(used.tv_sec) +
         static_cast<double>(used.tv_nsec) / 1e9;
}

// As a shell gives it.
int AwaitStatus(pid_t pid) {
  int status = 0;
  Require(waitpid(pid, &status, 0) == pid, "waitpid");
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

// A helper may outlast the command, as the parent of lit's workers does. One
// that stays for long is left to itself, and its cost is not counted.
void AwaitOrphans() {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  for (pid_t ended = 0; ended >= 0; ended = waitpid(-1, nullptr, WNOHANG)) {
    if (std::chrono::steady_clock::now() > limit) return;
    if (ended == 0) poll(nullptr, 0, 1);
  }
}

double Seconds(timeval time) {
  return static_cast<double>(time.tv_sec) +
         static_cast<double>(time.tv_usec) / 1e6;
}

void Measure(char** command, int shards, int watch_ms) {
  // Orphans come to us, and so their cost is counted too.
  Require(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0, "prctl");
  std::vector<pid_t> pids;
  pids.reserve(static_cast<size_t>(shards));
  const auto start = std::chrono::steady_clock::now();
  for (int shard = 0; shard < shards; ++shard) {
    pids.push_back(Start(command, shard, shards));
  }
  const Watched watched =
      watch_ms > 0 ? Watch(pids[0], watch_ms, start) : Watched();
  const double own_cpu = AwaitOwnCpuSeconds(pids[0]);
  int status = 0;
  for (const pid_t pid : pids) {
    if (const int each = AwaitStatus(pid); each != 0) status = each;
  }
  const std::chrono::duration<double> wall =
      std::chrono::steady_clock::now() - start;

  AwaitOrphans();
  rusage usage = {};
  Require(getrusage(RUSAGE_CHILDREN, &usage) == 0, "getrusage");
  std::cout << R"({"status": )" << status << R"(, "wall": )" << wall.count()
            << R"(, "cpu": )"
            << Seconds(usage.ru_utime) + Seconds(usage.ru_stime)
            << R"(, "peak": )" << usage.ru_maxrss * 1024 << R"(, "own_cpu": )"
            << own_cpu << R"(, "own_peak": )" << watched.peak_bytes
            << R"(, "first_result": )" << watched.first_result.count() << "}\n";
}

int Number(const char* text) {
  return static_cast<int>(std::strtol(text, nullptr, 10));
}

}  // namespace
}  // namespace gtest_parallel::internal

int main(int argc, char** argv) {
  using gtest_parallel::internal::Number;
  if (argc < 4 || Number(argv[1]) < 1) {
    std::cerr << "Usage: " << argv[0]
              << " SHARDS WATCH_MS PROGRAM [ARGUMENT...]\n";
    return 2;
  }
  gtest_parallel::internal::Measure(argv + 3, Number(argv[1]), Number(argv[2]));
  return 0;
}
