#ifndef GTEST_PARALLEL_COORDINATOR_PROCESS_POOL_H_
#define GTEST_PARALLEL_COORDINATOR_PROCESS_POOL_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "gtest_parallel/coordinator/fork_server.h"
#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/coordinator/link.h"
#include "gtest_parallel/coordinator/run_clock.h"
#include "gtest_parallel/coordinator/run_locks.h"
#include "gtest_parallel/coordinator/workshop.h"
#include "gtest_parallel/core/pool.h"
#include "gtest_parallel/core/run.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/reporter.h"
#include "gtest_parallel/os/shared_words.h"
#include "gtest_parallel/os/signals.h"
#include "gtest_parallel/os/temp_folder.h"

namespace gtest_parallel::internal {

// Carries out the core's actions on real processes, and brings it their events.
class ProcessPool final : public Pool {
 public:
  struct Options {
    int workers = 1;
    std::string logs_folder;  // If set, it gets each worker's whole output.
    bool echo = false;        // Whether the reporter wants output as it comes.
  };

  // `record` has the catalog and the run's id. All must outlive the pool.
  ProcessPool(const Job& job, const RunRecord& record, Options options,
              os::SignalWatch& signals, const RunClock& clock);

  // The one loop: drives `run` until it is over. It may be called for one run
  // after another.
  void Drive(Run& run, Reporter& reporter);

  std::string NewUuid() override;
  void Start(const StartRequest& request) override;
  void Give(ProcessId process, const Lease& lease) override;
  void Dismiss(ProcessId process) override;
  size_t TakeBack(ProcessId process, size_t keep) override;
  bool Lock(ProcessId process, const std::set<std::string>& locks) override;
  void Stop(ProcessId process, Force force) override;
  void Release(ProcessId process) override;

 private:
  // What one life of a worker holds, through its stages.
  struct Tenancy {
    BinaryId binary = 0;
    std::string uuid;
    std::optional<os::TempFolder> temp;
    WorkerInputs inputs;
    std::unique_ptr<Child> provisioner;
    Stage stage = Stage::kWorker;
    std::unique_ptr<Link> link;
  };

  absl::Status Prepare();
  os::Command CommandOf(BinaryId binary) const;
  absl::StatusOr<ForkServer*> ForksOf(BinaryId binary);
  // Of those without workers.
  void DropForkServers(bool (*is_spent)(const ForkServer&));
  absl::Status Open(const StartRequest& request, Tenancy& tenancy);
  Link* LinkOf(ProcessId process) const;

  bool MayDoze() const;
  void Await(Duration timeout);
  void Obey(const os::Signals& signals);
  void CollectEnds();
  void Suspend();

  const Job& job_;
  const RunRecord& record_;
  const Options options_;
  os::SignalWatch& signals_;
  const RunClock& clock_;
  Run* run_ = nullptr;
  Reporter* reporter_ = nullptr;

  // Made when the first process is; each goes before those above it.
  os::Variables variables_;
  std::vector<std::string> lineage_;
  std::vector<std::string> sanitizer_logs_;
  std::map<BinaryId, RunLocks> locks_;
  std::optional<Workshop> workshop_;
  std::unique_ptr<os::SharedWords> claims_;
  std::vector<std::pair<BinaryId, std::unique_ptr<ForkServer>>> fork_servers_;
  std::map<ProcessId, Tenancy> tenancies_;

  bool has_caught_up_ = false;  // The last Await read something, and all of it.
  std::deque<std::pair<ProcessId, NotStarted>> failed_starts_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_PROCESS_POOL_H_
