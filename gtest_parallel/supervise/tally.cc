#include "gtest_parallel/supervise/tally.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/supervise/tool_reports.h"

namespace gtest_parallel::internal {

void Tally::Add(TestId test, uint32_t number, const Attempt& attempt,
                bool is_expected) {
  if (attempt.outcome == Outcome::kFailed) {
    ++failed_tests_;
    has_failure_ = true;
    if (!is_expected)
      first_failure_at_ = std::min(attempt.tests_before, first_failure_at_);
  }
  if (attempt.outcome > Outcome::kSkipped) return;
  (attempt.outcome == Outcome::kPassed ? any_passed_ : any_skipped_) = true;
  finished_well_.emplace_back(test, number);
  // A long repeat takes no more memory than a short one.
  if (finished_well_.size() < 4 * catalog_.tests.size()) return;
  std::sort(finished_well_.begin(), finished_well_.end());
  finished_well_.erase(
      std::unique(finished_well_.begin(), finished_well_.end()),
      finished_well_.end());
}

void Tally::NoteRaces(TestId test, const Attempt& attempt) {
  const auto is_race = [](const std::string& report) {
    return absl::StrContains(report, "ThreadSanitizer");
  };
  if (raced_.size() < 10 &&
      std::any_of(attempt.sanitizer_reports.begin(),
                  attempt.sanitizer_reports.end(), is_race))
    raced_.push_back(catalog_.FullName(test));
}

std::string Tally::Races() const {
  return raced_.empty()
             ? ""
             : "ThreadSanitizer reported on " + absl::StrJoin(raced_, ", ");
}

bool Tally::FailuresExplain(const ExitStatus& status,
                            const std::string& printed) const {
  constexpr int kMinusOne = 255;
  const int code = status.code.value_or(0);
  const bool fits =
      code == 1 || code == kMinusOne || (code > 0 && code == failed_tests_);
  // Leak checks exit with 1 too.
  return has_failure_ && fits && SanitizerReports(printed).empty() &&
         !absl::StrContains(printed, " leaked mock object");
}

bool Tally::SkipsExplain(const ExitStatus& status,
                         const std::string& printed) const {
  // MemorySanitizer's status is the same.
  return status.code == kExitSkipped && (any_skipped_ || !any_passed_) &&
         SanitizerReports(printed).empty();
}

}  // namespace gtest_parallel::internal
