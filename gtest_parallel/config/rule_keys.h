// The one list of a rule's keys, behind parsing, combining, explaining and the
// help. A new key is a field of Policy, a row of the list, and its use.

#ifndef GTEST_PARALLEL_CONFIG_RULE_KEYS_H_
#define GTEST_PARALLEL_CONFIG_RULE_KEYS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/policy.h"
#include "gtest_parallel/model/settings.h"

namespace gtest_parallel::internal {

struct RuleKey {
  absl::string_view name;
  absl::string_view example;  // Of a value; empty for a key that can be bare.
  // An error gives the cause alone.
  absl::Status (*apply)(const std::string& value, const std::string& source,
                        Policy& policy);
  // For --parallel_explain. Null for a key whose values add up.
  std::string (*show)(const Policy& policy);
  // The words of the run-wide flag that it overrides, if there is one.
  std::string (*flag)(const Settings& settings) = nullptr;
  bool is_repeatable = false;  // Within one rule, though it has a `show`.
};

const std::vector<RuleKey>& AllRuleKeys();
// In any letter case. Null if there is none.
const RuleKey* FindRuleKey(absl::string_view name);

void Apply(const Rule& rule, Policy& policy);
// What the rule alone would make of a test. Nothing unless it has the key.
std::optional<Policy> PolicyIfSet(const Rule& rule, absl::string_view key);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_RULE_KEYS_H_
