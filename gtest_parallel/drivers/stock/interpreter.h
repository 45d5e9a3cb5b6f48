#ifndef GTEST_PARALLEL_DRIVERS_STOCK_INTERPRETER_H_
#define GTEST_PARALLEL_DRIVERS_STOCK_INTERPRETER_H_

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "absl/status/status.h"
#include "gtest_parallel/drivers/log_reader.h"
#include "gtest_parallel/drivers/stock/json_results.h"
#include "gtest_parallel/drivers/stock/printout.h"
#include "gtest_parallel/drivers/stock/stream.h"
#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/events.h"

namespace gtest_parallel::internal {

// Tells the core of one batch of a stock binary what our own listener would
// have.
//
// The stream says at once which test runs, and whether it passed. It does not
// tell a skip from a failure. A test with a failure in its output has failed;
// any other that did not pass waits for the batch's JSON. If the batch dies
// first, it was skipped only where the printer says so twice: at the skip, and
// in its result line. A main may have removed the printer and the JSON; a suite
// that passes then vouches for its skips. Where nothing tells, it has failed.
class Interpreter {
 public:
  struct Sources {
    const Catalog& catalog;
    LogReader& log;
    // The batch's JSON, if it can be had. `needed` says that a verdict waits
    // for it.
    std::function<std::optional<BatchReport>(bool needed)> report;
    std::function<void(Event, Excerpt)> hear;
  };

  Interpreter(Sources sources, const Lease& lease);

  // Fails if the event does not fit the lease, or what came before it.
  absl::Status Take(const StreamEvent& event);

  // Some builds of GoogleTest take --gtest_stream_result_to and send nothing,
  // as 1.12 does on macOS. This takes the same events from the printer's lines
  // in the first `size` bytes. They begin where it names `filter`, since main
  // may have run another binary before.
  absl::Status TakePrinted(const std::string& filter, uint64_t size);

  bool has_ended() const { return passed_.has_value(); }
  bool is_in_test() const { return flight_.has_value(); }

  // Whether it may be given the next events a moment late. Without the
  // printer's lines, only the time of hearing says whose output is whose.
  bool MayLag() const;

  // After the last event. Returns what the process printed last.
  Excerpt TakeExit(const ExitStatus& status);

 private:
  struct Flight {
    TestId test = 0;
    std::optional<bool> passed;  // Once it has ended.
    bool printed_failure = false;
    bool looks_skipped = true;
    size_t parts = 0;
    // Its only part is what GoogleTest gives a test that it skips unrun.
    bool looks_unrun = false;
    Excerpt last_output;
  };

  absl::Status TakeLine(const PrintedLine& line);
  absl::Status StartSuite(const std::string& name);
  absl::Status StartTest(const std::string& full_name);
  void TakePart(absl::string_view place, absl::string_view message);
  absl::Status EndTest(bool passed,
                       std::optional<std::chrono::milliseconds> elapsed);
  void EndSuite(bool passed);
  void EndIteration(bool passed);
  void EndProgram(bool passed);

  void CloseFlight();
  void Finish(Flight flight, Outcome outcome);
  void Decide(std::optional<BatchReport> report);
  void TellProperties(const BatchReport& report);
  void TellOutsideParts(bool are_skips);
  void Hear(Event event) const { sources_.hear(std::move(event), {}); }

  Sources sources_;
  Printout printout_;
  // For TakePrinted, which reads ahead of the events that it makes.
  Printout printed_;
  bool is_printing_ = false;
  std::optional<PrintedLine> heading_;  // Its message ends at the next line.
  std::unordered_map<std::string, SuiteId> suites_;
  std::map<SuiteId, size_t> unstarted_in_suite_;
  std::multimap<std::string, TestId> unstarted_;  // By full name.
  std::vector<TestId> started_;

  std::optional<SuiteId> suite_;
  size_t undecided_before_suite_ = 0;
  std::optional<Flight> flight_;
  std::vector<Flight> undecided_;
  std::vector<Part>
      unprinted_parts_;      // Outside tests, and not known to be failures.
  bool is_printed_ = false;  // The last test had its result line.
  bool last_looks_unrun_ = false;
  bool environments_told_ = false;
  bool saw_skip_ = false;
  bool saw_failure_ = false;
  bool saw_exception_ = false;  // In the last part, from outside any suite.
  std::optional<bool> passed_;  // GoogleTest's own word on the batch.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_STOCK_INTERPRETER_H_
