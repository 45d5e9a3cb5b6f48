#ifndef GTEST_PARALLEL_COORDINATOR_PLANNING_H_
#define GTEST_PARALLEL_COORDINATOR_PLANNING_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/config/rule_matcher.h"
#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/history/history.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/schedule/plan.h"

namespace gtest_parallel::internal {

// What must be said as soon as the run has begun.
struct Notes {
  std::vector<std::string> lines;
  std::vector<std::string> warnings;
};

// Each holds for its own binary.
std::vector<Rule> RulesOfTargets(const Job& job);

// Selects the fixtures' set-ups and clean-ups that the selected tests need, or
// those of a binary that is yet to be listed may.
void SelectFixtures(const std::vector<Target>& targets, Catalog& catalog);

int WorkersOf(const Job& job);

// The record of a run that has not begun. It takes the job's catalog.
RunRecord OpenRecord(Job& job);

// How to run the job. It narrows the record's selection to what
// --parallel_only_failed or --parallel_replay leaves. `users_rules` is the
// matcher of the job's settings.
absl::StatusOr<Plan> MakePlan(const Job& job, const History& history,
                              const RuleMatcher& users_rules, bool in_process,
                              RunRecord& record, Notes& notes);

// Does the same for a binary that has been listed during the run.
void ExtendPlan(const Job& job, const History& history,
                const RuleMatcher& users_rules, BinaryId binary,
                Catalog& catalog, Plan& plan, Notes& notes);

// Of a filter and of rules. MakePlan leaves that out while binaries are
// unlisted.
void WarnOfWhatMatchesNothing(const Job& job, const RuleMatcher& users_rules,
                              const RunRecord& record, Notes& notes);

// Each of `groups` runs in order in one process, once, whatever its rules say.
// Timeouts still hold.
void ConfineTo(const std::vector<std::vector<TestId>>& groups,
               const Catalog& catalog, Plan& plan);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_PLANNING_H_
