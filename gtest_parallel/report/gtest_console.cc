#include <memory>
#include <optional>
#include <utility>

#include "gtest_parallel/report/attempt_text.h"
#include "gtest_parallel/report/banners.h"
#include "gtest_parallel/report/text_console.h"

namespace gtest_parallel::internal {
namespace {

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
    out().AddOutput(output);
    out().EndLine();
    WriteIfFull();
  }

  void ErrorRecorded(const RunError& error) override {
    // A phase that only fails an assertion also reaches PhasePrinted.
    PrintError(out(), catalog(), error,
               error.kind == RunError::Kind::kFailure
                   ? Unseen::kParts
                   : Unseen::kOutputAndParts);
    WriteIfFull();
  }

  void RunFinished(const RunRecord& record) override {
    banners_->Finish();
    TextConsole::RunFinished(record);
  }

 private:
  void StartBlock(const TestResult& result) {
    banners_->EnterTest(result.test);
    PrintRunLine(out(), catalog(), result.test);
    if (!result.attempts.empty()) {
      PrintAttempt(out(), result.attempts.back(), Unseen::kOutputAndParts);
    }
  }

  std::optional<Banners> banners_;
};

}  // namespace

std::unique_ptr<Reporter> MakeGtestConsole(const Style& style, Sink sink) {
  return std::make_unique<GtestConsole>(style, std::move(sink));
}

}  // namespace gtest_parallel::internal
