#include "gtest_parallel/drivers/stock/printed_stream.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/model/limits.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {

std::vector<StreamEvent> PrintedStream::Read(absl::string_view bytes) {
  for (size_t end = 0; (end = bytes.find('\n')) != absl::string_view::npos;
       bytes.remove_prefix(end + 1))
    TakeLine(std::exchange(line_, "").append(bytes.data(), end));
  if (line_.size() > kMaxFrameBytes) line_.clear();
  line_.append(bytes.data(), bytes.size());
  return std::exchange(events_, {});
}

StreamEvent& PrintedStream::Add(StreamEvent::Kind kind) {
  if (part_) {
    part_->message = std::string(absl::StripSuffix(part_->message, "\n"));
    events_.push_back(*std::exchange(part_, std::nullopt));
  }
  events_.emplace_back().kind = kind;
  return events_.back();
}

void PrintedStream::TakeLine(const std::string& line) {
  using Kind = StreamEvent::Kind;
  if (!is_running_) {
    is_running_ = absl::EndsWith(line, opening_);
    if (is_running_) Add(Kind::kIterationStart);
    return;
  }
  static const RE2& part_line =
      *new RE2(R"((.*?)(?::(\d\S*))?: (?:Failure|Skipped))", RE2::Latin1);
  static const RE2& result_line = *new RE2(
      R"(\[ +(OK|FAILED|SKIPPED) +\] (.*?)(?:, where .*)? \((\S+) ms\)$)",
      RE2::Latin1);
  static const RE2& suite_line = *new RE2(
      R"(\[-{10}\] \S+ tests? from (.*?)(?:, where .*)?( \(\S+ ms total\))?$)",
      RE2::Latin1);
  const std::string start = absl::StrCat("[ RUN      ] ", suite_, ".");
  std::string name;
  std::string word;
  std::string number;
  // Within a test, only its own result counts: it may run another binary.
  if (RE2::PartialMatch(line, result_line, &word, &name, &number) &&
      name == test_) {
    test_.clear();
    StreamEvent& end = Add(Kind::kTestEnd);
    end.passed = word == "OK";
    end.elapsed = std::chrono::milliseconds(ParseGrouped(number).value_or(0));
  } else if (const size_t at = line.find(start);
             test_.empty() && at != std::string::npos) {
    name = Add(Kind::kTestStart).name = line.substr(at + start.size());
    test_ = absl::StrCat(suite_, ".", name);
  } else if (test_.empty() &&
             RE2::PartialMatch(line, suite_line, &name, &word)) {
    suite_ = Add(word.empty() ? Kind::kSuiteStart : Kind::kSuiteEnd).name =
        name;
  } else if (test_.empty() && absl::StrContains(line, "[==========] ") &&
             absl::EndsWith(line, " ms total)")) {
    is_running_ = false;
    Add(Kind::kIterationEnd);
    // A failure that no line has shown is left to the exit status.
    Add(Kind::kProgramEnd).passed = true;
  } else if (absl::StartsWith(line, "[----------] Global test environment")) {
    Add(Kind::kOther);
  } else if (RE2::FullMatch(line, part_line, &name, &number)) {
    part_ = std::move(Add(Kind::kPart));
    events_.pop_back();
    part_->file = name == "unknown file" ? "" : name;
    part_->line = ParseGrouped(number).value_or(-1);
    part_->written_line = number;
  } else if (part_ && part_->message.size() < kMaxMessageBytes) {
    absl::StrAppend(&part_->message, line, "\n");
  }
}

}  // namespace gtest_parallel::internal
