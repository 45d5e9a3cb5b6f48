#include "gtest_parallel/config/policies.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/config/rule_keys.h"
#include "gtest_parallel/config/unmatched.h"

namespace gtest_parallel::internal {
namespace {

void SetTimeout(const std::vector<const Rule*>& rules, const Settings& settings,
                Policy& policy) {
  Sourced<Duration> limit = settings.timeout;
  // Strongest first, as the message lists them.
  std::vector<std::string> overridden;
  const Rule* winner = nullptr;
  for (auto next = rules.rbegin(); next != rules.rend(); ++next) {
    const Rule& rule = **next;
    const std::optional<Policy> own = PolicyIfSet(rule, "timeout");
    if (!own) continue;
    if (winner == nullptr) {
      winner = &rule;
      limit = {own->timeout, rule.source};
    } else {
      overridden.push_back(
          absl::StrCat(FormatDuration(own->timeout), " from ", rule.source));
    }
  }
  if (winner != nullptr && !settings.timeout.source.empty())
    overridden.push_back(settings.timeout.source);

  policy.timeout = Scaled(limit.value, settings);
  std::string& text = policy.timeout_explained;
  text = FormatDuration(policy.timeout);
  if (!limit.source.empty()) absl::StrAppend(&text, ", from ", limit.source);
  if (limit.value != kNever && settings.timeout_scale.value != 1) {
    absl::StrAppend(&text, " (", FormatDuration(limit.value), " scaled by ",
                    settings.timeout_scale.source, ")");
  }
  if (!overridden.empty()) {
    absl::StrAppend(&text, "; ", absl::StrJoin(overridden, " and "),
                    overridden.size() == 1 ? " is" : " are", " overridden");
  }
}

// All of a policy but its `together` group, which depends on other tests.
Policy Combine(const std::vector<const Rule*>& rules, const Settings& settings,
               const Abilities& abilities) {
  Policy policy;
  policy.reruns = settings.reruns.value;
  policy.rerun_on = settings.rerun_on;
  policy.isolation = settings.isolation.value;
  for (const Rule* rule : rules) Apply(*rule, policy);
  SetTimeout(rules, settings, policy);
  if (!abilities.may_be_rerun) policy.reruns = 0;
  return policy;
}

// The `together` rules among `matches` that no later together=false undoes.
std::vector<RuleId> GroupsOf(const std::vector<RuleId>& matches,
                             const RuleMatcher& matcher) {
  std::vector<RuleId> groups;
  for (const RuleId id : matches) {
    const std::optional<Policy> own = PolicyIfSet(matcher.rule(id), "together");
    if (!own) continue;
    if (own->together) {
      groups.push_back(id);
    } else {
      groups.clear();
    }
  }
  return groups;
}

// Disjoint sets of `together` rules.
class MergedGroups {
 public:
  void Merge(const std::vector<RuleId>& groups) {
    for (const RuleId group : groups) {
      const RuleId root = Root(group);
      const RuleId first = Root(groups.front());
      if (root != first) parents_[root] = first;
    }
  }

  RuleId Root(RuleId group) {
    std::vector<RuleId*> path;
    for (auto link = parents_.find(group); link != parents_.end();
         link = parents_.find(group)) {
      path.push_back(&link->second);
      group = link->second;
    }
    for (RuleId* parent : path) *parent = group;
    return group;
  }

