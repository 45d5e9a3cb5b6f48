#include "gtest_parallel/config/rule_matcher.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gtest_parallel/config/rules.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {
namespace {

// So few are sooner tried than looked up.
constexpr size_t kMostUnfiltered = 16;

std::string SuiteKey(const std::string& name) {
  return name.substr(0, name.find('.')) + ".*";
}

std::string BinaryKey(BinaryId binary) { return absl::StrCat(binary, ":*"); }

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

RuleMatcher::RuleMatcher(const Settings& settings)
    : entry_names_(settings.entry_names.get()) {
  Index(settings.rules);
}

RuleMatcher::RuleMatcher(const std::vector<Rule>& annotations,
                         const RuleMatcher& stronger)
    : stronger_(&stronger), entry_names_(stronger.entry_names_) {
  Index(annotations);
}

RuleId RuleMatcher::size() const {
  return own_size() + (stronger_ == nullptr ? 0 : stronger_->size());
}

const Rule& RuleMatcher::rule(RuleId id) const {
  return id < own_size() ? *patterns_[id].rule
                         : stronger_->rule(id - own_size());
}

void RuleMatcher::Index(const std::vector<Rule>& rules) {
  std::vector<std::pair<std::string, RuleId>> regexes;
  for (const Rule& rule : rules) {
    for (const std::string& regex : Add(rule))
      regexes.emplace_back(regex, own_size() - 1);
  }
  for (const auto& [regex, id] : regexes) {
    int place = 0;
    const bool is_filtered =
        regexes.size() > kMostUnfiltered &&
        filter_.Add(regex, RE2::Quiet, &place) == RE2::NoError;
    (is_filtered ? filtered_ : unfiltered_).push_back(id);
  }
  std::vector<std::string> literals;
  if (!filtered_.empty()) filter_.Compile(&literals);
  for (std::string& literal : literals) {
    literal_lengths_.insert(literal.size());
    literals_.emplace(std::move(literal), static_cast<int>(literals_.size()));
  }
}

std::vector<std::string> RuleMatcher::Add(const Rule& rule) {
  const RuleId id = own_size();
  Pattern& pattern = patterns_.emplace_back();
  pattern.rule = &rule;
  if (const std::optional<std::string> regex = RegexOf(rule.tests)) {
    pattern.regex = std::make_unique<RE2>(*regex, RE2::Quiet);
    return {*regex};
  }
  const Filter& filter = pattern.filter.emplace(rule.tests, entry_names_);
  for (const std::string& name : filter.positive_names())
    filed_[name].push_back(id);
  std::vector<std::string> regexes;
  for (const std::string& glob : filter.positive_globs()) {
    if (glob == SuiteKey(glob) && glob.find_first_of("*?") == glob.size() - 1) {
      filed_[glob].push_back(id);
    } else if (rule.binary && glob == "*") {
      filed_[BinaryKey(*rule.binary)].push_back(id);
    } else {
      regexes.push_back(RegexLike(glob));
    }
  }
  return regexes;
}

std::vector<RuleId> RuleMatcher::FindByLiterals(const std::string& name) const {
  // RE2 has put the literals in lower case by Unicode's rules.
  if (filtered_.empty() ||
      !std::all_of(name.begin(), name.end(), absl::ascii_isascii))
    return filtered_;
  const std::string lower = absl::AsciiStrToLower(name);
  std::vector<int> held;
  for (const size_t length : literal_lengths_) {
    for (size_t at = 0; at + length <= lower.size(); ++at) {
      const auto found = literals_.find(lower.substr(at, length));
      if (found != literals_.end()) held.push_back(found->second);
    }
  }
  std::vector<int> places;
  filter_.AllPotentials(held, &places);
  std::vector<RuleId> ids;
  for (const int place : places)
    ids.push_back(filtered_[static_cast<size_t>(place)]);
  return ids;
}

std::vector<RuleId> RuleMatcher::Match(const Catalog& catalog,
                                       TestId test) const {
  std::vector<RuleId> matches = MatchOwn(catalog, test);
  if (stronger_ == nullptr) return matches;
  for (const RuleId id : stronger_->Match(catalog, test))
    matches.push_back(own_size() + id);
  return matches;
}

std::vector<RuleId> RuleMatcher::MatchOwn(const Catalog& catalog,
                                          TestId test) const {
  if (patterns_.empty()) return {};
  const std::string name = catalog.FullName(test);
  const BinaryId binary = catalog.SuiteOf(test).binary;
  const Entry* const entry = catalog.tests[test].entry.get();
  const std::string& entry_name = entry == nullptr ? name : entry->name;
  std::vector<RuleId> matches;
  const auto try_each = [&](const std::vector<RuleId>& candidates) {
    for (const RuleId id : candidates) {
      const Pattern& pattern = patterns_[id];
      if (pattern.rule->binary.value_or(binary) != binary ||
          !IsInScope(*pattern.rule, catalog.binaries[binary], entry))
        continue;
      if (pattern.filter.has_value() ? pattern.filter->Matches(name, entry_name)
                                     : RE2::FullMatch(name, *pattern.regex)) {
        matches.push_back(id);
      }
    }
  };
  const auto try_filed = [&](const std::string& key) {
    if (const auto filed = filed_.find(key); filed != filed_.end())
      try_each(filed->second);
  };
  try_each(unfiltered_);
  try_each(FindByLiterals(name));
  try_filed(name);
  if (entry != nullptr) try_filed(entry_name);
  try_filed(SuiteKey(name));
  try_filed(BinaryKey(binary));
  std::sort(matches.begin(), matches.end());
  matches.erase(std::unique(matches.begin(), matches.end()), matches.end());
  return matches;
}

}  // namespace gtest_parallel::internal
