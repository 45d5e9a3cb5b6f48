#ifndef GTEST_PARALLEL_COORDINATOR_UNCHANGED_H_
#define GTEST_PARALLEL_COORDINATOR_UNCHANGED_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/footprint/observation.h"
#include "gtest_parallel/footprint/passes.h"
#include "gtest_parallel/footprint/variables.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/os/observer.h"

namespace gtest_parallel::internal {

// For --parallel_only_changed: observes binaries and entries, and finds those
// that passed whole and whose footprints still hold. In a run without the flag
// or a watch, it only sees to it that what fails loses its pass.
class Unchanged {
 public:
  // Null if there is no history. A note says why a flag has no effect.
  static std::shared_ptr<Unchanged> For(const Job& job,
                                        std::vector<std::string>& notes);

  explicit Unchanged(const Job& job) : job_(job) {}

  // In a build tree: what an entry is started with.
  void DescribeEntriesBy(std::function<Target(const Entry&)> describe) {
    describe_ = std::move(describe);
  }

  bool MayLeaveOut() const { return may_leave_out_; }
  // Whether the entry could be left out, were its turn now.
  bool Holds(const Entry& entry) { return WhyRun(SubjectOf(entry)).empty(); }
  // When its turn has come. The first answer stays.
  bool LeavesOut(const Target& target) { return LeavesOut(SubjectOf(target)); }
  bool LeavesOut(const Entry& entry) { return LeavesOut(SubjectOf(entry)); }
  bool HasLeftOut() const { return !left_out_.empty(); }

  // Before the target's first process starts. `entries` are those it may run.
  void Observe(Target& target, const std::vector<const Entry*>& entries = {});
  // Around each process of the target, which may be an entry's own.
  os::Observing BeginProcess(const Target& target, const Entry* entry,
                             const std::string& run_folder);
  void EndProcess(const os::Observing& observing, bool leaves_processes);
  // For a listing, which is no process of the run.
  static void Ignore(const std::string& run_folder,
                     const os::Observing& observing) {
    if (observing.listener) ObservationOf(observing).Ignore(run_folder);
  }
  // For an entry whose own process has failed: whether it has lacked a set-uid
  // program's privileges. It is then not observed again.
  bool StopIfUnprivileged(const Entry& entry);
  bool Observes() const { return observer_ != nullptr; }

  // For --parallel_explain.
  std::string Explain() const;

  // Once the run has ended: tells the record what was left out and why the rest
  // ran, and saves what has passed. Returns any warnings.
  std::vector<std::string> Finish(RunRecord& record);

 private:
  // A binary or an entry.
  struct Subject {
    std::string name;
    std::string key;
    std::string history_file;
    const Entry* entry = nullptr;
    std::optional<Target> target;  // Only for a binary.
    std::optional<bool> is_left_out;
    bool is_unobserved = false;
    os::Observing observing;  // Of an entry's own processes.
  };

  Subject& SubjectOf(const Target& target);
  Subject& SubjectOf(const Entry& entry);
  Target TargetOf(const Subject& subject) const;
  const Footprint* PassOf(const Subject& subject);
  // Completes "it runs, since". Empty if it need not.
  std::string WhyRun(const Subject& subject);
  bool LeavesOut(Subject& subject);
  bool CanObserve(const Subject& subject);
  os::Observing NewObservation(const Target& target, bool has_turns);
  static Observation& ObservationOf(const os::Observing& observing) {
    return static_cast<Observation&>(*observing.listener);
  }
  Footprint FootprintOf(const Subject& subject, Observation& observation);

  const Job& job_;
  std::function<Target(const Entry&)> describe_;
  bool may_leave_out_ = false;
  std::string round_;

  FactStore store_;
  FileStates states_;
  VariableFacts variables_;
  std::map<std::string, Passes> passes_;  // By history file.
  size_t running_ = 0;                    // Processes.
  // How facts were found to be, since the last of those ended.
  std::map<const Fact*, bool> holding_;
  std::map<std::string, Subject> subjects_;  // By key.
  std::map<const Entry*, Subject*> entries_;
  std::vector<std::string> left_out_;
  std::map<std::string, std::vector<std::string>> reasons_;  // With names.
  std::unique_ptr<os::Observer> observer_;  // Its thread uses the above.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_UNCHANGED_H_
