#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "gtest_parallel/config/rule_keys.h"
#include "gtest_parallel/config/rule_matcher.h"
#include "gtest_parallel/config/rules.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/model/limits.h"
#include "re2/re2.h"
#include "tests/fuzz/fuzzing.h"

namespace gtest_parallel::internal {
namespace {

Catalog SomeTests() {
  Catalog catalog;
  catalog.binaries.emplace_back();
  for (const char* suite : {"Db", "Net", "a.b", "Typed/unsigned int"}) {
    catalog.AddSuite(suite, std::nullopt);
    for (const char* test : {"Get", "a", "a-b:c/0"}) {
      catalog.AddTest(test, "a.cc", 1);
    }
  }
  return catalog;
}

// The reference for RuleMatcher, which has an index.
bool Matches(const Rule& rule, const std::string& name) {
  const std::optional<std::string> regex = RegexOf(rule.tests);
  return regex ? RE2::FullMatch(name, RE2(*regex, RE2::Quiet))
               : Filter(rule.tests).Matches(name);
}

}  // namespace

void Fuzz(absl::string_view input) {
  const absl::StatusOr<std::vector<Rule>> rules = ParseRules(input, "rules");
  if (!rules.ok()) {
    Require(absl::StartsWith(rules.status().message(), "rules:"),
            "an error names its place", rules.status().message());
    return;
  }
  for (const Rule& rule : *rules) {
    Policy policy;
    Apply(rule, policy);
    Require(policy.cpus >= 1 && policy.cpus <= kMaxWorkers &&
                policy.reruns >= 0 && policy.timeout > Duration::zero(),
            "values are in range", rule.source);
  }
  const Catalog catalog = SomeTests();
  Settings settings;
  settings.rules = *rules;
  const RuleMatcher matcher(settings);
  for (TestId test = 0; test < catalog.tests.size(); ++test) {
    const std::string name = catalog.FullName(test);
    std::vector<RuleId> expected;
    for (RuleId id = 0; id < rules->size(); ++id) {
      if (Matches((*rules)[id], name)) expected.push_back(id);
    }
    Require(matcher.Match(catalog, test) == expected,
            "the index finds what trying every rule finds", name);
  }
}

}  // namespace gtest_parallel::internal
