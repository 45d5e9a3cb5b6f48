#include <memory>
#include <optional>
#include <utility>

#include "gtest_parallel/report/console/attempt_text.h"
#include "gtest_parallel/report/console/banners.h"
#include "gtest_parallel/report/console/text_console.h"

namespace gtest_parallel::internal {
namespace {

// Holds nothing back: the next bytes on the stream may be a test's own, or a
// debugger's.
class InProcessConsole final : public TextConsole {
 public:
  using TextConsole::TextConsole;

  void RunStarted(const RunRecord& record) override {
    TextConsole::RunStarted(record);
    banners_.emplace(out(), record, /*by_suite=*/true);
  }

  void IterationStarted(int64_t iteration, int seed) override {
    banners_->StartIteration(iteration, seed);
    Write();
  }

  void TestStarted(int /*worker*/, TestId test) override {
    banners_->EnterTest(test);
    PrintRunLine(out(), catalog(), test);
    Write();
  }

  void AttemptFailed(const TestResult& result) override {
    PrintAttempt(out(), result.attempts.back(), Unseen::kNeither);
    PrintRerunLine(out(), catalog(), result);
    Write();
  }

  void TestSettled(const TestResult& result, bool new_attempt) override {
    if (HasResultLine(result)) {
      if (result.attempts.empty()) TestStarted(0, result.test);
      if (new_attempt) {
        PrintAttempt(out(), result.attempts.back(), Unseen::kNeither);
      }
      PrintResult(out(), catalog(), result);
    }
    banners_->LeaveTest(result);
    Write();
  }

  void ErrorRecorded(const RunError& error) override {
    PrintError(out(), catalog(), error, Unseen::kNeither);
    Write();
  }

  void RunFinished(const RunRecord& record) override {
    banners_->Finish();
    TextConsole::RunFinished(record);
  }

 private:
  std::optional<Banners> banners_;
};

}  // namespace

std::unique_ptr<Reporter> MakeInProcessConsole(const Style& style, Sink sink) {
  return std::make_unique<InProcessConsole>(style, std::move(sink));
}

}  // namespace gtest_parallel::internal
