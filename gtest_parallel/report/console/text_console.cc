#include "gtest_parallel/report/console/text_console.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/report/console/attempt_text.h"
#include "gtest_parallel/report/console/github.h"
#include "gtest_parallel/report/console/summary.h"

namespace gtest_parallel::internal {

void TextConsole::RunStarted(const RunRecord& record) {
  record_ = &record;
  has_one_test_ = record.KnowsAllTests() && record.catalog.SelectedCount() == 1;
  stream_->RunStarted(record);
}

void TextConsole::IterationStarted(int64_t iteration, int seed) {
  if (!out_.style().brief) ShowIteration(iteration, seed);
  WriteIfFull();
  stream_->IterationStarted(iteration, seed);
}

void TextConsole::TestSettled(const TestResult& result, bool new_attempt) {
  ShowResult(result, new_attempt);
  WriteIfFull();
  stream_->TestSettled(result, new_attempt);
}

void TextConsole::ErrorRecorded(const RunError& error) {
  ShowError(error);
  WriteIfFull();
  stream_->ErrorRecorded(error);
}

// Notices and warnings are rare, and may come where no Flush follows soon.
void TextConsole::Noticed(absl::string_view line) {
  out_.AddLine(Color::kNone, "[   NOTE   ] ", line);
  Write();
}

void TextConsole::Warned(absl::string_view line) {
  out_.AddLine(Color::kYellow, "[ WARNING  ] ", line);
  Write();
}

void TextConsole::StacksArrived(absl::string_view stacks) {
  out_.AddIndented(stacks);
  Write();
}

void TextConsole::Flush(Duration now) {
  Refresh(now);
  stream_->Flush(now);
}

void TextConsole::RunFinished(const RunRecord& record) {
  is_finished_ = true;
  if (const std::string commands = Annotations(record); !commands.empty()) {
    Write();
    sink_(commands);
  }
  out_.Add(FormatSummary(record, out_.style()));
  Write();
  stream_->RunFinished(record);
}

void TextConsole::NameLongRunning(Duration now, Duration patience,
                                  std::optional<TestId> shown) {
  for (auto next = running_.begin(); next != running_.end();) {
    auto& [worker, slot] = *next++;
    slot.since = std::min(slot.since, now);
    if (shown == slot.test || now - slot.since < patience) continue;
    out_.StartLine(Color::kNone, "[ RUNNING  ] ");
    PrintName(out_, catalog(), slot.test);
    out_.Add(", on ", WorkerName(worker), "\n");
    running_.erase(std::prev(next));
  }
}

// CTest runs one test at a time, and takes the tag for a skip whatever the exit
// status. Where an Environment has failed, the stock main need not print it.
bool TextConsole::MayNotSaySkipped() const {
  if (has_one_test_ && is_finished_)
    return record_->status != RunStatus::kPassed;
  return std::any_of(
      record_->errors.begin(), record_->errors.end(),
      [&](const RunError& error) {
        return has_one_test_ ||
               (error.phase == PhaseName(Phase::kEnvironmentSetUp) &&
                record_->counts[Verdict::kPassed] == 0);
      });
}

void TextConsole::Write() {
  constexpr absl::string_view kSkipped = "[  SKIPPED ]";
  if (out_.text().empty()) return;
  const bool is_for_github =
      record_ != nullptr && record_->settings.ci == CiKind::kGithub;
  if (record_ != nullptr && MayNotSaySkipped()) {
    sink_(AsLogText(
        absl::StrReplaceAll(out_.text(), {{kSkipped, "[  skipped ]"}}),
        is_for_github));
  } else if (has_one_test_ && record_->repeat == 1 && !is_finished_ &&
             absl::StrContains(out_.text(), kSkipped)) {
    return;  // Until it is known how the run ends.
  } else {
    sink_(AsLogText(out_.text(), is_for_github));
  }
  out_.Clear();
}

}  // namespace gtest_parallel::internal
