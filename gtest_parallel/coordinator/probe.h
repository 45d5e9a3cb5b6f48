#ifndef GTEST_PARALLEL_COORDINATOR_PROBE_H_
#define GTEST_PARALLEL_COORDINATOR_PROBE_H_

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gtest_parallel/coordinator/coverage.h"
#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/coordinator/run_folder.h"
#include "gtest_parallel/drivers/driver.h"
#include "gtest_parallel/drivers/standby.h"

namespace gtest_parallel::internal {

using Drivers = std::vector<std::shared_ptr<Driver>>;

// The listing of one target. It gives the target the first of the drivers that
// claims it, if any does.
class Probe {
 public:
  // What all probes share.
  struct Setting {
    Setting(Drivers all_drivers, const Job& of_job);

    const Drivers drivers;
    const Job& job;
    const Duration timeout;
    std::shared_ptr<RunFolder> folder;
    Coverage coverage;            // It goes before the folder.
    os::Variables variables;      // Of every process.
    os::Variables run_variables;  // Those that only workers get besides.
    size_t stems = 0;             // How many have been given out.
  };

  Probe(Setting& setting, Target& target)
      : setting_(setting), target_(target) {}

  // With a `library` to preload, the process that it starts may stand by, if
  // there is room, to become that `worker`. Returns that process.
  std::shared_ptr<Standby> Begin(std::shared_ptr<const os::Descriptor> library,
                                 bool has_room, int worker);
  int worker() const { return worker_; }
  // Takes in what has happened.
  void Read();
  // Ends it without a finding.
  void Abandon();
  bool IsOver() const { return is_over_; }

  // What to wait on, besides a child's end; -1 if nothing.
  void AddDescriptors(std::vector<int>& descriptors) const {
    if (standby_) standby_->AddDescriptors(descriptors);
    if (log_) descriptors.push_back(log_->inlet());
  }
  Duration deadline() const { return deadline_; }
  void Signal(os::GroupSignal signal) const;

  Finding& finding() { return finding_; }

 private:
  void StartAfresh();
  os::Command Question();
  void StartStandby(const os::Descriptor& library);
  void Ask();
  void ReadStandby();
  // False if there is more to ask.
  bool TakeReply(const Reply& reply);
  bool MayBeOurFault(const Reply& reply) const;
  bool MayWantFlagsLast(const Reply& reply) const;
  void End();

  Setting& setting_;
  Target& target_;
  std::string stem_;
  std::vector<std::pair<std::shared_ptr<Driver>, std::unique_ptr<Lister>>>
      listers_;
  std::shared_ptr<Standby> standby_;
  std::optional<os::TempFolder> temp_;             // Of one that has gone on.
  std::shared_ptr<const os::Descriptor> library_;  // While it seems to take it.
  bool has_room_ = false;
  int worker_ = 0;
  bool is_preloaded_ = false;
  int questions_ = 0;  // To these listers.
  Duration started_{};
  Duration load_time_{};
  std::optional<LogReader> log_;
  std::unique_ptr<Child> child_;
  Duration deadline_ = kNever;
  bool is_over_ = false;
  Finding finding_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_PROBE_H_
