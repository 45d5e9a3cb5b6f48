// The consoles, apart from the real stdout. console.h picks one.

#ifndef GTEST_PARALLEL_REPORT_CONSOLE_TEXT_CONSOLE_H_
#define GTEST_PARALLEL_REPORT_CONSOLE_TEXT_CONSOLE_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/reporter.h"
#include "gtest_parallel/report/console/printer.h"

namespace gtest_parallel::internal {

using Sink = std::function<void(absl::string_view)>;

// What the consoles share: a buffer, what is running, notices and the summary.
class TextConsole : public Reporter {
 public:
  TextConsole(const Style& style, Sink sink)
      : out_(style), sink_(std::move(sink)) {}

  // It hears, after the console, the events that MakeResultStream needs.
  void AddStream(std::unique_ptr<Reporter> stream) {
    stream_ = std::move(stream);
  }

  void RunStarted(const RunRecord& record) override;
  void IterationStarted(int64_t iteration, int seed) final;
  void TestStarted(int worker, TestId test) override {
    running_[worker] = {test, kNever};
  }
  void WorkerLeftTest(int worker) final { running_.erase(worker); }
  void TestSettled(const TestResult& result, bool new_attempt) final;
  void ErrorRecorded(const RunError& error) final;
  void Noticed(absl::string_view line) final;
  void Warned(absl::string_view line) final;
  void StacksArrived(absl::string_view stacks) final;
  void Flush(Duration now) final;
  void RunFinished(const RunRecord& record) override;

 protected:
  struct Running {
    TestId test;
    Duration since;  // The first Flush that saw it.
  };

  // How this kind of console shows each event.
  virtual void ShowIteration(int64_t iteration, int seed) = 0;
  virtual void ShowResult(const TestResult& result, bool new_attempt) = 0;
  virtual void ShowError(const RunError& error) = 0;
  // Shows what is running, and writes.
  virtual void Refresh(Duration /*now*/) { Write(); }

  // Names, once, each test but `shown` that has run for so long. Whoever kills
  // the run will want to know what it was waiting for.
  void NameLongRunning(Duration now, Duration patience,
                       std::optional<TestId> shown = {});

  std::map<int, Running>& running() { return running_; }  // By worker.
  Printer& out() { return out_; }
  const RunRecord& record() const { return *record_; }
  const Catalog& catalog() const { return record_->catalog; }
  const Sink& sink() const { return sink_; }

  // Passes on what has gathered in out(), which ends with a whole line.
  virtual void Write();
  void WriteIfFull() {
    if (out_.text().size() > buffer_size_) Write();
  }
  void HoldNothingBack() { buffer_size_ = 0; }

 private:
  bool MayNotSaySkipped() const;

  Printer out_;
  std::map<int, Running> running_;
  Sink sink_;
  size_t buffer_size_ = 64 * kKiB;
  std::unique_ptr<Reporter> stream_ = std::make_unique<Reporter>();
  const RunRecord* record_ = nullptr;
  bool has_one_test_ = false;
  bool is_finished_ = false;
};

// GoogleTest's own lines, each test's block whole.
std::unique_ptr<TextConsole> MakeGtestConsole(const Style& style, Sink sink);

// Only what went wrong, above one live line of at most `columns()`. With no
// `columns` there is no live line.
std::unique_ptr<TextConsole> MakeProgressConsole(const Style& style, Sink sink,
                                                 std::function<int()> columns);

// A line for each entry of a build tree, or else for each binary, and the
// output of what went wrong.
std::unique_ptr<TextConsole> MakeEntriesConsole(const Style& style, Sink sink);
// Lines as they arrive, each after its worker's name.
std::unique_ptr<TextConsole> MakeLiveConsole(const Style& style, Sink sink);

// For tests that write to the same stream, and print their own failures.
std::unique_ptr<TextConsole> MakeInProcessConsole(const Style& style,
                                                  Sink sink);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CONSOLE_TEXT_CONSOLE_H_
