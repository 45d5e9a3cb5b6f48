// Combines the run-wide flags and the rules into what holds for each test.

#ifndef GTEST_PARALLEL_CONFIG_POLICIES_H_
#define GTEST_PARALLEL_CONFIG_POLICIES_H_

#include <string>
#include <vector>

#include "gtest_parallel/config/rule_matcher.h"
#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/policy.h"
#include "gtest_parallel/model/settings.h"
#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

// Key by key the later wins: the run-wide flag, then the matcher's rules.
// Locks add up. Each `together` rule is a group, and groups that share a
// selected test merge. A program that is not a GoogleTest binary is rerun only
// in a build tree. Appends to `warnings`, if given, one for each rule that
// matches no test of the catalog.
Policies ResolvePolicies(const Catalog& catalog, const Settings& settings,
                         const RuleMatcher& matcher,
                         std::vector<std::string>* warnings);
// The same for one binary. Its first test is the first of `by_test`.
Policies ResolvePolicies(const Catalog& catalog, BinaryId binary,
                         const Settings& settings, const RuleMatcher& matcher);
// Puts those of one binary, whose tests are [first, end), among all.
void AppendPolicies(const Policies& added, TestId first, TestId end,
                    Policies& all);

// With --parallel_timeout_scale applied.
Duration Scaled(Duration limit, const Settings& settings);

// The limits on each phase outside a test, and on the run, with
// --parallel_timeout_scale applied. kNever where there is none.
Duration SetupTimeout(const Settings& settings);
Duration RunTimeout(const Settings& settings);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_POLICIES_H_
