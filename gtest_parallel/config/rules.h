// Reads rules: a pattern of tests, then keys, with blanks between them.
//
//   Db.* timeout=10s lock=db       # A word that starts with # ends the rule.
//   "Typed/unsigned int.*" serial  # Either kind of quote keeps blanks.
//   re:Net\.(Get|Put) reruns=2     # A backslash is never special to us.

#ifndef GTEST_PARALLEL_CONFIG_RULES_H_
#define GTEST_PARALLEL_CONFIG_RULES_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/rule.h"

namespace gtest_parallel::internal {

// An error reads "source: cause".
absl::StatusOr<Rule> ParseRule(absl::string_view text, std::string source);

// A rules file, one rule a line. An error reads "file:line: cause".
absl::StatusOr<std::vector<Rule>> ParseRules(absl::string_view text,
                                             absl::string_view file_name);

// One binary's annotations, ordered by file and line so that the order of
// static initialisation does not decide which wins.
absl::StatusOr<std::vector<Rule>> ParseAnnotations(
    const std::vector<Annotation>& annotations);

// The RE2 in a Rule::tests, or nothing if it is a --gtest_filter pattern.
std::optional<std::string> RegexOf(absl::string_view tests);

// Whether `tests` can be a Rule::tests.
absl::Status CheckTests(absl::string_view tests);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_RULES_H_
