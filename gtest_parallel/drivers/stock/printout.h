// The one reader of what GoogleTest's printer writes. A test may print the same
// lines, and a main may remove the printer. So a line explains a verdict or
// blames a test, and alone it never passes what has failed.

#ifndef GTEST_PARALLEL_DRIVERS_STOCK_PRINTOUT_H_
#define GTEST_PARALLEL_DRIVERS_STOCK_PRINTOUT_H_

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "gtest_parallel/drivers/log_reader.h"
#include "gtest_parallel/model/events.h"
#include "gtest_parallel/model/result.h"

namespace gtest_parallel::internal {

struct PrintedLine {
  enum class Kind : uint8_t {
    kBanner,  // Any other that has a tag.
    kFilter,
    kShard,
    kRun,    // It opens the run, or with a time sums it up.
    kSuite,  // Likewise.
    kTestStart,
    kResult,  // The summary repeats those that did not pass.
    kPart,    // The heading of a failure or a skip.
    kLeaks,   // Not the printer's: a report of leaked mocks or memory.
  };

  // Whether it is the result of the test of that name.
  bool Ends(absl::string_view test) const;

  Kind kind = Kind::kBanner;
  // Its bytes. A test need not end its last line, so it may begin within one.
  uint64_t begin = 0;
  uint64_t end = 0;
  std::string text;  // What follows its tag. Of a part, what precedes its word.
  Outcome outcome = Outcome::kPassed;  // Of a result or a part.
  std::optional<std::chrono::milliseconds> elapsed;
};

// `line` has no newline, and starts at that byte of the output.
std::optional<PrintedLine> ParseLine(absl::string_view line, uint64_t at = 0);

// A failure at that place: "a.cc:7", "unknown file".
Part PartAt(absl::string_view place, absl::string_view message);

// Reads a process's output from front to back, in one of two ways.
class Printout {
 public:
  explicit Printout(LogReader& log) : log_(log) {}

  // Where there is only the printer: its next line within `size` bytes. While a
  // test runs that can only be a part or its own result, so the lines of a
  // GoogleTest program that it starts are just its output. Until the program
  // `has_begun`, no test counts as running.
  std::optional<PrintedLine> Next(uint64_t size, bool has_begun = true);

  // Where a stream says what happens, these find it in the output. The stream
  // has no handshake, so the size of the log when an event is heard says
  // nothing. But each line is there before the event that follows it is sent.
  // Each takes from the log what was printed before its line, if there is one.

  // Less GoogleTest's own lines.
  Excerpt TakeUpToStart(const std::string& test);
  // `is_near` ends the search at the next result.
  std::optional<Excerpt> TakeUpToPart(absl::string_view place,
                                      absl::string_view message, bool is_near,
                                      bool& is_skip);
  std::optional<Excerpt> TakeUpToResult(const std::string& test,
                                        Outcome outcome);
  // For a test that has no result line: all there is, short of a report of
  // leaks. The process may be at its exit by now, and that report is no test's.
  Excerpt TakeUpToLeaks();

 private:
  void Read(uint64_t size);
  // Null if no line that is ahead is wanted.
  const PrintedLine* Find(
      const std::function<bool(const PrintedLine&)>& is_wanted);
  Excerpt Take(uint64_t end, uint64_t resume);

  LogReader& log_;
  uint64_t seen_ = 0;
  uint64_t parsed_ = 0;  // Less than `seen_` by a line that has not ended.
  std::deque<PrintedLine> ahead_;
  std::string running_;  // For Next.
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
