// The input is what one batch of a stock binary leaves, with form feeds
// between: its result stream, its output, and its JSON, which also serves as a
// listing.

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_split.h"
#include "gtest_parallel/drivers/log_reader.h"
#include "gtest_parallel/drivers/stock/interpreter.h"
#include "gtest_parallel/drivers/stock/json_results.h"
#include "gtest_parallel/drivers/stock/printed_tests.h"
#include "gtest_parallel/drivers/stock/stream.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/log_file.h"
#include "tests/fuzz/fuzzing.h"

namespace gtest_parallel::internal {
namespace {

// The events before any error, when the bytes arrive `piece` at a time.
std::vector<StreamEvent> Events(absl::string_view stream, size_t piece) {
  StreamReader reader;
  std::vector<StreamEvent> events;
  for (size_t at = 0; at < stream.size(); at += piece) {
    reader.Inbox() += std::string(stream.substr(at, piece));
    auto next = reader.Next();
    for (; next.ok() && next->has_value(); next = reader.Next()) {
      events.push_back(**std::move(next));
    }
    if (!next.ok()) break;
  }
  return events;
}

bool AreAlike(const StreamEvent& a, const StreamEvent& b) {
  return a.kind == b.kind && a.name == b.name && a.passed == b.passed &&
         a.elapsed == b.elapsed && a.place == b.place && a.message == b.message;
}

LogReader LogOf(absl::string_view output) {
  absl::StatusOr<os::LogFile> file = os::LogFile::Create("/tmp");
  Require(file.ok() && os::WriteAll(file->descriptor(), output).ok(),
          "the log can be written");
  return LogReader(*std::move(file), {});
}

// Checks what the interpreter tells the core against what the stream said.
class Audit {
 public:
  void Expect(const StreamEvent& event) { passed_ = event.passed; }

  void Hear(const Event& event) {
    if (const auto* started = std::get_if<TestStarted>(&event)) {
      Require(tests_.emplace(started->test, Stage::kStarted).second,
              "a test starts once");
    } else if (const auto* left = std::get_if<TestLeft>(&event)) {
      Require(tests_.at(left->test) == Stage::kStarted, "a test ends once");
      tests_[left->test] = passed_ ? Stage::kPassed : Stage::kNotPassed;
    } else if (const auto* finished = std::get_if<TestFinished>(&event)) {
      const bool passed = finished->outcome == Outcome::kPassed;
      Require(std::exchange(tests_.at(finished->test), Stage::kFinished) ==
                  (passed ? Stage::kPassed : Stage::kNotPassed),
              "a test has one outcome: a pass just if the stream says so");
    }
  }

  void Close() const {
    for (const auto& [test, stage] : tests_) {
      Require(stage == Stage::kStarted || stage == Stage::kFinished,
              "a test that has ended gets its outcome");
    }
  }

 private:
  enum class Stage { kStarted, kPassed, kNotPassed, kFinished };

  std::map<TestId, Stage> tests_;
  bool passed_ = false;
};

void Interpret(const Catalog& catalog, const std::vector<StreamEvent>& events,
               absl::string_view output, absl::string_view json) {
  Lease lease;
  for (TestId id = 0; id < catalog.tests.size(); ++id)
    lease.tests.push_back(id);
  LogReader log = LogOf(output);
  Audit audit;
  const auto report = [json](bool /*needed*/) {
    absl::StatusOr<BatchReport> parsed = ParseBatchReport(json);
    return parsed.ok() ? std::optional(*std::move(parsed)) : std::nullopt;
  };
  const auto hear = [&audit](const Event& event, const Excerpt& /*output*/) {
    audit.Hear(event);
  };
  Interpreter interpreter({catalog, log, report, hear}, lease);
  for (const StreamEvent& event : events) {
    audit.Expect(event);
    if (!interpreter.Take(event).ok()) break;
  }
  interpreter.TakeExit({"", 1});
  audit.Close();

  // The output alone, as where there is no stream and in an entry's process.
  Interpreter printed(
      {catalog, log, report, [](const Event&, const Excerpt&) {}}, lease);
  printed.TakePrinted("*", output.size()).IgnoreError();
  printed.TakeExit({"", 1});
  PrintedTests tests(log);
  tests.Read({});
  for (const PrintedTests::Stretch& stretch : tests.stretches()) {
    Require(stretch.end <= output.size(), "a stretch lies within the output");
    Attempt attempt = tests.AttemptOf({&stretch});
    attempt.outcome = Outcome::kFailed;
    ExtractParts(attempt);
  }
}

}  // namespace

void Fuzz(absl::string_view input) {
  std::vector<absl::string_view> files =
      absl::StrSplit(input, absl::MaxSplits('\f', 2));
  files.resize(3);
  const std::vector<StreamEvent> events = Events(files[0], input.size());
  const std::vector<StreamEvent> again = Events(files[0], 7);
  Require(std::equal(events.begin(), events.end(), again.begin(), again.end(),
                     AreAlike),
          "pieces read as the whole does");
  if (const absl::StatusOr<Catalog> catalog = ParseListing(files[2]);
      catalog.ok()) {
    Interpret(*catalog, events, files[1], files[2]);
  }
}

}  // namespace gtest_parallel::internal
