#include "gtest_parallel/config/rules.h"

#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/config/rule_keys.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/config/words.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {
namespace {

absl::string_view KeyName(absl::string_view word) {
  return word.substr(0, word.find('='));
}

absl::Status UnknownKey(absl::string_view word) {
  std::vector<std::string> names;
  for (const RuleKey& key : AllRuleKeys()) names.emplace_back(key.name);
  const std::vector<std::string> nearest = Nearest(KeyName(word), names, 1);
  return absl::InvalidArgumentError(absl::StrCat(
      "unknown key \"", Echo(word), "\"; ",
      nearest.empty()
          ? absl::StrCat("the keys are ", absl::StrJoin(names, ", "),
                         ". Join patterns with ':', and quote one that holds "
                         "a blank")
          : absl::StrCat("did you mean ", nearest.front(), "?")));
}

absl::Status SetKey(absl::string_view word, Rule& rule) {
  const RuleKey* key = FindRuleKey(KeyName(word));
  if (key == nullptr) return UnknownKey(word);
  const bool bare = word.size() == key->name.size();
  const absl::string_view value = bare ? "" : word.substr(key->name.size() + 1);
  if (value.empty() && !key->example.empty()) {
    return BadInput(key->name,
                    absl::StrCat("it needs a value, as in ", key->name, "=",
                                 key->example, ", with no blanks"));
  }
  if (key->show != nullptr && !key->is_repeatable &&
      PolicyIfSet(rule, key->name))
    return BadInput(key->name, "it is given twice");
  rule.keys.emplace_back(key->name, bare ? "true" : value);
  Policy scratch;
  absl::Status status = key->apply(rule.keys.back().second, "", scratch);
  return status.ok() ? status : BadInput(key->name, status.message());
}

bool AtEnd(absl::string_view text) {
  return text.empty() || text.front() == '#';
}

absl::Status Fill(absl::string_view text, Rule& rule) {
  text = StripBlanks(text);
  absl::StatusOr<std::string> word = TakeWord(text);
  if (!word.ok()) return word.status();
  rule.tests = *std::move(word);
  if (FindRuleKey(KeyName(rule.tests)) != nullptr) {
    return absl::InvalidArgumentError(
        absl::StrCat("a rule starts with its tests, as in 'Suite.* ",
                     Echo(rule.tests), "'"));
  }
  absl::Status status = CheckTests(rule.tests);
  if (status.ok() && AtEnd(text)) {
    return absl::InvalidArgumentError(
        absl::StrCat("\"", Echo(rule.tests),
                     "\" has no key after it; a rule reads like 'Suite.* "
                     "timeout=10s serial'"));
  }
  while (status.ok() && !AtEnd(text)) {
    word = TakeWord(text);
    status = word.ok() ? SetKey(*word, rule) : word.status();
  }
  return status;
}

}  // namespace

std::optional<std::string> RegexOf(absl::string_view tests) {
  constexpr absl::string_view kPrefix = "re:";
  if (!absl::StartsWithIgnoreCase(tests, kPrefix)) return std::nullopt;
  return std::string(tests.substr(kPrefix.size()));
}

absl::Status CheckTests(absl::string_view tests) {
  const std::optional<std::string> regex = RegexOf(tests);
  if (tests.empty() || regex == "")
    return absl::InvalidArgumentError("the pattern of tests is empty");
  return regex.has_value() ? CheckRegex(*regex) : absl::OkStatus();
}

absl::StatusOr<Rule> ParseRule(absl::string_view text, std::string source) {
  Rule rule;
  rule.source = std::move(source);
  const absl::Status status = Fill(text, rule);
  if (!status.ok()) return BadInput(rule.source, status.message());
  return rule;
}

absl::StatusOr<std::vector<Rule>> ParseRules(absl::string_view text,
                                             absl::string_view file_name) {
  std::vector<Rule> rules;
  const absl::Status status = ForEachLine(
      text, file_name, [&](absl::string_view line, const std::string& place) {
        absl::StatusOr<Rule> rule = ParseRule(line, place);
        if (!rule.ok()) return rule.status();
        rules.push_back(*std::move(rule));
        return absl::OkStatus();
      });
  if (!status.ok()) return status;
  return rules;
}

absl::StatusOr<std::vector<Rule>> ParseAnnotations(
    const std::vector<Annotation>& annotations) {
  // An annotation in a header comes once for each file that includes it.
  std::set<std::tuple<std::string, int, std::string>> sorted;
  for (const auto& [text, file, line] : annotations)
    sorted.emplace(file, line, text);
  std::vector<Rule> rules;
  for (const auto& [file, line, text] : sorted) {
    absl::StatusOr<Rule> rule = ParseRule(
        text, absl::StrCat(PrintableLine(os::BaseName(file)), ":", line));
    if (!rule.ok()) return rule.status();
    rules.push_back(*std::move(rule));
  }
  return rules;
}

}  // namespace gtest_parallel::internal
