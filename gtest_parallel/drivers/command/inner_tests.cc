#include "gtest_parallel/drivers/command/inner_tests.h"

#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace gtest_parallel::internal {
namespace {

using Stretches = std::vector<const PrintedTests::Stretch*>;

}  // namespace

EntryPrinted Interpret(const PrintedTests& printed, EntryEnd& end) {
  Stretches all;
  Stretches between;
  Stretches ended;
  int failures = 0;
  Duration in_tests{};
  for (const PrintedTests::Stretch& stretch : printed.stretches()) {
    all.push_back(&stretch);
    if (stretch.test.empty()) between.push_back(&stretch);
    if (stretch.outcome) ended.push_back(&stretch);
    failures += stretch.outcome == Outcome::kFailed ? 1 : 0;
    in_tests = Later(in_tests, stretch.elapsed);
  }
  std::optional<Ruling>& ruling = end.ruling;
  const bool is_open = !printed.running().empty();
  const bool was_running =
      end.was_running.value_or(is_open && !printed.has_summed_up());
  // Without its lines, any exit while GoogleTest runs may be a test's.
  if (was_running &&
      (is_open || (!printed.has_begun() && !printed.has_summed_up())))
    ruling.reset();
  // A test may have sent the rest of the output elsewhere.
  const bool is_lost = is_open && ruling;

  Attempt outside = printed.AttemptOf(between);
  const bool has_failed = !ruling || ruling->outcome == Outcome::kFailed;
  const bool asserts_outside =
      absl::StrContains(outside.output, ": Failure\n") && !end.status.ok();
  const bool is_explained =
      !asserts_outside && (!has_failed || is_open ||
                           (failures > 0 && outside.sanitizer_reports.empty() &&
                            end.status.FitsFailures(failures, outside.output)));

  EntryPrinted result;
  result.unstarted = is_lost ? 0 : printed.unstarted();
  result.filter = printed.filter();
  if (printed.has_begun() && !is_lost) result.time_in_tests = in_tests;
  if (printed.has_begun() && !is_explained) {
    outside.outcome = Outcome::kFailed;
    outside.cause = "an assertion failed outside any test";
    result.outside = outside;
  }

  if (end.is_one_test && ruling) {
    const bool is_red = failures > 0 || printed.names_failure() ||
                        (asserts_outside && printed.has_begun());
    if (is_red && (is_explained || !has_failed)) {
      // Its assertions say why.
      ruling = {
          Outcome::kFailed,
          end.status.ok()
              ? "it failed, and its program exited with status 0 all the same"
              : ""};
    } else if (!has_failed && ended.size() == 1 &&
               ended.front()->outcome == Outcome::kSkipped) {
      ruling = {Outcome::kSkipped, ""};
    }
  } else if (!end.is_one_test && !is_lost) {
    for (const PrintedTests::Stretch* stretch : ended) {
      Attempt attempt = printed.AttemptOf({stretch});
      attempt.outcome = stretch->outcome.value_or(Outcome::kFailed);
      attempt.start = stretch->start;
      attempt.elapsed = stretch->elapsed;
      attempt.tests_before = static_cast<uint32_t>(result.tests.size());
      attempt.is_forgiven = !has_failed;
      ExtractParts(attempt);
      result.tests.emplace_back(stretch->test, std::move(attempt));
    }
    result.tests_tell_all = printed.has_begun() && printed.unstarted() == 0 &&
                            !is_open && is_explained && ruling &&
                            ruling->outcome != Outcome::kSkipped;
  }

  Attempt last = end.is_one_test || is_lost ? printed.AttemptOf(all)
                 : is_open                  ? printed.AttemptOf({all.back()})
                                            : std::move(outside);
  last.outcome = ruling ? ruling->outcome : Outcome::kCrashed;
  ExtractParts(last);
  result.output = std::move(last.output);
  result.parts = std::move(last.parts);
  return result;
}

}  // namespace gtest_parallel::internal
