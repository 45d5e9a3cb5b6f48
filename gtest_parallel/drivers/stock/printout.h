// A stock binary's output. Its stream has no handshake, so the size of the file
// when an event is heard says nothing. What GoogleTest's printer wrote does:
// each line is there before the event that follows it is sent.

#ifndef GTEST_PARALLEL_DRIVERS_STOCK_PRINTOUT_H_
#define GTEST_PARALLEL_DRIVERS_STOCK_PRINTOUT_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "gtest_parallel/drivers/log_reader.h"
#include "gtest_parallel/model/events.h"
#include "gtest_parallel/model/result.h"

namespace gtest_parallel::internal {

// Reads the output from front to back. Where a line that it looks for is
// missing, as when a main has removed the printer, output may go to the wrong
// test; no verdict depends on it being there.
class Printout {
 public:
  explicit Printout(const LogReader& log) : log_(log) {}

  uint64_t position() const { return position_; }

  // What was printed before the test's "[ RUN" line, less GoogleTest's own
  // lines.
  Excerpt TakeUpToStart(const std::string& test);

  // What was printed before `part`, whose is_skip it sets by how it was
  // printed. Nothing if it was not.
  std::optional<Excerpt> TakeUpToPart(Part& part);

  // What was printed before the test's line for `outcome`. Nothing if there is
  // none.
  std::optional<Excerpt> TakeUpToResult(const std::string& test,
                                        Outcome outcome);

  // For a test that has no result line: all there is, short of a report of
  // leaks. The process may be at its exit by now, and that report is no test's.
  Excerpt TakeUpToLeaks();

  Excerpt TakeRest();

 private:
  std::optional<uint64_t> Find(absl::string_view text, uint64_t from);
  // At least `size` bytes from `at`, if the file has them.
  absl::string_view Window(uint64_t at, size_t size);
  Excerpt Take(uint64_t end, uint64_t resume);

  const LogReader& log_;
  uint64_t position_ = 0;
  uint64_t window_start_ = 0;
  std::string window_;
};

// Less the lines that GoogleTest prints outside tests. They tell of one batch,
// and could be taken to tell of the run.
Excerpt WithoutBanners(Excerpt excerpt);

// Passes bytes on to `echo` in whole lines, less those of GoogleTest's printer
// that tell of the batch. Each test's own lines stay: only they are in step
// with its output.
std::function<void(absl::string_view)> EchoWithoutPrinter(
    std::function<void(absl::string_view)> echo);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_STOCK_PRINTOUT_H_
