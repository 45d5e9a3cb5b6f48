#include <map>
#include <memory>
#include <string>
#include <utility>

#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/report/console/attempt_text.h"
#include "gtest_parallel/report/console/banners.h"

namespace gtest_parallel::internal {
namespace {

// A longer line is broken, so that a worker that never ends one costs no more.
constexpr size_t kLongestLine = 16 * kKiB;

bool IsStockVerdict(Verdict verdict) {
  return verdict == Verdict::kPassed || verdict == Verdict::kSkipped ||
         verdict == Verdict::kFailed;
}

class LiveConsole final : public BannerConsole {
 public:
  LiveConsole(const Style& style, Sink sink)
      : BannerConsole(style, std::move(sink)), block_(style) {}

  void TestStarted(int worker, TestId test) override {
    if (PrintsItsOwnLines(test)) return;
    PrintRunLine(block_, catalog(), test);
    PrintBlock(worker);
  }

  void OutputArrived(int worker, absl::string_view bytes) override {
    std::string& held = held_[worker];
    while (!bytes.empty()) {
      // One byte more than fits, to see whether the line ends just there.
      const size_t room = kLongestLine - held.size();
      const size_t end = bytes.substr(0, room + 1).find('\n');
      const absl::string_view piece =
          bytes.substr(0, end == absl::string_view::npos ? room : end + 1);
      held.append(piece.data(), piece.size());
      bytes.remove_prefix(piece.size());
      if (end != absl::string_view::npos || !bytes.empty()) Release(worker);
    }
  }

  void AttemptFailed(const TestResult& result) override {
    PrintLastAttempt(result);
    PrintRerunLine(block_, catalog(), result);
    PrintBlock(WorkerOf(result));
  }

  void PhasePrinted(int worker, absl::string_view /*output*/) override {
    Release(worker);
  }

  void RunFinished(const RunRecord& record) override {
    for (const auto& [worker, held] : held_) Release(worker);
    BannerConsole::RunFinished(record);
  }

 private:
  bool ShowsTestsInOrder() const override { return false; }

  void ShowResult(const TestResult& result, bool new_attempt) override {
    if (new_attempt) {
      PrintLastAttempt(result);
      if (!PrintsItsOwnLines(result.test) || !IsStockVerdict(result.verdict)) {
        PrintResult(block_, record(), result);
      }
      PrintBlock(WorkerOf(result));
    } else if (HasResultLine(result)) {
      PrintResult(out(), record(), result);
    }
    LeaveTest(result);
  }

  void ShowError(const RunError& error) override {
    for (const auto& [worker, held] : held_) {
      if (WorkerName(worker) == error.worker) Release(worker);
    }
    PrintError(out(), catalog(), error,
               error.worker.empty() ? Unseen::kOutputAndParts : Unseen::kParts);
  }

  // A stock binary's output runs ahead of the events that we hear, so its own
  // lines and failures are passed on, and we add only what it cannot know.
  bool PrintsItsOwnLines(TestId test) const {
    return catalog().BinaryOf(test).abilities.is_stock;
  }

  void PrintLastAttempt(const TestResult& result) {
    if (!PrintsItsOwnLines(result.test))
      PrintOutputAndParts(block_, "", result.attempts.back().parts);
    PrintCause(block_, result);
  }

  int WorkerOf(const TestResult& result) const {
    return record().processes[result.attempts.back().process].worker;
  }

  void StartLine(int worker) { out().Add('[', WorkerName(worker), "] "); }

  // Prints the worker's held line, finished or not.
  void Release(int worker) {
    std::string& held = held_[worker];
    if (held.empty()) return;
    StartLine(worker);
    out().AddOutput(held);
    out().EndLine();
    held.clear();
    WriteIfFull();
  }

  // Prints block_ as the worker's, after all that the worker has written.
  void PrintBlock(int worker) {
    Release(worker);
    block_.EndLine();
    for (absl::string_view rest = block_.text(); !rest.empty();) {
      const size_t length = rest.find('\n') + 1;
      StartLine(worker);
      out().Add(rest.substr(0, length));
      rest.remove_prefix(length);
    }
    block_.Clear();
    WriteIfFull();
  }

  Printer block_;
  std::map<int, std::string> held_;  // Each worker's unfinished line.
};

}  // namespace

std::unique_ptr<TextConsole> MakeLiveConsole(const Style& style, Sink sink) {
  return std::make_unique<LiveConsole>(style, std::move(sink));
}

}  // namespace gtest_parallel::internal
