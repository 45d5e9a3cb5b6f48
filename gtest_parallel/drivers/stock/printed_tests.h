#ifndef GTEST_PARALLEL_DRIVERS_STOCK_PRINTED_TESTS_H_
#define GTEST_PARALLEL_DRIVERS_STOCK_PRINTED_TESTS_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gtest_parallel/drivers/log_reader.h"
#include "gtest_parallel/drivers/stock/printout.h"
#include "gtest_parallel/model/result.h"

namespace gtest_parallel::internal {

// Follows a GoogleTest program that runs by another's command, and so has only
// its printer to tell us of its tests. That explains a verdict and blames a
// test, but passes nothing: a test may print anything, and a main nothing.
class PrintedTests {
 public:
  // Bytes of the log, and what they belong to.
  struct Stretch {
    uint64_t begin = 0;
    uint64_t end = 0;
    std::string test = {};                // Empty outside tests.
    std::optional<Outcome> outcome = {};  // Once the test has ended.
    Duration start{};
    Duration elapsed{};
  };

  explicit PrintedTests(LogReader& log) : log_(log), printout_(log) {}

  // Reads the lines that are new. `now` counts from the process's start.
  void Read(Duration now);

  // In order. The last one reaches to the end of the log.
  const std::vector<Stretch>& stretches() const { return stretches_; }
  // The test that has started and not ended, or "".
  const std::string& running() const { return stretches_.back().test; }
  // Its output and failures, without the printer's own lines.
  Attempt AttemptOf(const std::vector<const Stretch*>& stretches) const;

  // Whether it has said how many tests it will run, and later summed them up.
  bool has_begun() const { return announced_.has_value(); }
  bool has_summed_up() const { return has_summed_up_; }
  size_t unstarted() const {
    return announced_.value_or(0) - std::min(started_, announced_.value_or(0));
  }
  // Under --gtest_brief this is all that is known of single tests.
  bool names_failure() const { return names_failure_; }
  // Empty in a shard, whose tests a narrower filter would deal out anew.
  const std::string& filter() const { return filter_; }

 private:
  void TakeOutsideTests(const PrintedLine& line, Duration now);

  LogReader& log_;
  Printout printout_;
  std::vector<Stretch> stretches_ = {Stretch()};
  Duration last_end_{};
  std::optional<size_t> announced_;
  size_t started_ = 0;
  bool has_summed_up_ = false;
  bool names_failure_ = false;
  std::string filter_ = "*";
};

// Moves the failures and skips that the printer has put in the output to the
// attempt's parts, as far as they fit its outcome.
void ExtractParts(Attempt& attempt);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_STOCK_PRINTED_TESTS_H_
