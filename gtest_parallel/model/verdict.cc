#include "gtest_parallel/model/verdict.h"

#include <numeric>

namespace gtest_parallel::internal {
namespace {

constexpr std::array<absl::string_view, 6> kOutcomeNames = {
    "passed", "skipped", "failed", "crashed", "timed_out", "cancelled"};
constexpr std::array<absl::string_view, kAllVerdicts.size()> kVerdictNames = {
    "passed", "skipped", "flaky",     "xfailed",   "xpassed",
    "failed", "crashed", "timed_out", "cancelled", "lost"};
constexpr std::array<absl::string_view, 4> kStatusNames = {
    "passed", "failed", "broken", "interrupted"};

}  // namespace

absl::string_view Name(Outcome outcome) {
  return kOutcomeNames[static_cast<size_t>(outcome)];
}
absl::string_view Name(Verdict verdict) {
  return kVerdictNames[static_cast<size_t>(verdict)];
}
absl::string_view Name(RunStatus status) {
  return kStatusNames[static_cast<size_t>(status)];
}

bool FailsRun(Verdict verdict, bool fail_on_flaky) {
  if (verdict == Verdict::kFlaky) return fail_on_flaky;
  return verdict != Verdict::kPassed && verdict != Verdict::kSkipped &&
         verdict != Verdict::kXfailed;
}

int ExitCode(RunStatus status) {
  if (status == RunStatus::kPassed) return kExitPassed;
  return status == RunStatus::kFailed ? kExitFailed : kExitBroken;
}

uint64_t Counts::Settled() const {
  return std::accumulate(verdicts.begin(), verdicts.end(), uint64_t{0});
}

}  // namespace gtest_parallel::internal
