#include "gtest_parallel/supervise/exit_checks.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/supervise/ledger.h"

namespace gtest_parallel::internal {
namespace {

// Besides one for each test that goes wrong in them.
constexpr int kMostRounds = 3;

}  // namespace

void ExitChecks::NoteMade(const Tests& tests) {
  if (owed_.empty()) return;
  for (const auto& [test, attempt] : tests) owed_.erase(test);
}

void ExitChecks::NoteHidden(const Tests& tests) {
  // No other process can be had, or the run is an experiment with this one.
  if (plan_.in_process || plan_.order) return;
  owed_.insert(tests.begin(), tests.end());
}

void ExitChecks::NoteWentWrong(TestId test, const Attempt& attempt,
                               Purpose purpose, RunError error) {
  ++all_failures_;
  const std::string what =
      absl::StrCat(catalog_.FullName(test), " went wrong when it ran again ",
                   purpose == Purpose::kExitChecks
                       ? "to check for errors at exit, which another test's "
                         "tolerated failure had hidden"
                       : "ahead of a later test of its `together` group");
  if (MayBeRerun(attempt, failures_[test]++, plan_.policies.For(test)))
    return ledger_.Warn(what);
  error.kind = RunError::Kind::kFailure;
  error.phase = PhaseName(Phase::kExit);
  error.message = absl::StrCat(what, ":\n", FailureText(attempt));
  error.sanitizer_reports = attempt.sanitizer_reports;
  ledger_.AddError(std::move(error));
}

bool ExitChecks::BeginRound(const std::vector<TestId>& tests, int& rounds) {
  if (owed_.empty() || ledger_.HasFailure() ||
      rounds++ >= kMostRounds + all_failures_)
    return false;
  Request steady = {{}, 0, 1, Purpose::kExitChecks};
  size_t count = 0;
  for (const TestId test : tests) {
    const auto owed = owed_.find(test);
    if (owed == owed_.end()) continue;
    ++count;
    // One that has gone wrong before gets a process in which it hides no other.
    if (owed->second > 1 || failures_.count(test) > 0) {
      scheduler_.Queue({{test},
                        0,
                        std::max(owed->second, 2U),
                        Purpose::kExitChecks,
                        Duration()});
    } else {
      steady.tests.push_back(test);
    }
  }
  if (count == 0) return false;
  scheduler_.Queue(steady);
  reporter_.Noticed(absl::StrCat("running ", Plural(count, "test"),
                                 " again, to check for errors at exit: a "
                                 "tolerated failure in their process hid any"));
  return true;
}

void ExitChecks::Close() {
  for (const auto& [test, attempt] : owed_)
    ledger_.LastResultOf(test).exit_is_unchecked = true;
  if (owed_.empty() || ledger_.HasFailure()) return;
  const TestId first = owed_.begin()->first;
  RunError error;
  error.binary = catalog_.BinaryOf(first).name;
  error.phase = PhaseName(Phase::kExit);
  error.message = absl::StrCat(
      "errors at exit could not be ruled out for ",
      Plural(owed_.size(), "test"), ", such as ", catalog_.FullName(first),
      ": no process that ran them was seen to exit cleanly");
  ledger_.AddError(std::move(error));
}

}  // namespace gtest_parallel::internal
