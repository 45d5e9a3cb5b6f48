#ifndef GTEST_PARALLEL_MODEL_RULE_H_
#define GTEST_PARALLEL_MODEL_RULE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace gtest_parallel::internal {

// How long one process lives.
enum class Isolation : uint8_t { kWorker, kSuite, kTest, kEntry };

// One line of rules: 'TESTS key=value…'. A key that it omits is left to others.
struct Rule {
  std::string tests;   // A --gtest_filter pattern, or "re:" and an RE2.
  std::string source;  // "db_test.cc:12", "rules.txt:3", "--parallel_rule".
  // An annotation holds for its own binary (a BinaryId) alone.
  std::optional<uint32_t> binary;

  // In order, with values that have been checked. config/rule_keys.cc has them.
  std::vector<std::pair<std::string, std::string>> keys;
  // A program that runs by its own command applies such a rule itself.
  bool is_programs_own = false;
};

// A GTEST_PARALLEL_RULE as it was written, not yet parsed.
struct Annotation {
  std::string text;
  std::string file;
  int line = 0;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_RULE_H_
