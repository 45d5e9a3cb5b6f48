// Iterations overlap in a run, but not in the stream: the lines of a later one
// are held until every test of the earlier ones has settled.

#include "gtest_parallel/report/console/result_stream.h"

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gtest_parallel/model/limits.h"

namespace gtest_parallel::internal {
namespace {

std::string Encode(absl::string_view text) {
  return absl::StrReplaceAll(
      text, {{"%", "%25"}, {"=", "%3D"}, {"&", "%26"}, {"\n", "%0A"}});
}

// GoogleTest leaves names as they are. A newline would forge an event.
std::string EncodeName(absl::string_view name) {
  return absl::StrReplaceAll(name, {{"\n", "%0A"}});
}

class Iteration {
 public:
  Iteration(int64_t number, Duration start)
      : text_(
            absl::StrCat("event=TestIterationStart&iteration=", number, "\n")),
        start_(start) {}

  uint64_t settled() const { return settled_; }
  size_t held_bytes() const { return text_.size(); }
  std::string TakeText() { return std::exchange(text_, {}); }

  void AddTest(const RunRecord& record, const TestResult& result) {
    const Test& test = record.catalog.tests[result.test];
    if (suite_ != test.suite) {
      EndSuite();
      suite_ = test.suite;
      absl::StrAppend(&text_, "event=TestCaseStart&name=",
                      EncodeName(record.catalog.suites[test.suite].name), "\n");
    }
    absl::StrAppend(&text_, "event=TestStart&name=",
                    EncodeName(record.catalog.CaseName(result.test)), "\n");
    const bool fails = FailsRun(result.verdict, record.fail_on_flaky);
    const bool passed = !fails && result.verdict != Verdict::kSkipped;
    // Readers take any part for a failure, so an excused test sends none.
    if (!passed) AddParts(result, record.catalog.files[test.file], test.line);
    const Duration elapsed =
        result.attempts.empty() ? Duration() : result.attempts.back().elapsed;
    AddEnd("Test", passed, elapsed);
    suite_elapsed_ += elapsed;
    suite_passed_ = suite_passed_ && !fails;
    passed_ = passed_ && !fails;
    ++settled_;
  }

  void AddError(const RunError& error) {
    if (suite_ && error.suite == suite_) {
      suite_passed_ = false;
    } else {
      EndSuite();
    }
    if (error.part) {
      AddPart(error.part->file, error.part->line, error.part->message);
    } else {
      AddPart("", -1, absl::StrCat(error.phase, ": ", error.message));
    }
  }

  void End(bool run_is_clean, Duration now) {
    EndSuite();
    AddEnd("TestIteration", passed_ && run_is_clean, now - start_);
  }

 private:
  void AddPart(absl::string_view file, int line, absl::string_view message) {
    absl::StrAppend(&text_, "event=TestPartResult&file=", Encode(file),
                    "&line=", line, "&message=", Encode(message), "\n");
  }

  void AddParts(const TestResult& result, absl::string_view file, int line) {
    for (const Attempt& attempt : result.attempts) {
      for (const Part& part : attempt.parts) {
        AddPart(part.file, part.line, part.message);
      }
      if (!attempt.cause.empty()) AddPart(file, line, attempt.cause);
    }
    if (!result.reason.empty()) AddPart(file, line, result.reason);
  }

  void AddEnd(absl::string_view level, bool passed, Duration elapsed) {
    absl::StrAppend(&text_, "event=", level, "End&passed=", passed ? "1" : "0",
                    "&elapsed_time=", elapsed / std::chrono::milliseconds(1),
                    "ms\n");
  }

  void EndSuite() {
    if (suite_) AddEnd("TestCase", suite_passed_, suite_elapsed_);
    suite_.reset();
    suite_passed_ = true;
    suite_elapsed_ = {};
  }

  std::string text_;
  Duration start_;
  uint64_t settled_ = 0;
  bool passed_ = true;
  std::optional<SuiteId> suite_;
  bool suite_passed_ = true;
  Duration suite_elapsed_{};
};

class ResultStream final : public Reporter {
 public:
  explicit ResultStream(std::function<void(absl::string_view)> send)
      : send_(std::move(send)) {}

  void RunStarted(const RunRecord& record) override {
    record_ = &record;
    selected_ = record.catalog.SelectedCount();
    send_("gtest_streaming_protocol_version=1.0\nevent=TestProgramStart\n");
  }

  void IterationStarted(int64_t iteration, int /*seed*/) override {
    Open(iteration);
  }

  void TestSettled(const TestResult& result, bool /*new_attempt*/) override {
    Open(result.iteration).AddTest(*record_, result);
    // The last iteration stays open: a worker may yet fail as it exits.
    while (open_.size() > 1 && Oldest().settled() >= selected_) {
      EndOldest(record_->errors.empty());
    }
    if (Oldest().held_bytes() > 64 * kKiB) Send();
  }

  void ErrorRecorded(const RunError& error) override {
    (open_.empty() ? Open(0) : Oldest()).AddError(error);
  }

  void Flush(Duration now) override {
    now_ = now;
    if (!open_.empty()) Send();
  }

  void RunFinished(const RunRecord& record) override {
    const bool passed = record.status == RunStatus::kPassed;
    const bool sound = passed || record.status == RunStatus::kFailed;
    now_ = record.elapsed;
    while (!open_.empty()) EndOldest(sound && record.errors.empty());
    send_(passed ? "event=TestProgramEnd&passed=1\n"
                 : "event=TestProgramEnd&passed=0\n");
  }

 private:
  Iteration& Open(int64_t number) {
    return open_.try_emplace(number, number, now_).first->second;
  }
  Iteration& Oldest() { return open_.begin()->second; }

  void Send() {
    if (Oldest().held_bytes() > 0) send_(Oldest().TakeText());
  }

  void EndOldest(bool run_is_clean) {
    Oldest().End(run_is_clean, now_);
    Send();
    open_.erase(open_.begin());
  }

  std::function<void(absl::string_view)> send_;
  const RunRecord* record_ = nullptr;
  uint64_t selected_ = 0;  // In one iteration.
  Duration now_{};
  std::map<int64_t, Iteration> open_;
};

}  // namespace

std::unique_ptr<Reporter> MakeResultStream(
    std::function<void(absl::string_view)> send) {
  return std::make_unique<ResultStream>(std::move(send));
}

}  // namespace gtest_parallel::internal
