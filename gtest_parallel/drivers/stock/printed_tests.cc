#include "gtest_parallel/drivers/stock/printed_tests.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/drivers/stock/stream.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/supervise/transcript.h"

namespace gtest_parallel::internal {

void PrintedTests::Read(Duration now) {
  const uint64_t size = log_.file().Size();
  while (const std::optional<PrintedLine> line = printout_.Next(size)) {
    // A second result shows that the first was only the test's output, as when
    // it runs itself in a child.
    if (line->elapsed && running().empty() && stretches_.size() > 1 &&
        line->Ends(stretches_[stretches_.size() - 2].test)) {
      stretches_.pop_back();
      has_summed_up_ = names_failure_ = false;
    }
    Stretch& last = stretches_.back();
    if (last.test.empty()) {
      TakeOutsideTests(*line, now);
    } else if (line->kind == PrintedLine::Kind::kResult) {
      last.end = line->begin;
      last.outcome = line->outcome;
      last.elapsed = line->elapsed ? *line->elapsed
                                   : std::max(now - last.start, Duration());
      last_end_ = Later(last.start, last.elapsed);
      stretches_.push_back({line->end, line->end});
    }
  }
  stretches_.back().end = size;
}

void PrintedTests::TakeOutsideTests(const PrintedLine& line, Duration now) {
  using Kind = PrintedLine::Kind;
  if (line.kind == Kind::kFilter && !has_begun()) filter_ = line.text;
  if (line.kind == Kind::kShard && !has_begun()) filter_.clear();
  names_failure_ |=
      line.kind == Kind::kResult && line.outcome == Outcome::kFailed;
  if (absl::string_view text = line.text; line.kind == Kind::kRun) {
    has_summed_up_ = !absl::ConsumePrefix(&text, "Running ");
    if (has_summed_up_) return;
    announced_ = static_cast<size_t>(
        std::max(ParseGrouped(text.substr(0, text.find(' '))).value_or(0), 0));
    started_ = 0;
  } else if (line.kind == Kind::kTestStart) {
    stretches_.back().end = line.begin;
    ++started_;
    has_summed_up_ = false;
    // Lines are read some at a time, so tests are laid end to end.
    stretches_.push_back({line.end, line.end, line.text, std::nullopt,
                          std::max(now, last_end_)});
  }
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
  // Nothing marks where a message ends, and it must not swallow a report.
  if (attempt.outcome == Outcome::kPassed || !attempt.sanitizer_reports.empty())
    return;
  const std::string text = std::exchange(attempt.output, "");
  for (absl::string_view rest = text; !rest.empty();) {
    const absl::string_view line = rest.substr(0, rest.find('\n'));
    const std::optional<PrintedLine> heading = ParseLine(line);
    if (!heading || heading->kind != PrintedLine::Kind::kPart ||
        attempt.parts.size() == kMaxFailuresPerAttempt ||
        (attempt.outcome == Outcome::kSkipped &&
         heading->outcome == Outcome::kFailed)) {
      absl::StrAppend(&attempt.output, rest.substr(0, line.size() + 1));
      rest = absl::ClippedSubstr(rest, line.size() + 1);
      continue;
    }
    // It is taken to end at a blank line, or at the next heading.
    std::string message;
    for (rest = absl::ClippedSubstr(rest, line.size() + 1); !rest.empty();) {
      const absl::string_view next = rest.substr(0, rest.find('\n'));
      const std::optional<PrintedLine> other = ParseLine(next);
      if (next.empty() || (other && other->kind == heading->kind)) break;
      absl::StrAppend(&message, message.empty() ? "" : "\n", next);
      rest = absl::ClippedSubstr(rest, next.size() + 1);
    }
    Part& part = attempt.parts.emplace_back(PartAt(heading->text, message));
    part.is_skip = heading->outcome == Outcome::kSkipped;
    part.output_position = attempt.output.size();
  }
}

}  // namespace gtest_parallel::internal
