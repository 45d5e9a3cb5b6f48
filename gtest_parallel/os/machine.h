// Facts about this machine and this process.

#ifndef GTEST_PARALLEL_OS_MACHINE_H_
#define GTEST_PARALLEL_OS_MACHINE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gtest_parallel::internal::os {

// The CPUs that affinity and cgroup quotas let this process use; at least 1.
int UsableCpus();

// The numbers of those that affinity allows. Empty outside Linux.
std::vector<int> AllowedCpus();

// Over the last minute; 0 if the system does not say.
double LoadAverage();

// The one that runs this thread now, or -1.
int CurrentCpu();

// The tightest CPU quota, rounded up, on the cgroups that the file `membership`
// lists (/proc/self/cgroup) or on their parents under `root` (/sys/fs/cgroup).
std::optional<int> CgroupCpuQuota(const std::string& membership,
                                  const std::string& root);

// Whether gdb, lldb or rr traces this process. strace and the like do not
// count.
bool UnderDebugger();

// Whether workers can be forked here, which takes a way to count threads.
bool CanForkWorkers();
int ThreadCount();

// The lesser of the limits on this process's descriptors and on the user's
// processes.
uint64_t MostDescriptorsOrProcesses();

// A random (version 4) UUID.
std::string NewUuid();

// "Linux", "Darwin".
std::string SystemName();

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_MACHINE_H_
