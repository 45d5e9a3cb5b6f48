#ifndef GTEST_PARALLEL_COORDINATOR_PROCESS_POOL_H_
#define GTEST_PARALLEL_COORDINATOR_PROCESS_POOL_H_

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "gtest_parallel/coordinator/coverage.h"
#include "gtest_parallel/coordinator/event_loop.h"
#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/coordinator/run_folder.h"
#include "gtest_parallel/coordinator/run_locks.h"
#include "gtest_parallel/drivers/driver.h"
#include "gtest_parallel/os/private_network.h"
#include "gtest_parallel/stacks/symboliser.h"
#include "gtest_parallel/supervise/run.h"

namespace gtest_parallel::internal {

// Carries out the core's actions on real processes, and brings it their events.
class ProcessPool final : public Pool, private Work {
 public:
  struct Options {
    int workers = 1;
    std::string logs_folder;  // If set, it gets each worker's whole output.
    bool echo = false;        // Whether the reporter wants output as it comes.
  };

  // `record` has the catalog and the run's id. All must outlive the pool.
  // Without a `folder` it makes one.
  ProcessPool(const Job& job, const RunRecord& record, Options options,
              std::shared_ptr<RunFolder> folder, EventLoop& loop,
              const RunClock& clock);
  ~ProcessPool() override;

  // Drives `run` until it is over. It may be called for one run
  // after another. Work `beside` it shares the loop, and does not prolong it.
  void Drive(Run& run, Reporter& reporter, Work* beside = nullptr);

  // Between runs: ends what their entries have left running.
  void EndLeftovers() {
    if (!run_folder_) return;
    run_folder_->orphans().KillAll();
    run_folder_->TendOrphans();
  }

  std::string NewUuid(BinaryId binary) override;
  int SpareLoad() override;
  std::vector<Resource> ResourcesIn(const std::string& file) override;
  void Start(const StartRequest& request) override;
  void Give(ProcessId process, const Lease& lease) override;
  void Dismiss(ProcessId process) override;
  size_t TakeBack(ProcessId process, size_t keep) override;
  bool Lock(ProcessId process, const std::set<std::string>& locks) override;
  void Stop(ProcessId process, Force force) override;
  void Release(ProcessId process) override;
  std::string KeepFolder(ProcessId process) override;
  std::vector<Stack> Resolve(ProcessId process, std::string& output) override;

 private:
  // What one process of a worker holds, through its stages.
  struct Held {
    BinaryId binary = 0;
    std::string uuid;
    bool runs_entry = false;
    bool is_spared = false;  // What it has started lives until the run ends.
    std::optional<os::TempFolder> temp;
    std::optional<os::PrivateNetwork> network;  // Its hooks share it.
    std::vector<int> cpus;                      // If it keeps to some.
    WorkerInputs inputs;
    std::unique_ptr<Child> provisioner;
    std::optional<os::Observing> observing;
    std::set<pid_t> earlier_orphans;  // Only while it is observed.
    std::unique_ptr<Link> link;
  };

  absl::Status Prepare();
  absl::Status Open(const StartRequest& request, Held& held);
  void Observe(Held& held, const Entry* entry);
  void EndObserving(const Held& held);
  Link* LinkOf(ProcessId process) const;

  Duration TimeToDoze() const;
  std::optional<Duration> Advance(std::vector<int>& descriptors) override;
  void Wake(const std::vector<int>& descriptors,
            const os::Signals& signals) override;
  void Obey(const os::Signals& signals);
  void ShowWhatIsRunning();
  void CollectEnds();
  void Signal(os::GroupSignal signal) override;

  const Job& job_;
  const RunRecord& record_;
  const Options options_;
  EventLoop& loop_;
  const RunClock& clock_;
  std::set<Driver*> drivers_;  // Those that have been used.
  Symboliser symboliser_;
  Run* run_ = nullptr;
  Work* beside_ = nullptr;
  Reporter* reporter_ = nullptr;

  // Made when the first process is; each goes before those above it.
  os::Variables variables_;
  std::vector<std::string> lineage_;
  std::map<std::string, RunLocks> locks_;  // By file.
  std::shared_ptr<RunFolder> run_folder_;
  std::optional<Coverage> coverage_;
  std::unique_ptr<os::SharedWords> claims_;
  std::vector<os::TempFolder> spare_temps_;
  std::map<ProcessId, Held> processes_;

  // What has been left running would be stopped by a full or a closed pipe.
  std::vector<os::Pipe> unheeded_;

  bool has_caught_up_ = false;  // The last Wake read something, and all of it.
  // Each link, with the end of its descriptors, of which its log's is last.
  std::vector<std::pair<Link*, size_t>> awaited_;
  Duration patience_ = kNever;  // The least of theirs.
  Duration next_tick_{};
  Duration next_flush_{};
  std::deque<std::pair<ProcessId, NotStarted>> failed_starts_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_PROCESS_POOL_H_
