#include "gtest_parallel/config/rule_matcher.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "gtest_parallel/config/rules.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {
namespace {

std::string UpToDot(const std::string& name) {
  return name.substr(0, name.find('.'));
}

bool IsWholeSuite(const std::string& glob) {
  const size_t dot = glob.find('.');
  return dot < glob.find_first_of("*?") && glob.substr(dot) == ".*";
}

// It has the same literal parts, which is all that counts.
std::string RegexLike(const std::string& glob) {
  return absl::StrReplaceAll(RE2::QuoteMeta(glob),
                             {{"\\\\", "\\\\"}, {"\\*", ".*"}, {"\\?", "."}});
}

// Several values of one key are alternatives.
bool IsInScope(const Rule& rule, const Binary& binary, const Entry* entry) {
  std::optional<bool> by_binary;
  std::optional<bool> by_label;
  for (const auto& [key, value] : rule.keys) {
    if (key == "binary") {
      by_binary = by_binary == true || GlobMatches(value, binary.name) ||
                  GlobMatches(value, binary.path) ||
                  GlobMatches(value, os::BaseName(binary.path));
    } else if (key == "label") {
      by_label =
          by_label == true ||
          (entry != nullptr &&
           std::count(entry->labels.begin(), entry->labels.end(), value) > 0);
    }
  }
  return by_binary != false && by_label != false;
}

}  // namespace

RuleMatcher::RuleMatcher(const std::vector<Rule>& annotations,
                         const std::vector<Rule>& stronger_rules) {
  for (const Rule& annotation : annotations) Add(annotation);
  for (const Rule& stronger : stronger_rules) Add(stronger);
  others_.Compile();
}

void RuleMatcher::Add(const Rule& rule) {
  const RuleId id = size();
  Pattern& pattern = patterns_.emplace_back();
  pattern.rule = &rule;
  if (const std::optional<std::string> regex = RegexOf(rule.tests)) {
    pattern.regex = std::make_unique<RE2>(*regex, RE2::Quiet);
    others_.Add(*regex, id);
    return;
  }
  const Filter& filter = pattern.filter.emplace(rule.tests);
  for (const std::string& name : filter.positive_names())
    by_name_[name].push_back(id);
  for (const std::string& glob : filter.positive_globs()) {
    if (IsWholeSuite(glob)) {
      by_suite_[UpToDot(glob)].push_back(id);
    } else if (rule.binary && glob == "*") {
      by_binary_[*rule.binary].push_back(id);
    } else {
      others_.Add(RegexLike(glob), id);
    }
  }
}

std::vector<RuleId> RuleMatcher::Match(const Catalog& catalog,
                                       TestId test) const {
  const std::string name = catalog.FullName(test);
  const BinaryId binary = catalog.SuiteOf(test).binary;
  std::vector<RuleId> matches;
  const auto try_each = [&](const std::vector<RuleId>& candidates) {
    for (const RuleId id : candidates) {
      const Pattern& pattern = patterns_[id];
      if (pattern.rule->binary.value_or(binary) != binary ||
          !IsInScope(*pattern.rule, catalog.binaries[binary],
                     catalog.tests[test].entry.get()))
        continue;
      if (pattern.filter.has_value() ? pattern.filter->Matches(name)
                                     : RE2::FullMatch(name, *pattern.regex)) {
        matches.push_back(id);
      }
    }
  };
  try_each(others_.Candidates(name));
  if (const auto filed = by_binary_.find(binary); filed != by_binary_.end())
    try_each(filed->second);
  if (const auto filed = by_name_.find(name); filed != by_name_.end())
    try_each(filed->second);
  if (const auto filed = by_suite_.find(UpToDot(name));
      filed != by_suite_.end()) {
    try_each(filed->second);
  }
  std::sort(matches.begin(), matches.end());
  matches.erase(std::unique(matches.begin(), matches.end()), matches.end());
  return matches;
}

}  // namespace gtest_parallel::internal
