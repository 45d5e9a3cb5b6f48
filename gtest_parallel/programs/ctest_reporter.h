// Tells of a run as CTest does, entry by entry, on the console and in files.
//
// The run's events are about tests. Those of an entry that runs by its own
// command all come at once, when it has ended; those of one that shares
// processes are counted. What goes wrong in a shared process may be known only
// after its entries' lines. They then get a second line, and that one counts.

#ifndef GTEST_PARALLEL_PROGRAMS_CTEST_REPORTER_H_
#define GTEST_PARALLEL_PROGRAMS_CTEST_REPORTER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "absl/status/status.h"
#include "gtest_parallel/drivers/command/command_driver.h"
#include "gtest_parallel/model/reporter.h"
#include "gtest_parallel/programs/ctest_files.h"
#include "gtest_parallel/programs/ctest_results.h"
#include "gtest_parallel/programs/tree_request.h"
#include "gtest_parallel/report/console/printer.h"
#include "gtest_parallel/report/console/text_console.h"
#include "gtest_parallel/report/ctest/lines.h"

namespace gtest_parallel::internal {

class CtestReporter final : public Reporter {
 public:
  // `out` and `errors` get what CTest would write to stdout and to stderr. The
  // request must outlive it, and has its final choices when the run starts.
  CtestReporter(const TreeRequest& request, CtestFiles files,
                const Style& style, Sink out, Sink errors);

  // For the driver that runs entries by their own commands.
  EntryListener Listener();
  // Once the run has finished: whether the files could be written.
  const absl::Status& written() const { return written_; }

  void RunStarted(const RunRecord& record) override;
  void BinaryAdded(BinaryId binary) override;
  void TestStarted(int worker, TestId test) override;
  void AttemptFailed(const TestResult& result) override;
  void TestSettled(const TestResult& result, bool new_attempt) override;
  void OutputArrived(int worker, absl::string_view bytes) override;
  void Noticed(absl::string_view line) override;
  void Warned(absl::string_view line) override;
  void StacksArrived(absl::string_view stacks) override;
  void Flush(Duration now) override;
  void RunFinished(const RunRecord& record) override;

 private:
  struct Progress {
    const Entry* entry = nullptr;
    size_t number = 0;
    // If it shares processes: how many tests it has, whose, and where they ran.
    size_t shared_tests = 0;
    BinaryId binary = 0;
    std::set<ProcessId> processes;
    std::set<size_t>
        errors;  // Those of the record that it has been failed for.

    std::optional<absl::Time> started;  // The round that is open.
    Duration elapsed{};
    EntryRound round;
    std::map<ProcessId, EntryListener::Ended> ended;  // In no round so far.
    size_t attempts = 0;  // Of the test that last failed.
    bool will_rerun = false;
    std::string unfinished_line;  // Under -V.

    int rounds = 0;
    std::optional<CtestResult> result;
    bool has_failed = false;  // And will not run again for that.
  };

  Progress& ProgressOf(TestId test);
  void AddToRound(Progress& progress, const TestResult& result);
  void Begin(Progress& progress);
  void ShowDisabledBefore(size_t number);
  void ShowLines(Progress& progress, absl::string_view bytes);
  // Ends the rounds whose tests have all been heard of.
  void EndRounds();
  void EndRound(Progress& progress);
  void Show(Progress& progress, CtestResult result, bool is_counted);
  bool HasProcessRunning(const Progress& progress) const;
  // Those of its shared processes. False if there are none.
  bool AddNewErrors(Progress& progress, CtestResult& result);
  void ShowLateErrors();
  void EndUnstarted();
  void Write();

  const TreeRequest& request_;
  const CtestOptions& options_ = request_.options;
  CtestFiles files_;
  Printer out_;
  const Sink sink_;
  const Sink errors_;
  const RunRecord* record_ = nullptr;
  size_t entries_in_tree_ = 0;
  CtestColumns columns_;
  std::vector<Progress> all_;  // In the order of their numbers.
  std::unordered_map<const Entry*, Progress*> by_entry_;
  std::map<int, Progress*> by_worker_;  // Those that run by their own commands.
  std::vector<Progress*> ending_;
  size_t done_ = 0;           // So many have a result.
  size_t next_disabled_ = 0;  // None before this place is still to be shown.
  absl::Status written_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROGRAMS_CTEST_REPORTER_H_
