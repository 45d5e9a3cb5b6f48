#include "gtest_parallel/supervise/transcript.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/supervise/tool_reports.h"

namespace gtest_parallel::internal {
namespace {

constexpr size_t kLongestScannedLine = 1000;

}  // namespace

void Transcript::AddOutput(const Excerpt& output) {
  if (output.head.empty()) return;
  AddText(output.head);
  if (output.cut > 0) {
    cut_ += tail_.size() + output.cut;
    tail_.clear();
    Scan("\n");
  }
  AddText(output.tail);
}

void Transcript::Scan(absl::string_view text) {
  unscanned_.append(text.data(), text.size());
  const size_t lines = unscanned_.rfind('\n') + 1;
  for (std::string& report :
       SanitizerReports(absl::string_view(unscanned_).substr(0, lines))) {
    if (reports_.size() < kMostReports) reports_.push_back(std::move(report));
  }
  unscanned_ = unscanned_.substr(lines, kLongestScannedLine);
}

void Transcript::AddText(absl::string_view text) {
  Scan(text);
  const size_t room =
      cut_ > 0
          ? 0
          : std::min(text.size(), kOutputEdgeBytes -
                                      std::min(kOutputEdgeBytes, head_.size()));
  head_.append(text.data(), room);
  tail_.append(text.data() + room, text.size() - room);
  if (tail_.size() > kOutputEdgeBytes) {
    cut_ += tail_.size() - kOutputEdgeBytes;
    tail_.erase(0, tail_.size() - kOutputEdgeBytes);
  }
}

void Transcript::AddPart(Part part) {
  has_failure_ = has_failure_ || !part.is_skip;
  if (parts_.size() == kMaxFailuresPerAttempt) {
    ++parts_cut_;
    return;
  }
  part.output_position = head_.size() + cut_ + tail_.size();
  parts_.push_back(std::move(part));
}

void Transcript::StartSubtest(uint32_t id, std::string name) {
  open_subtests_[id] = std::move(name);
}

void Transcript::EndSubtest(uint32_t id, Outcome outcome) {
  if (auto open = open_subtests_.extract(id))
    AddSubtest(std::move(open.mapped()), outcome);
}

void Transcript::AddSubtest(std::string name, Outcome outcome) {
  // Some room is held back, so that passes cannot crowd the failures out.
  const size_t limit =
      kMaxSubtestsPerAttempt +
      (outcome == Outcome::kPassed ? 0 : kMaxFailuresPerAttempt);
  if (subtests_.size() < limit) {
    subtests_.push_back({std::move(name), outcome});
  } else {
    ++subtests_cut_;
  }
}

void Transcript::SetProperty(const std::string& key, std::string value) {
  internal::SetProperty(properties_, key, std::move(value));
}

void Transcript::Replace(std::string output, std::vector<Part> parts) {
  head_ = std::move(output);
  cut_ = 0;
  tail_.clear();
  parts_ = std::move(parts);
  has_failure_ = std::any_of(parts_.begin(), parts_.end(),
                             [](const Part& part) { return !part.is_skip; });
  parts_cut_ = parts_.size() - std::min(parts_.size(), kMaxFailuresPerAttempt);
  parts_.resize(parts_.size() - parts_cut_);
}

void Transcript::FitPartsTo(Outcome outcome) {
  if (outcome == Outcome::kFailed) return;
  has_failure_ = false;
  if (outcome == Outcome::kPassed) parts_.clear();
  for (Part& part : parts_) part.is_skip = true;
}

void Transcript::NoteSanitizerDeath(const std::string& note) {
  Scan("\n");
  if (note.empty() || HasSanitizerReport()) return;
  AddText(absl::StrCat("\n", note, "\n"));
  reports_ = {note};
}

Attempt Transcript::SoFar(absl::string_view more) const {
  Attempt attempt;
  attempt.output = absl::StrCat(head_, cut_ > 0 || !tail_.empty() ? "" : more);
  // A dying process's stack waits until its addresses have been resolved.
  attempt.output.resize(
      std::min({attempt.output.size(), kOutputEdgeBytes,
                attempt.output.find("\n*** Crashed; stack")}));
  const size_t shown = std::min(head_.size(), attempt.output.size());
  for (const Part& part : parts_) {
    if (part.output_position <= shown) attempt.parts.push_back(part);
  }
  return attempt;
}

std::string Transcript::SubtestInFlight() const {
  return open_subtests_.empty() ? "" : open_subtests_.rbegin()->second;
}

std::string Transcript::TakeOutput() {
  std::string output = std::move(head_);
  if (cut_ > 0) {
    const size_t head_size = output.size();
    output += CutMark(cut_);
    for (Part& part : parts_) {
      if (part.output_position <= head_size) continue;
      const uint64_t tail_start = head_size + cut_;
      part.output_position =
          output.size() +
          (std::max<uint64_t>(part.output_position, tail_start) - tail_start);
    }
  }
  output += tail_;
  for (const std::string& report : reports_) {
    if (cut_ > 0 && !absl::StrContains(output, report))
      absl::StrAppend(&output, "\n[... from the part that was cut ...]\n",
                      report, "\n");
  }
  if (parts_cut_ > 0)
    absl::StrAppend(&output, "\n[... ", Plural(parts_cut_, "more failure"),
                    " cut ...]\n");
  if (subtests_cut_ > 0)
    absl::StrAppend(&output, "\n[... ", Plural(subtests_cut_, "more subtest"),
                    " cut ...]\n");
  return output;
}

void Transcript::MoveInto(Attempt& attempt) {
  if (head_.empty() && parts_.empty() && subtests_.empty() &&
      open_subtests_.empty() && properties_.empty())
    return;
  for (auto& [id, name] : open_subtests_)
    AddSubtest(std::move(name), attempt.outcome);
  attempt.output = TakeOutput();
  attempt.parts = std::move(parts_);
  attempt.subtests = std::move(subtests_);
  attempt.properties = std::move(properties_);
  attempt.sanitizer_reports = SanitizerReports(attempt.output);
  if (attempt.sanitizer_reports.empty())
    attempt.sanitizer_reports = std::move(reports_);
  *this = Transcript();
}

}  // namespace gtest_parallel::internal
