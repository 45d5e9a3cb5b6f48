// Finds the rules that match a test without trying them all. A pattern that
// spells out a whole name, or a whole suite, is filed under it; the rest are
// found by their literal parts.

#ifndef GTEST_PARALLEL_CONFIG_RULE_MATCHER_H_
#define GTEST_PARALLEL_CONFIG_RULE_MATCHER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "gtest_parallel/config/pattern_index.h"
#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/model/rule.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {

// A rule's place among all the rules, from the weakest.
using RuleId = uint32_t;

class RuleMatcher {
 public:
  // Both vectors must outlive the matcher.
  RuleMatcher(const std::vector<Rule>& annotations,
              const std::vector<Rule>& stronger_rules);

  RuleId size() const { return static_cast<RuleId>(patterns_.size()); }
  const Rule& rule(RuleId id) const { return *patterns_[id].rule; }

  // The rules that hold for the test, weakest first.
  std::vector<RuleId> Match(const Catalog& catalog, TestId test) const;

 private:
  struct Pattern {
    const Rule* rule = nullptr;
    std::optional<Filter> filter;  // Absent if it is a regex.
    std::unique_ptr<RE2> regex;
  };
  using Index = std::unordered_map<std::string, std::vector<RuleId>>;

  void Add(const Rule& rule);

  std::vector<Pattern> patterns_;
  Index by_name_;
  Index by_suite_;
  std::unordered_map<BinaryId, std::vector<RuleId>> by_binary_;
  PatternIndex others_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_RULE_MATCHER_H_
