#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "gtest_parallel/report/console/attempt_text.h"
#include "gtest_parallel/report/console/banners.h"

namespace gtest_parallel::internal {
namespace {

// With the wait for the next Flush, well within two seconds.
constexpr Duration kTimeUntilNamed = std::chrono::milliseconds(1500);
constexpr Duration kTimeUntilNamedInBrief = std::chrono::minutes(1);

// In process, tests print their own output and failures. The next bytes on the
// stream may then be a test's or a debugger's, so nothing is held back.
class GtestConsole final : public BannerConsole {
 public:
  GtestConsole(const Style& style, Sink sink, bool in_process)
      : BannerConsole(style, std::move(sink)), in_process_(in_process) {
    if (in_process) HoldNothingBack();
  }

  void TestStarted(int worker, TestId test) override {
    if (in_process_) {
      OpenBlock(test);
      Write();
      return;
    }
    TextConsole::TestStarted(worker, test);
    if (open_ == test) open_.reset();
  }

  void AttemptSoFar(TestId test, const Attempt& attempt) override {
    if (out().style().brief || in_process_) return;
    if (open_ != test) OpenBlock(test);
    Attempt lines = attempt;
    lines.output.resize(
        std::max(lines.output.rfind('\n') + 1,
                 lines.parts.empty() ? 0 : lines.parts.back().output_position));
    PrintOutputAndParts(out(), lines.output, lines.parts, shown_);
    shown_ = std::move(lines);
  }

  void AttemptFailed(const TestResult& result) override {
    StartBlock(result);
    PrintRerunLine(out(), catalog(), result);
    WriteIfFull();
  }

  void PhasePrinted(int /*worker*/, absl::string_view output) override {
    if (in_process_) return;
    out().AddOutput(output);
    out().EndLine();
    WriteIfFull();
  }

 private:
  bool ShowsTestsInOrder() const override {
    return in_process_ ||
           (record().workers == 1 && catalog().binaries.size() == 1);
  }

  void Refresh(Duration now) override {
    NameLongRunning(
        now, out().style().brief ? kTimeUntilNamedInBrief : kTimeUntilNamed,
        open_);
    Write();
  }

  void ShowResult(const TestResult& result, bool new_attempt) override {
    if (HasResultLine(result)) {
      if (new_attempt || result.attempts.empty()) StartBlock(result);
      PrintResult(out(), record(), result);
    }
    LeaveTest(result);
  }

  void ShowError(const RunError& error) override {
    // A phase that only fails an assertion also reaches PhasePrinted.
    const bool is_printed =
        error.kind == RunError::Kind::kFailure && !error.worker.empty();
    const Unseen unseen = is_printed ? Unseen::kParts : Unseen::kOutputAndParts;
    PrintError(out(), catalog(), error,
               in_process_ ? Unseen::kNeither : unseen);
  }

  void OpenBlock(TestId test) {
    EnterTest(test);
    PrintRunLine(out(), catalog(), test);
    open_ = test;
    shown_.output.clear();
    shown_.parts.clear();
  }

  void StartBlock(const TestResult& result) {
    if (open_ != result.test) OpenBlock(result.test);
    if (!in_process_ && !result.attempts.empty()) {
      const Attempt& attempt = result.attempts.back();
      // What a test prints itself stays, since CTest may judge a run by it.
      const bool hides_skips =
          out().style().brief && attempt.outcome == Outcome::kSkipped;
      PrintOutputAndParts(out(), attempt.output,
                          hides_skips ? std::vector<Part>() : attempt.parts,
                          shown_);
    }
    PrintCause(out(), result);
    open_.reset();
  }

  const bool in_process_;
  // The test whose block has begun but not ended, and what the block has shown.
  std::optional<TestId> open_;
  Attempt shown_;
};

}  // namespace

std::unique_ptr<TextConsole> MakeGtestConsole(const Style& style, Sink sink) {
  return std::make_unique<GtestConsole>(style, std::move(sink),
                                        /*in_process=*/false);
}

std::unique_ptr<TextConsole> MakeInProcessConsole(const Style& style,
                                                  Sink sink) {
  return std::make_unique<GtestConsole>(style, std::move(sink),
                                        /*in_process=*/true);
}

}  // namespace gtest_parallel::internal
