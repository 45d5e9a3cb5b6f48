#ifndef GTEST_PARALLEL_COORDINATOR_UNCHANGED_H_
#define GTEST_PARALLEL_COORDINATOR_UNCHANGED_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gtest_parallel/coordinator/fates.h"
#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/footprint/comparer.h"
#include "gtest_parallel/footprint/observation.h"
#include "gtest_parallel/footprint/passes.h"
#include "gtest_parallel/footprint/variables.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/os/observer.h"

namespace gtest_parallel::internal {

// For --parallel_only_changed: observes binaries, entries and spread tests, and
// finds those that have passed and whose footprints still hold. In a run
// without the flag or a watch, it only sees to it that what fails loses its
// pass.
//
// unchanged.cc decides and observes; new_passes.cc has Finish.
class Unchanged {
 public:
  // Null if there is no history. A note says why a flag has no effect. `code`
  // may be null.
  static std::shared_ptr<Unchanged> For(const Job& job,
                                        std::shared_ptr<CodeReader> code,
                                        std::vector<std::string>& notes);

  Unchanged(const Job& job, std::shared_ptr<CodeReader> code)
      : job_(job), code_(std::move(code)) {}

  // In a build tree: what an entry is started with.
  void DescribeEntriesBy(std::function<Target(const Entry&)> describe) {
    describe_ = std::move(describe);
  }

  bool MayLeaveOut() const { return may_leave_out_; }
  // Whether the entry could be left out, were its turn now.
  bool Holds(const Entry& entry) { return Holds(SubjectOf(entry)); }
  // When its turn has come. The first answer stays.
  bool LeavesOut(const Target& target) { return LeavesOut(SubjectOf(target)); }
  bool LeavesOut(const Entry& entry) { return LeavesOut(SubjectOf(entry)); }
  // Likewise: those of a binary's tests that need not run.
  std::set<TestId> LeftOutOf(const std::vector<TestId>& tests,
                             const Catalog& catalog, const Policies& policies);
  bool HasLeftOut() const { return has_left_out_; }
  // Whether anything that it has been asked about has passed before.
  bool KnowsPasses() const { return knows_passes_; }

  // Before the target's first process starts. `entries` are those it may run.
  void Observe(Target& target, const std::vector<const Entry*>& entries = {});
  bool HasSetUp(const Target& target, const Suite& suite) const {
    return code_->HasSetUp(target.PathOf(target.path), suite.name);
  }
  // Around each process of the target, which may be an entry's own.
  os::Observing BeginProcess(const Target& target, const Entry* entry,
                             const std::string& run_folder);
  void NoteLease(const std::vector<TestId>& tests, const Catalog& catalog,
                 const os::Observing& observing);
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
  // A binary, an entry, or a spread test of either.
  struct Subject {
    std::string name;
    PassKey key;
    std::string history_file;
    const Entry* entry = nullptr;
    std::optional<Target> target;  // Only for a binary.
    Subject* whole = nullptr;      // Only for a test.
    bool has_tests = false;        // They are judged in its place.
    std::string command;           // Its hash, once that is known.
    // The first that differs from each list, or nothing.
    std::map<const Facts*, std::string> changed_variables;

    std::optional<bool> is_left_out;
    std::string why_run;  // Completes "it runs, since".
    std::vector<std::string> changed;
    std::optional<Footprint> renewed;  // Its pass, for the files of today.

    bool is_unobserved = false;
    // Of its own processes. Those of an entry have one between them.
    std::vector<os::Observing> observings;
  };

  // What Finish gathers.
  struct Ending {
    const RunRecord& record;
    const Fates fates;
    std::map<std::string, PassNews> news = {};  // By history file.
    std::set<std::string> mistaken = {};        // Likewise.
    std::vector<std::string> warnings = {};
  };

  Subject& SubjectOf(const Target& target);
  Subject& SubjectOf(const Entry& entry);
  Subject& SubjectOf(TestId id, const Catalog& catalog);
  bool IsRecordedAlone(TestId test, const Catalog& catalog) const;
  Target TargetOf(const Subject& subject) const;
  std::string CommandOf(Subject& subject) const;
  PassFile& PassFileOf(const std::string& history_file);
  const Footprint* PassOf(const Subject& subject) {
    return PassFileOf(subject.history_file).Find(subject.key);
  }

  std::string WhyRun(Subject& subject);
  bool Holds(Subject& subject);
  void Settle(Subject& subject, bool holds);
  bool LeavesOut(Subject& subject);

  bool CanObserve(const Subject& subject);
  os::Observing NewObservation(const Target& target,
                               Observation::Options options);
  static Observation& ObservationOf(const os::Observing& observing) {
    return static_cast<Observation&>(*observing.listener);
  }

  void TellWhatWasLeftOut(RunRecord& record);
  void TellWatchOfDataFiles() const;
  Footprint FootprintOf(Subject& subject, std::vector<Footprint> parts);
  std::vector<Footprint> ObservedBy(const std::vector<os::Observing>& all);
  void CheckRecord(Subject& subject, const Fate& fate, Ending& ending);
  void WarnIfObservingMayBeToBlame(const Subject& subject,
                                   const os::Observing& observing,
                                   Ending& ending);
  std::optional<Footprint> Conclude(Subject& subject, const Fate& fate,
                                    const std::optional<Footprint>& footprint,
                                    bool may_pass, Ending& ending);
  void ConcludeWhole(const Target& target, Subject& subject, Fate fate,
                     Ending& ending);

  const Job& job_;
  const std::shared_ptr<CodeReader> code_;
  std::function<Target(const Entry&)> describe_;
  bool may_leave_out_ = false;
  std::string round_;

  FactStore store_;
  FileStates states_;
  Comparer comparer_{store_, states_, code_.get()};
  VariableFacts variables_;
  std::map<std::string, PassFile> pass_files_;  // By history file.
  size_t running_ = 0;                          // Processes.
  std::map<PassKey, Subject> subjects_;
  std::map<const Entry*, Subject*> entries_;
  std::map<BinaryId, Subject*> binaries_;
  std::vector<Subject*> judged_;
  bool has_left_out_ = false;
  bool knows_passes_ = false;
  std::unique_ptr<os::Observer> observer_;  // Its thread uses the above.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_UNCHANGED_H_
