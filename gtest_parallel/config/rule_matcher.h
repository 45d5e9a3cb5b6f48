// Finds the rules that match a test without trying them all. A pattern that
// spells out a whole name, suite or binary is filed under it; the rest are
// found by their literal parts.

#ifndef GTEST_PARALLEL_CONFIG_RULE_MATCHER_H_
#define GTEST_PARALLEL_CONFIG_RULE_MATCHER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/model/rule.h"
#include "gtest_parallel/model/settings.h"
#include "re2/filtered_re2.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {

// A rule's place among all the rules, from the weakest.
using RuleId = uint32_t;

class RuleMatcher {
 public:
  // What it is made of must outlive it. The settings' rules are the same for
  // all binaries, so one matcher of them serves a run.
  explicit RuleMatcher(const Settings& settings);
  RuleMatcher(const std::vector<Rule>& annotations,
              const RuleMatcher& stronger);

  RuleId size() const;
  const Rule& rule(RuleId id) const;

  // The rules that hold for the test, weakest first.
  std::vector<RuleId> Match(const Catalog& catalog, TestId test) const;

 private:
  struct Pattern {
    const Rule* rule = nullptr;
    std::optional<Filter> filter;  // Absent if it is a regex.
    std::unique_ptr<RE2> regex;
  };

  RuleId own_size() const { return static_cast<RuleId>(patterns_.size()); }
  void Index(const std::vector<Rule>& rules);
  // Returns regular expressions for the parts of it that cannot be filed.
  std::vector<std::string> Add(const Rule& rule);
  std::vector<RuleId> MatchOwn(const Catalog& catalog, TestId test) const;
  std::vector<RuleId> FindByLiterals(const std::string& name) const;

  const RuleMatcher* const stronger_ = nullptr;
  const std::set<std::string>* const entry_names_;  // May be null.
  std::vector<Pattern> patterns_;
  // Under "Suite.Name", "Suite.*", an entry's name, or the key of a whole
  // binary.
  std::unordered_map<std::string, std::vector<RuleId>> filed_;
  std::vector<RuleId> unfiltered_;  // These may match anything.
  std::vector<RuleId> filtered_;    // By their places in `filter_`.
  re2::FilteredRE2 filter_;
  std::unordered_map<std::string, int> literals_;  // In lower case.
  std::set<size_t> literal_lengths_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_RULE_MATCHER_H_
