#include "gtest_parallel/drivers/stock/printed_tests.h"

#include <chrono>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/drivers/stock/printout.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/supervise/transcript.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

constexpr uint64_t kLongestLine = 4 * kMiB;

re2::StringPiece Piece(absl::string_view text) {
  return {text.data(), text.size()};
}

}  // namespace

void PrintedTests::Read(Duration now) {
  for (const uint64_t size = log_.file().Size(); read_ < size;) {
    const std::string bytes =
        log_.file().Read(read_, std::min(size, read_ + kLongestLine));
    const uint64_t start = read_;
    for (size_t end = 0;
         (end = bytes.find('\n', read_ - start)) != std::string::npos;) {
      const uint64_t begin = std::exchange(read_, start + end + 1);
      TakeLine(
          absl::string_view(bytes).substr(begin - start, read_ - begin - 1),
          begin, read_, now);
    }
    if (read_ > start) continue;
    if (bytes.size() < kLongestLine) break;
    read_ += kLongestLine / 2;  // Only the end of a line can be the printer's.
  }
  stretches_.back().end = log_.file().Size();
}

void PrintedTests::TakeLine(absl::string_view line, uint64_t begin,
                            uint64_t end, Duration now) {
  // A test need not end its last line, and the tags may be in colour.
  static const auto& tagged = *new RE2(
      R"(((?:\x1b\[[\d;]*m)?\[( RUN      |       OK |  FAILED  |  SKIPPED |==========)\] (?:\x1b\[m)?)(.*?)\r?$)",
      RE2::Latin1);
  static const auto& time = *new RE2(R"(\((\d+) ms\)$)", RE2::Latin1);
  if (running().empty()) TakeBanner(line);
  re2::StringPiece whole_tag;
  std::string tag;
  std::string rest;
  if (!absl::StrContains(line, "] ") ||
      !RE2::PartialMatch(Piece(line), tagged, &whole_tag, &tag, &rest))
    return;
  const uint64_t at =
      begin + static_cast<uint64_t>(whole_tag.data() - line.data());
  has_summed_up_ =
      tag == "==========" ? absl::StrContains(rest, " ran.") : has_summed_up_;

  Stretch& last = stretches_.back();
  if (last.test.empty()) {
    names_failure_ |= tag == "  FAILED  ";
    if (size_t count = 0;
        RE2::PartialMatch(rest, R"(^Running (\d+) tests? from)", &count)) {
      announced_ = count;
      started_ = 0;
    }
    if (tag != " RUN      " || !absl::StrContains(rest, '.')) return;
    last.end = at;
    ++started_;
    has_summed_up_ = false;
    // Lines are read some at a time, so tests are laid end to end.
    stretches_.push_back(
        {end, end, std::move(rest), std::nullopt, std::max(now, last_end_)});
    return;
  }
  absl::string_view after = rest;
  if (tag == " RUN      " || !absl::ConsumePrefix(&after, last.test) ||
      !(after.empty() || absl::StartsWith(after, " (") ||
        absl::StartsWith(after, ", ")))
    return;
  last.end = at;
  last.outcome = tag == "       OK "   ? Outcome::kPassed
                 : tag == "  SKIPPED " ? Outcome::kSkipped
                                       : Outcome::kFailed;
  int64_t milliseconds = 0;
  last.elapsed = RE2::PartialMatch(Piece(after), time, &milliseconds)
                     ? FromSeconds(static_cast<double>(milliseconds) / 1000)
                     : std::max(now - last.start, Duration());
  last_end_ = Later(last.start, last.elapsed);
  stretches_.push_back({end, end});
}

void PrintedTests::TakeBanner(absl::string_view line) {
  if (!absl::StrContains(line, "Note: ") || has_begun()) return;
  RE2::PartialMatch(Piece(line),
                    RE2("Note: Google Test filter = (.*)", RE2::Latin1),
                    &filter_);
  if (absl::StrContains(line, "Note: This is test shard")) filter_.clear();
}

Attempt PrintedTests::AttemptOf(
    const std::vector<const Stretch*>& stretches) const {
  Transcript transcript;
  for (const Stretch* stretch : stretches) {
    if (stretch->end <= stretch->begin) continue;
    Excerpt text = log_.Read(stretch->begin, stretch->end);
    transcript.AddOutput(stretch->test.empty() ? WithoutBanners(std::move(text))
                                               : text);
  }
  Attempt attempt;
  transcript.MoveInto(attempt);
  return attempt;
}

void ExtractParts(Attempt& attempt) {
  static const auto& heading =
      *new RE2(R"((.+?)(?::(\d+))?: (Failure|Skipped))", RE2::Latin1);
  // Nothing marks where a message ends, and it must not swallow a report.
  if (attempt.outcome == Outcome::kPassed || !attempt.sanitizer_reports.empty())
    return;
  const std::string text = std::exchange(attempt.output, "");
  std::vector<Part>& parts = attempt.parts;
  bool is_in_message = false;
  for (absl::string_view rest = text; !rest.empty();) {
    const absl::string_view line = rest.substr(0, rest.find('\n'));
    const absl::string_view with_end = rest.substr(0, line.size() + 1);
    rest.remove_prefix(with_end.size());
    std::string file;
    std::string number;
    std::string kind;
    if (parts.size() < kMaxFailuresPerAttempt &&
        (absl::EndsWith(line, ": Skipped") ||
         (absl::EndsWith(line, ": Failure") &&
          attempt.outcome != Outcome::kSkipped)) &&
        RE2::FullMatch(Piece(line), heading, &file, &number, &kind)) {
      Part& part = parts.emplace_back();
      part.is_skip = kind == "Skipped";
      part.file = file == "unknown file" ? "" : file;
      if (!absl::SimpleAtoi(number, &part.line)) part.line = -1;
      part.output_position = attempt.output.size();
      is_in_message = true;
    } else if (is_in_message && !line.empty()) {
      absl::StrAppend(&parts.back().message,
                      parts.back().message.empty() ? "" : "\n", line);
    } else {
      is_in_message = false;
      absl::StrAppend(&attempt.output, with_end);
    }
  }
  for (Part& part : parts) {
    const size_t position = part.output_position;
    part = MakePart(part.is_skip, part.file, part.line, part.message);
    part.output_position = position;
  }
}

}  // namespace gtest_parallel::internal
