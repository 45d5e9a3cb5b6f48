#include "gtest_parallel/config/rule_keys.h"

#include <algorithm>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/config/resources.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/model/limits.h"

namespace gtest_parallel::internal {
namespace {

using Text = const std::string&;

template <auto kParse, auto kField>
absl::Status SetField(Text value, Text /*source*/, Policy& policy) {
  return Assign(kParse(value), policy.*kField);
}

template <auto kField>
std::string ShowField(const Policy& policy) {
  const auto value = policy.*kField;
  if constexpr (std::is_same_v<decltype(value), const bool>)
    return value ? "yes" : "no";
  return absl::StrCat(value);
}

template <auto kField>
std::string FlagOf(const Settings& settings) {
  return (settings.*kField).source;
}

absl::Status AddLock(Text name, Text /*source*/, Policy& policy) {
  // Taken as one name, "a,b" would keep out neither a's holders nor b's.
  if (absl::StrContains(name, ','))
    return absl::InvalidArgumentError(
        "a name cannot hold a comma; for two locks, write lock=a lock=b");
  InsertLock(std::string(name), policy.locks);
  return absl::OkStatus();
}

// Which group it is depends on other tests.
absl::Status SetTogether(Text value, Text /*source*/, Policy& policy) {
  const absl::StatusOr<bool> together = ParseBool(value);
  policy.together = together.value_or(false) ? std::optional(0U) : std::nullopt;
  return together.status();
}

absl::Status SetXfail(Text value, Text source, Policy& policy) {
  absl::Status status = Assign(ParseBool(value), policy.xfail);
  policy.xfail_source = policy.xfail ? source : "";
  return status;
}

absl::Status AddUse(Text value, Text /*source*/, Policy& policy) {
  if (absl::EqualsIgnoreCase(value, "none")) return absl::OkStatus();
  return Assign(ParseResourceGroup(value),
                policy.equipment.uses.emplace_back());
}

std::string ShowUses(const Policy& policy) {
  const ResourceGroups& uses = policy.equipment.uses;
  return uses.empty() ? "none" : FormatUses(uses);
}

absl::Status SetNetwork(Text value, Text /*source*/, Policy& policy) {
  return Assign(ParseChoice(value, "shared|private"),
                policy.equipment.has_private_network);
}

std::string ShowNetwork(const Policy& policy) {
  return policy.equipment.has_private_network ? "private" : "shared";
}

// A switch whose field says which rule has turned it on.
template <auto kSource>
absl::Status SetSource(Text value, Text source, Policy& policy) {
  const absl::StatusOr<bool> is_on = ParseBool(value);
  policy.*kSource = is_on.value_or(false) ? source : "";
  return is_on.status();
}

template <auto kSource>
std::string ShowSource(const Policy& policy) {
  return (policy.*kSource).empty() ? "no" : "yes";
}

// It says which tests the rule is for, which RuleMatcher sees to.
absl::Status Scope(Text /*value*/, Text /*source*/, Policy& /*policy*/) {
  return absl::OkStatus();
}

}  // namespace

const std::vector<RuleKey>& AllRuleKeys() {
  static const auto& keys = *new std::vector<RuleKey>{
      {"timeout", "10s", SetField<ParseTimeLimit, &Policy::timeout>,
       [](const Policy& policy) { return policy.timeout_explained; }},
      {"reruns", "2", SetField<ParseReruns, &Policy::reruns>,
       ShowField<&Policy::reruns>, FlagOf<&Settings::reruns>},
      {"serial", "", SetField<ParseBool, &Policy::serial>,
       ShowField<&Policy::serial>},
      {"lock", "NAME", AddLock, nullptr},
      {"cpus", "4", SetField<ParseWithin<1, kMaxWorkers>, &Policy::cpus>,
       ShowField<&Policy::cpus>},
      {"uses", "gpus:1", AddUse, ShowUses, nullptr, /*is_repeatable=*/true},
      {"network", "private", SetNetwork, ShowNetwork},
      {"together", "", SetTogether,
       [](const Policy& /*policy*/) { return std::string("no"); }},
      {"isolation", "test", SetField<ParseIsolation, &Policy::isolation>,
       [](const Policy& policy) { return std::string(Name(policy.isolation)); },
       FlagOf<&Settings::isolation>},
      {"xfail", "", SetXfail, ShowField<&Policy::xfail>},
      {"quarantine", "", SetSource<&Policy::quarantine_source>,
       ShowSource<&Policy::quarantine_source>},
      {"skip", "", SetSource<&Policy::skip_source>,
       ShowSource<&Policy::skip_source>},
      {"binary", "GLOB", Scope, nullptr},
      {"label", "NAME", Scope, nullptr}};
  return keys;
}

const RuleKey* FindRuleKey(absl::string_view name) {
  for (const RuleKey& key : AllRuleKeys()) {
    if (absl::EqualsIgnoreCase(key.name, name)) return &key;
  }
  return nullptr;
}

void Apply(const Rule& rule, Policy& policy) {
  // Its groups replace those of a weaker rule.
  if (std::any_of(rule.keys.begin(), rule.keys.end(),
                  [](const auto& set) { return set.first == "uses"; }))
    policy.equipment.uses.clear();
  for (const auto& [name, value] : rule.keys)
    FindRuleKey(name)->apply(value, rule.source, policy).IgnoreError();
}

std::optional<Policy> PolicyIfSet(const Rule& rule, absl::string_view key) {
  if (std::none_of(rule.keys.begin(), rule.keys.end(),
                   [&](const auto& set) { return set.first == key; }))
    return std::nullopt;
  Policy policy;
  Apply(rule, policy);
  return policy;
}

}  // namespace gtest_parallel::internal