 private:
  std::map<RuleId, RuleId> parents_;
};

// The tests of one binary that match the same rules.
struct Kind {
  uint32_t policy = 0;
  bool selected = false;
};

std::vector<RuleId> RulesOf(const Catalog& catalog, TestId test,
                            const RuleMatcher& matcher) {
  std::vector<RuleId> ids = matcher.Match(catalog, test);
  if (catalog.tests[test].way != Way::kAsEntry) return ids;
  ids.erase(std::remove_if(
                ids.begin(), ids.end(),
                [&](RuleId id) { return matcher.rule(id).is_programs_own; }),
            ids.end());
  return ids;
}

Policies WithoutRules(const Settings& settings) {
  return {{Combine({}, settings, kLinked)}, {}};
}

Policies ResolveBinary(const Catalog& catalog, BinaryId binary,
                       const Settings& settings, const RuleMatcher& matcher,
                       std::vector<bool>& matched) {
  Policies policies = WithoutRules(settings);
  std::map<std::vector<RuleId>, Kind> kinds;
  const size_t first_policy = policies.distinct.size();
  const auto [first, end] = catalog.TestsOf(binary);
  for (TestId test = first; test < end; ++test) {
    const Kind fresh = {static_cast<uint32_t>(first_policy + kinds.size())};
    Kind& kind =
        kinds.try_emplace(RulesOf(catalog, test, matcher), fresh).first->second;
    kind.selected |= catalog.tests[test].selection == Selection::kSelected;
    policies.by_test.push_back(kind.policy);
  }

  MergedGroups merged;
  for (const auto& [matches, kind] : kinds) {
    if (kind.selected) merged.Merge(GroupsOf(matches, matcher));
  }
  policies.distinct.resize(first_policy + kinds.size());
  for (const auto& [matches, kind] : kinds) {
    std::vector<const Rule*> rules;
    for (const RuleId id : matches) {
      matched[id] = true;
      rules.push_back(&matcher.rule(id));
    }
    Policy& policy = policies.distinct[kind.policy];
    policy = Combine(rules, settings, catalog.binaries[binary].abilities);
    const std::vector<RuleId> groups = GroupsOf(matches, matcher);
    if (!groups.empty()) policy.together = merged.Root(groups.front());
  }
  return policies;
}

}  // namespace

Policies ResolvePolicies(const Catalog& catalog, BinaryId binary,
                         const Settings& settings, const RuleMatcher& matcher) {
  const bool reruns_differ = settings.reruns.value > 0 &&
                             !catalog.binaries[binary].abilities.may_be_rerun;
  if (matcher.size() == 0 && !reruns_differ) return WithoutRules(settings);
  std::vector<bool> matched(matcher.size());
  return ResolveBinary(catalog, binary, settings, matcher, matched);
}

void AppendPolicies(const Policies& added, TestId first, TestId end,
                    Policies& all) {
  all.distinct.front() = added.distinct.front();
  if (added.by_test.empty() && all.by_test.empty()) return;
  all.by_test.resize(std::max<size_t>(all.by_test.size(), end));
  if (added.by_test.empty()) return;
  const auto known = static_cast<uint32_t>(all.distinct.size()) - 1;
  for (TestId test = first; test < end; ++test)
    all.by_test[test] = known + added.by_test[test - first];
  all.distinct.insert(all.distinct.end(), added.distinct.begin() + 1,
                      added.distinct.end());
}

Policies ResolvePolicies(const Catalog& catalog, const Settings& settings,
                         const RuleMatcher& matcher,
                         std::vector<std::string>* warnings) {
  std::vector<bool> matched(matcher.size());
  Policies all;
  for (BinaryId binary = 0; binary < catalog.binaries.size(); ++binary) {
    const auto [first, end] = catalog.TestsOf(binary);
    AppendPolicies(ResolveBinary(catalog, binary, settings, matcher, matched),
                   first, end, all);
  }
  std::vector<const Rule*> unmatched;
  for (RuleId id = 0; id < matcher.size(); ++id) {
    if (!matched[id]) unmatched.push_back(&matcher.rule(id));
  }
  if (warnings != nullptr) WarnOfUnmatched(catalog, unmatched, *warnings);
  return all;
}

Duration Scaled(Duration limit, const Settings& settings) {
  if (limit == kNever) return kNever;
  return std::max(Duration(1),
                  FromSeconds(ToSeconds(limit) * settings.timeout_scale.value));
}

Duration SetupTimeout(const Settings& settings) {
  const Duration fallback = settings.timeout.value == kNever
                                ? kNever
                                : Duration(std::chrono::minutes(5));
  return Scaled(settings.setup_timeout.value_or(fallback), settings);
}

Duration RunTimeout(const Settings& settings) {
  return Scaled(settings.run_timeout, settings);
}

}  // namespace gtest_parallel::internal
