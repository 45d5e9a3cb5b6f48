// The three consoles, apart from the real stdout. console.h picks one.

#ifndef GTEST_PARALLEL_REPORT_CONSOLE_TEXT_CONSOLE_H_
#define GTEST_PARALLEL_REPORT_CONSOLE_TEXT_CONSOLE_H_

#include <functional>
#include <map>
#include <memory>
#include <utility>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/reporter.h"
#include "gtest_parallel/report/console/printer.h"

namespace gtest_parallel::internal {

using Sink = std::function<void(absl::string_view)>;

// GoogleTest's own lines, each test's block whole.
std::unique_ptr<Reporter> MakeGtestConsole(const Style& style, Sink sink);

// Only what went wrong, above one live line of at most `columns()`. With no
// `columns` there is no live line.
std::unique_ptr<Reporter> MakeProgressConsole(const Style& style, Sink sink,
                                              std::function<int()> columns);

// Lines as they arrive, each after its worker's name.
std::unique_ptr<Reporter> MakeLiveConsole(const Style& style, Sink sink);

// For tests that write to the same stream, and print their own failures.
std::unique_ptr<Reporter> MakeInProcessConsole(const Style& style, Sink sink);

// What they share: a buffer, what is running, notices and the summary.
class TextConsole : public Reporter {
 public:
  TextConsole(const Style& style, Sink sink)
      : out_(style), sink_(std::move(sink)) {}

  void RunStarted(const RunRecord& record) override;
  void TestStarted(int worker, TestId test) override {
    running_[worker] = {test, kNever};
  }
  void WorkerLeftTest(int worker) override { running_.erase(worker); }
  void Noticed(absl::string_view line) override;
  void Warned(absl::string_view line) override;
  void Glimpsed(absl::string_view stacks) override {
    out_.AddIndented(stacks);
    Write();
  }
  void Flush(Duration /*now*/) override { Write(); }
  void RunFinished(const RunRecord& record) override;

 protected:
  struct Running {
    TestId test;
    Duration since;  // The first Flush that saw it.
  };

  std::map<int, Running>& running() { return running_; }  // By worker.
  Printer& out() { return out_; }
  const RunRecord& record() const { return *record_; }
  const Catalog& catalog() const { return record_->catalog; }
  const Sink& sink() const { return sink_; }

  // Passes on what has gathered in out(), which ends with a whole line.
  virtual void Write();
  void WriteIfFull() {
    if (out_.text().size() > 64 * kKiB) Write();
  }

 private:
  bool MayNotSaySkipped() const;

  Printer out_;
  std::map<int, Running> running_;
  Sink sink_;
  const RunRecord* record_ = nullptr;
  bool has_one_test_ = false;
  bool is_finished_ = false;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CONSOLE_TEXT_CONSOLE_H_
