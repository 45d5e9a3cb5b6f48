#include "gtest_parallel/config/explain.h"

#include <cstdint>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/config/policies.h"
#include "gtest_parallel/config/rule_keys.h"
#include "gtest_parallel/config/rule_matcher.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

using Rules = std::vector<const Rule*>;

// "  reruns: 2, from rules.txt:3; --parallel_reruns=1 is overridden". Nothing
// if neither a rule nor a flag sets the key.
std::string KeyLines(const RuleKey& key, const Policy& policy,
                     const Rules& rules, const Settings& settings) {
  std::vector<std::string> sources;  // Strongest first.
  if (key.flag != nullptr && !key.flag(settings).empty())
    sources.push_back(key.flag(settings));
  std::string lines;
  for (const Rule* rule : rules) {
    for (const auto& [name, value] : rule->keys) {
      if (name != key.name) continue;
      if (!key.is_repeatable || sources.empty() ||
          sources.front() != rule->source)
        sources.insert(sources.begin(), rule->source);
      absl::StrAppend(&lines, "  ", name, ": ", PrintableLine(value), ", from ",
                      rule->source, "\n");
    }
  }
  if (key.show == nullptr || sources.empty()) return lines;
  lines = absl::StrCat("  ", key.name, ": ", key.show(policy), ", from ",
                       sources[0]);
  if (sources.size() > 1) {
    absl::StrAppend(&lines, "; ",
                    absl::StrJoin(sources.begin() + 1, sources.end(), " and "),
                    sources.size() == 2 ? " is" : " are", " overridden");
  }
  return lines + "\n";
}

// Groups add up rather than override, so each is named.
std::string TogetherLine(uint32_t group, const Rules& rules) {
  std::vector<std::string> sources;
  for (const Rule* rule : rules) {
    const std::optional<Policy> own = PolicyIfSet(*rule, "together");
    if (own) sources.push_back(rule->source);
    if (own && !own->together) sources.clear();
  }
  return absl::StrCat("  together: group ", group + 1, ", from ",
                      absl::StrJoin(sources, " and "), "\n");
}

std::string WorstCase(const Policy& policy, Duration delay) {
  if (policy.timeout == kNever) return "unlimited";
  const auto reruns = static_cast<size_t>(policy.reruns);
  std::string text = FormatDuration(
      FromSeconds(ToSeconds(policy.timeout) * (policy.reruns + 1.0) +
                  ToSeconds(delay) * policy.reruns));
  if (reruns == 0) return text;
  absl::StrAppend(&text, " = ", Plural(reruns + 1, "attempt"), " of ",
                  FormatDuration(policy.timeout));
  if (delay > Duration::zero()) {
    absl::StrAppend(&text, " + ", Plural(reruns, "delay"), " of ",
                    FormatDuration(delay));
  }
  return text;
}

std::string EntryLines(const Entry* entry) {
  if (entry == nullptr) return "";
  std::string text =
      absl::StrCat("  entry: ", PrintableLine(entry->name), "\n");
  if (!entry->labels.empty())
    absl::StrAppend(&text, "  CTest's LABELS: ",
                    PrintableLine(absl::StrJoin(entry->labels, ", ")), "\n");
  for (const auto& [name, value] : entry->properties->all)
    absl::StrAppend(&text, "  CTest's ", PrintableLine(name), ": ",
                    PrintableLine(Abridge(value, kKiB)), "\n");
  return text;
}

std::string PolicyLines(const Policy& policy, const Rules& rules,
                        const Settings& settings, const Abilities& abilities) {
  std::string text;
  for (const RuleKey& key : AllRuleKeys()) {
    if (key.name == "timeout") {
      absl::StrAppend(&text, "  timeout: ", key.show(policy), "\n");
    } else if (key.name == "reruns" && !abilities.may_be_rerun) {
      text += "  reruns: 0, as it is not a GoogleTest binary\n";
    } else if (key.name == "together" && policy.together) {
      text += TogetherLine(*policy.together, rules);
    } else {
      text += KeyLines(key, policy, rules, settings);
    }
  }
  absl::StrAppend(
      &text, "  worst case: ", WorstCase(policy, settings.rerun_delay), "\n");
  return text;
}

}  // namespace

std::string Explain(const Catalog& catalog, const Settings& settings,
                    const std::vector<Rule>& annotations) {
  std::vector<std::string> warnings;
  const RuleMatcher users_rules(settings);
  const RuleMatcher matcher(annotations, users_rules);
  const Policies policies =
      ResolvePolicies(catalog, settings, matcher, &warnings);
  std::string text;
  for (TestId test = 0; test < catalog.tests.size(); ++test) {
    if (catalog.tests[test].selection != Selection::kSelected) continue;
    const Binary& binary = catalog.BinaryOf(test);
    Rules rules;
    for (const RuleId id : matcher.Match(catalog, test))
      rules.push_back(&matcher.rule(id));
    if (catalog.binaries.size() > 1)
      absl::StrAppend(&text, PrintableLine(binary.name), " ");
    absl::StrAppend(
        &text, PrintableLine(catalog.FullName(test)), "\n",
        EntryLines(catalog.tests[test].entry.get()),
        PolicyLines(policies.For(test), rules, settings, binary.abilities));
  }
  absl::StrAppend(&text, Plural(catalog.SelectedCount(), "test"),
                  " selected; nothing was run.\nSet-up timeout: ",
                  FormatDuration(SetupTimeout(settings)),
                  ". Run timeout: ", FormatDuration(RunTimeout(settings)),
                  ".\n");
  for (const std::string& warning : warnings)
    absl::StrAppend(&text, "warning: ", warning, "\n");
  return text;
}

}  // namespace gtest_parallel::internal
