#include "gtest_parallel/os/machine.h"

#include <sys/random.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/platform.h"

#if GTEST_PARALLEL_LINUX
#include <sched.h>
#elif defined(__APPLE__)
#include <sys/sysctl.h>
#endif

namespace gtest_parallel::internal::os {
namespace {

std::string Contents(const std::string& path) {
  return ReadFile(path, size_t{1} << 20U).value_or("");
}

// "QUOTA PERIOD" as whole CPUs. No quota reads "max" or -1.
std::optional<int> CpusOf(const std::string& quota_and_period) {
  const std::vector<std::string> words = absl::StrSplit(
      quota_and_period, absl::ByAnyChar(" \n"), absl::SkipEmpty());
  int64_t quota = 0;
  int64_t period = 0;
  if (words.size() != 2 || !absl::SimpleAtoi(words[0], &quota) ||
      !absl::SimpleAtoi(words[1], &period) || quota <= 0 || period <= 0)
    return std::nullopt;
  return static_cast<int>(
      std::min<int64_t>((quota - 1) / period + 1, INT32_MAX));
}

#if GTEST_PARALLEL_LINUX
int StatusField(absl::string_view name) {
  const std::string status = Contents("/proc/self/status");
  for (absl::string_view line : absl::StrSplit(status, '\n')) {
    int value = 0;
    if (absl::ConsumePrefix(&line, name) && absl::SimpleAtoi(line, &value))
      return value;
  }
  return 0;
}
#endif

}  // namespace

std::optional<int> CgroupCpuQuota(const std::string& membership,
                                  const std::string& root) {
  std::optional<int> tightest;
  const std::string lines = Contents(membership);
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    // "0::/path" in version 2; "4:cpu,cpuacct:/path" in version 1.
    const std::vector<std::string> fields =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const bool unified = fields[1].empty();
    if (!unified && !absl::StrContains("," + fields[1] + ",", ",cpu,"))
      continue;
    for (std::filesystem::path group = fields[2];;
         group = group.parent_path()) {
      const std::string folder =
          absl::StrCat(root, "/", fields[1], group.string());
      const std::optional<int> cpus =
          CpusOf(unified ? Contents(folder + "/cpu.max")
                         : Contents(folder + "/cpu.cfs_quota_us") +
                               Contents(folder + "/cpu.cfs_period_us"));
      if (cpus) tightest = std::min(*cpus, tightest.value_or(*cpus));
      if (!group.has_relative_path()) break;
    }
  }
  return tightest;
}

std::vector<int> AllowedCpus() {
  std::vector<int> cpus;
#if GTEST_PARALLEL_LINUX
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return cpus;
  for (size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(static_cast<int>(cpu));
  }
#endif
  return cpus;
}

int CurrentCpu() {
#if GTEST_PARALLEL_LINUX
  return sched_getcpu();
#else
  return -1;
#endif
}

double LoadAverage() {
  double load = 0;
  return getloadavg(&load, 1) == 1 ? load : 0;
}

int UsableCpus() {
#if GTEST_PARALLEL_LINUX
  const auto allowed = static_cast<int>(AllowedCpus().size());
  const int cpus =
      allowed > 0 ? allowed : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  return std::max(
      1, std::min(cpus, CgroupCpuQuota("/proc/self/cgroup", "/sys/fs/cgroup")
                            .value_or(cpus)));
#else
  return std::max(1, static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)));
#endif
}

bool UnderDebugger() {
#if GTEST_PARALLEL_LINUX
  const int tracer = StatusField("TracerPid:");
  if (tracer == 0) return false;
  const std::string name = Contents(absl::StrCat("/proc/", tracer, "/comm"));
  return absl::StrContains(name, "gdb") || absl::StrContains(name, "lldb") ||
         name == "rr\n";
#elif defined(__APPLE__)
  std::array<int, 4> query = {CTL_KERN, KERN_PROC, KERN_PROC_PID, getpid()};
  kinfo_proc process = {};
  size_t size = sizeof process;
  return sysctl(query.data(), 4, &process, &size, nullptr, 0) == 0 &&
         (process.kp_proc.p_flag & P_TRACED) != 0;
#else
  return false;
#endif
}

bool CanForkWorkers() { return GTEST_PARALLEL_LINUX != 0; }

int ThreadCount() {
#if GTEST_PARALLEL_LINUX
  return StatusField("Threads:");
#else
  return 0;
#endif
}

uint64_t MostDescriptorsOrProcesses() {
  rlimit descriptors = {};
  rlimit processes = {};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  getrlimit(RLIMIT_NPROC, &processes);
  return std::min(descriptors.rlim_cur, processes.rlim_cur);
}

std::string NewUuid() {
  // Unlike std::random_device it needs no descriptor, of which there may be
  // none left. It fails only for a bad buffer.
  std::array<uint8_t, 36> random = {};
  if (getentropy(random.data(), random.size()) != 0) std::abort();
  std::string uuid = "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx";
  for (size_t i = 0; i < uuid.size(); ++i) {
    if (uuid[i] == 'x') uuid[i] = "0123456789abcdef"[random[i] % 16];
    if (uuid[i] == 'y') uuid[i] = "89ab"[random[i] % 4];
  }
  return uuid;
}

std::string SystemName() {
  utsname names = {};
  uname(&names);
  return names.sysname;
}

}  // namespace gtest_parallel::internal::os
