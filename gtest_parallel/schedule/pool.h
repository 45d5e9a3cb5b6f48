#ifndef GTEST_PARALLEL_SCHEDULE_POOL_H_
#define GTEST_PARALLEL_SCHEDULE_POOL_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/events.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/result.h"
#include "gtest_parallel/schedule/unit.h"

namespace gtest_parallel::internal {

// The processes that one start of a worker takes, in order. A hook that is not
// registered has no stage.
enum class Stage : uint8_t { kProvision, kWorker, kDown };

struct StartRequest {
  ProcessId process = 0;
  Stage stage = Stage::kWorker;
  int worker = 0;
  BinaryId binary = 0;
  std::string uuid;
  int seed = 0;
  uint32_t attempt = 1;
  bool runs_entry = false;  // By the entry's own command.
  Equipment equipment = {};
  // Those that tell it its slots.
  std::map<std::string, std::string> resource_variables = {};
};

// The steps of stopping a process. They only escalate.
enum class Force : uint8_t { kStacks, kTerminate, kKill };

// The actions that the core asks for: its only way to the outside. No method
// calls back; what comes of an action is heard later, as an event.
class Pool {
 public:
  virtual ~Pool() = default;

  // For the next process. One that stands by for the binary may have its own.
  virtual std::string NewUuid(BinaryId binary) = 0;
  // How many more processes the machine's load allows.
  virtual int SpareLoad() { return kMaxWorkers; }
  // Those in a file that an entry has written. None if it cannot be read.
  virtual std::vector<Resource> ResourcesIn(const std::string& /*file*/) {
    return {};
  }
  // Ends with exactly one NotStarted or Exited.
  virtual void Start(const StartRequest& request) = 0;
  // Answers LeaseWanted.
  virtual void Give(ProcessId process, const Lease& lease) = 0;
  // Answers LeaseWanted: there is no more.
  virtual void Dismiss(ProcessId process) = 0;
  // Cuts a lasting worker's lease down to its first `keep` tests, or to as many
  // as it has claimed if that is more. Returns how many it keeps.
  virtual size_t TakeBack(ProcessId process, size_t keep) = 0;
  // Makes these the locks that the process holds against other runs of its
  // binary. If one is taken, it holds none, and the result is false.
  virtual bool Lock(ProcessId /*process*/,
                    const std::set<std::string>& /*locks*/) {
    return true;
  }
  virtual void Stop(ProcessId process, Force force) = 0;
  // The last stage is over, and all that they held can go.
  virtual void Release(ProcessId process) = 0;

  // Before Release: has the temporary folder outlive the run. Returns its path,
  // or nothing if it is empty.
  virtual std::string KeepFolder(ProcessId /*process*/) { return ""; }

  // Gives the stacks in the process's output their files and lines.
  virtual std::vector<Stack> Resolve(ProcessId /*process*/,
                                     std::string& /*output*/) {
    return {};
  }
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SCHEDULE_POOL_H_
