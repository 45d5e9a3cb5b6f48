#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>

#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/report/console/attempt_text.h"
#include "gtest_parallel/report/console/banners.h"
#include "gtest_parallel/report/console/text_console.h"

namespace gtest_parallel::internal {
namespace {

// With the wait for the next Flush, well within two seconds.
constexpr Duration kTimeUntilNamed = std::chrono::milliseconds(1500);

class GtestConsole final : public TextConsole {
 public:
  using TextConsole::TextConsole;

  void RunStarted(const RunRecord& record) override {
    TextConsole::RunStarted(record);
    banners_.emplace(out(), record,
                     record.workers == 1 && catalog().binaries.size() == 1);
  }

  void IterationStarted(int64_t iteration, int seed) override {
    banners_->StartIteration(iteration, seed);
    WriteIfFull();
  }

  void BinaryAdded(BinaryId binary) override { banners_->AddBinary(binary); }

  void TestStarted(int worker, TestId test) override {
    TextConsole::TestStarted(worker, test);
    if (open_ && open_->test == test) open_.reset();
  }

  void AttemptSoFar(TestId test, const Attempt& attempt) override {
    if (out().style().brief || IsQuiet()) return;
    if (!open_ || open_->test != test) OpenBlock(test);
    Attempt lines = attempt;
    lines.output.resize(
        std::max(lines.output.rfind('\n') + 1,
                 lines.parts.empty() ? 0 : lines.parts.back().output_position));
    PrintWhatFollows(out(), lines, open_->shown);
    open_->shown = std::move(lines);
  }

  // Whoever kills the run will want to know what it was waiting for.
  void Flush(Duration now) override {
    for (auto next = running().begin(); next != running().end();) {
      auto& [worker, slot] = *next++;
      if (open_ && open_->test == slot.test) continue;
      slot.since = std::min(slot.since, now);
      if (now - slot.since < kTimeUntilNamed) continue;
      out().StartLine(Color::kNone, "[ RUNNING  ] ");
      PrintName(out(), catalog(), slot.test);
      out().Add(", on ", WorkerName(worker), "\n");
      running().erase(std::prev(next));  // It is named once.
    }
    Write();
  }

  void AttemptFailed(const TestResult& result) override {
    StartBlock(result);
    PrintRerunLine(out(), catalog(), result);
    WriteIfFull();
  }

  void TestSettled(const TestResult& result, bool new_attempt) override {
    if (HasResultLine(result)) {
      if (new_attempt || result.attempts.empty()) StartBlock(result);
      PrintResult(out(), catalog(), result);
    }
    banners_->LeaveTest(result);
    WriteIfFull();
  }

  void PhasePrinted(int /*worker*/, absl::string_view output) override {
    if (IsQuiet()) return;
    out().AddOutput(output);
    out().EndLine();
    WriteIfFull();
  }

  void ErrorRecorded(const RunError& error) override {
    // A phase that only fails an assertion also reaches PhasePrinted.
    PrintError(out(), catalog(), error,
               error.kind == RunError::Kind::kFailure &&
                       !error.worker.empty() && !IsQuiet()
                   ? Unseen::kParts
                   : Unseen::kOutputAndParts);
    WriteIfFull();
  }

  void RunFinished(const RunRecord& record) override {
    banners_->Finish();
    TextConsole::RunFinished(record);
  }

 private:
  // A block whose test has not ended.
  struct Open {
    TestId test;
    Attempt shown;
  };

  // As CTest does, it shows no output of what passes, unless it is asked for.
  bool IsQuiet() const { return record().settings.is_quiet; }

  void OpenBlock(TestId test) {
    banners_->EnterTest(test);
    PrintRunLine(out(), catalog(), test);
    open_ = Open{test, {}};
  }

  void StartBlock(const TestResult& result) {
    if (!open_ || open_->test != result.test) OpenBlock(result.test);
    if (!result.attempts.empty() &&
        !(IsQuiet() && result.attempts.back().outcome == Outcome::kPassed)) {
      PrintWhatFollows(out(), result.attempts.back(), open_->shown);
      PrintAttempt(out(), result.attempts.back(), Unseen::kNeither);
    }
    open_.reset();
  }

  std::optional<Open> open_;
  std::optional<Banners> banners_;
};

}  // namespace

std::unique_ptr<Reporter> MakeGtestConsole(const Style& style, Sink sink) {
  return std::make_unique<GtestConsole>(style, std::move(sink));
}

}  // namespace gtest_parallel::internal
