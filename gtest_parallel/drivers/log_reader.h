#ifndef GTEST_PARALLEL_DRIVERS_LOG_READER_H_
#define GTEST_PARALLEL_DRIVERS_LOG_READER_H_

#include <sys/types.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/events.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/os/log_file.h"
#include "gtest_parallel/os/pipe.h"
#include "gtest_parallel/protocol/log_size.h"

namespace gtest_parallel::internal {

// Drains the pipe of a process's output into a log, and reads that in the
// stretches that its events mark off, in bounded memory however much there is.
class LogReader {
 public:
  struct Options {
    uint64_t runaway_bytes = UINT64_MAX;
    std::string
        copy_path;  // If set, all output is added to that file in the end.
    std::function<void(absl::string_view)> echo;  // If set, it gets every byte.
  };

  // Much output is kept in `folder`.
  static absl::StatusOr<LogReader> Open(const std::string& folder,
                                        Options options);
  // For output that is in a file already.
  LogReader(os::LogFile file, Options options)
      : file_(std::move(file)), options_(std::move(options)) {}

  const os::LogFile& file() const { return file_; }
  // What the process is to write to. Close it once the process has it.
  int outlet() const { return pipe_.writer(); }
  void CloseOutlet() { pipe_.CloseWriter(); }
  // When this is readable, call Drain. -1 if there is no need.
  int inlet() const { return pipe_.reader(); }
  // For whoever is to drain it from now on.
  os::Pipe TakePipe() { return std::exchange(pipe_, {}); }
  // The process has printed to `other` so far, and goes on to use its pipe.
  void TakeOver(LogReader other) {
    Append(other.file_.Read(0, other.file_.Size()));
    pipe_ = other.TakePipe();
  }
  void ShowSizeIn(LogSize& shown) { (shown_ = &shown)->Show(file_.Size()); }

  // Moves what the pipe holds to the log. False if it held nothing.
  bool Drain();
  // To wake for each line would take a core from a worker each time. So after
  // some output, the next is left to gather for this long, which is less the
  // faster it comes. kNever if none has come lately.
  Duration TimeToGather() const;
  // Whether any process still has the pipe open.
  bool HasWriters();
  // Adds to the log as if the process had printed it.
  void Append(absl::string_view text);

  std::function<void(absl::string_view)>& echo() { return options_.echo; }

  // The bytes from `begin` up to `end`: all, or their head and tail. The tail
  // then starts with any sanitizer's reports from the middle, which none may
  // hide.
  Excerpt Read(uint64_t begin, uint64_t end) const;

  // What was printed since the last call, until the file had `size` bytes.
  Excerpt TakeUpTo(uint64_t size);
  Excerpt TakeRest() { return TakeUpTo(file_.Size()); }
  // Leaves out the bytes before `size`.
  void PassOver(uint64_t size) { taken_ = std::max(taken_, size); }
  uint64_t taken() const { return taken_; }

  // The start of what TakeUpTo would give.
  std::string Untaken(uint64_t size) const;

  // A test or a phase has begun when the file had `size` bytes.
  void StartCountingAt(uint64_t size) { counted_from_ = size; }
  // Drains the pipe, and echoes what is new.
  void CatchUp() {
    Drain();
    EchoUpTo(file_.Size());
  }
  // Echoes what is new. True, once, if the test or phase has printed too much.
  bool Inspect();

  // Once the process has ended.
  void Finish();

 private:
  void EchoUpTo(uint64_t size);

  os::LogFile file_;
  Options options_;
  os::Pipe pipe_;
  LogSize* shown_ = nullptr;
  // On the monotonic clock.
  Duration drained_at_{};
  Duration crowded_at_{};  // When the pipe was last over half full.
  Duration gathers_until_{};
  uint64_t taken_ = 0;
  uint64_t discarded_ = 0;
  uint64_t echoed_ = 0;
  uint64_t counted_from_ = 0;
  bool overflowed_ = false;
};

// An excerpt as one text, with a mark where it is cut.
std::string TextOf(const Excerpt& excerpt);

// Under log_path=STEM a sanitizer writes its reports to STEM.PID, where the
// process's output does not show them.

// The stems that the variables name, for a process that starts in `folder`.
std::vector<std::string> SanitizerLogStems(const os::Variables& variables,
                                           const std::string& folder);

// What the process has written there.
std::string SanitizerLogOf(const std::string& stem, pid_t process);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_LOG_READER_H_
