#include "gtest_parallel/config/explain.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/config/policies.h"
#include "gtest_parallel/config/rule_matcher.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

using Rules = std::vector<const Rule*>;

// "  reruns: 2, from rules.txt:3; --parallel_reruns=1 is overridden". Nothing
// if neither a rule nor `flag` sets the key.
template <typename T>
std::string KeyLine(absl::string_view key, absl::string_view value,
                    const Rules& rules, std::optional<T> Rule::*field,
                    const std::string& flag = "") {
  std::vector<std::string> sources;
  for (auto rule = rules.rbegin(); rule != rules.rend(); ++rule) {
    if (((*rule)->*field).has_value()) sources.push_back((*rule)->source);
  }
  if (!flag.empty()) sources.push_back(flag);
  if (sources.empty()) return "";
  std::string line =
      absl::StrCat("  ", key, ": ", value, ", from ", sources[0]);
  if (sources.size() > 1) {
    absl::StrAppend(&line, "; ",
                    absl::StrJoin(sources.begin() + 1, sources.end(), " and "),
                    sources.size() == 2 ? " is" : " are", " overridden");
  }
  return line + "\n";
}

absl::string_view YesOrNo(bool value) { return value ? "yes" : "no"; }

// Groups add up rather than override, so each is named.
std::string TogetherLine(const Policy& policy, const Rules& rules) {
  if (!policy.together.has_value())
    return KeyLine("together", "no", rules, &Rule::together);
  std::vector<std::string> sources;
  for (const Rule* rule : rules) {
    if (!rule->together.has_value()) continue;
    sources.push_back(rule->source);
    if (!*rule->together) sources.clear();
  }
  return absl::StrCat("  together: group ", *policy.together + 1, ", from ",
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

std::string Describe(const Policy& policy, const Rules& rules,
                     const Settings& settings, Driver driver) {
  std::string text =
      absl::StrCat("  timeout: ", policy.timeout_explained, "\n");
  text += driver == Driver::kOpaque
              ? "  reruns: 0, as it is not a GoogleTest binary\n"
              : KeyLine("reruns", absl::StrCat(policy.reruns), rules,
                        &Rule::reruns, settings.reruns.source);
  text += KeyLine("serial", YesOrNo(policy.serial), rules, &Rule::serial);
  for (const Rule* rule : rules) {
    for (const std::string& lock : rule->locks) {
      absl::StrAppend(&text, "  lock: ", PrintableLine(lock), ", from ",
                      rule->source, "\n");
    }
  }
  text += KeyLine("cpus", absl::StrCat(policy.cpus), rules, &Rule::cpus);
  text += TogetherLine(policy, rules);
  text += KeyLine("isolation", Name(policy.isolation), rules, &Rule::isolation,
                  settings.isolation.source);
  text += KeyLine("xfail", YesOrNo(policy.xfail), rules, &Rule::xfail);
  absl::StrAppend(
      &text, "  worst case: ", WorstCase(policy, settings.rerun_delay), "\n");
  return text;
}

}  // namespace

std::string Explain(const Catalog& catalog, const Settings& settings,
                    const std::vector<Rule>& annotations) {
  std::vector<std::string> warnings;
  const Policies policies =
      ResolvePolicies(catalog, settings, annotations, warnings);
  const RuleMatcher matcher(annotations, settings.rules);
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
        Describe(policies.For(test), rules, settings, binary.driver));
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
