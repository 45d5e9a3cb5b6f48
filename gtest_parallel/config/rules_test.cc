#include "gtest_parallel/config/rules.h"

#include <chrono>
#include <utility>

#include "gtest/gtest.h"
#include "gtest_parallel/config/rule_keys.h"
#include "gtest_parallel/testing/catalogs_testing.h"

namespace gtest_parallel::internal {
namespace {

Rule Parsed(absl::string_view text) {
  const absl::StatusOr<Rule> rule = ParseRule(text, "here");
  EXPECT_TRUE(rule.ok()) << rule.status();
  return rule.value_or(Rule());
}

Strings Sources(const absl::StatusOr<std::vector<Rule>>& rules) {
  if (!rules.ok()) return {rules.status().ToString()};
  Strings sources;
  for (const Rule& rule : *rules) sources.push_back(rule.source);
  return sources;
}

TEST(RulesTest, ReadsEveryKeyInAnyLetterCase) {
  const Rule rule = Parsed(
      " Db.*\tTimeout=10s reruns=0 SERIAL lock=Db lock=net cpus=2 "
      "together=False isolation=TEST xfail=true ");
  EXPECT_EQ(rule.tests, "Db.*");
  const Policy policy = PolicyIfSet(rule, "together").value();
  EXPECT_EQ(policy.timeout, std::chrono::seconds(10));
  EXPECT_EQ(policy.reruns, 0);
  EXPECT_EQ(policy.serial, true);
  EXPECT_EQ(policy.locks, (Strings{"Db", "net"}));
  EXPECT_EQ(policy.cpus, 2);
  EXPECT_EQ(policy.together, std::nullopt);
  EXPECT_EQ(policy.isolation, Isolation::kTest);
  EXPECT_EQ(policy.xfail, true);
}

TEST(RulesTest, LeavesOmittedKeysUnset) {
  const Rule rule = Parsed("Db.* timeout=none # serial isn't needed");
  EXPECT_EQ(PolicyIfSet(rule, "timeout").value().timeout, kNever);
  EXPECT_FALSE(PolicyIfSet(rule, "serial"));
}

TEST(RulesTest, QuotesKeepBlanksAndBackslashesStay) {
  EXPECT_EQ(Parsed(R"("T/unsigned int.*" serial)").tests, "T/unsigned int.*");
  EXPECT_EQ(Parsed(R"(re:'A "#"\.b' serial)").tests, R"(re:A "#"\.b)");
  EXPECT_EQ(PolicyIfSet(Parsed("A.* lock=a#b"), "lock").value().locks,
            Strings{"a#b"});
}

TEST(RulesTest, NamesTheCauseOfAMistake) {
  for (const auto& [text, error] :
       std::vector<std::pair<const char*, const char*>>{
           {"", "here: the pattern of tests is empty"},
           {"re: serial", "here: the pattern of tests is empty"},
           {"A.*", "has no key"},
           {"timeout=1s serial", "starts with its tests"},
           {"A.* timout=1s", "did you mean timeout?"},
           {"T/unsigned int.Adds serial", "quote one that holds a blank"},
           {"A.* timeout = 1s", "timeout: it needs a value"},
           {"A.* timeout=1s timeout=2s", "timeout: it is given twice"},
           {"A.* cpus=0", "cpus: \"0\" is not a whole number from 1"},
           {"A.* lock=", "lock: it needs a value"},
           {"A.* lock=a,b", "write lock=a lock=b"},
           {"A.* xfail=", "xfail: \"\" is not true or false"},
           {"A.* isolation=all", "one of worker, suite, test"},
           {"'A.* serial", "a quote is not closed"},
           {"re:( serial", "is not an RE2"}}) {
    EXPECT_TRUE(FailsWith(ParseRule(text, "here").status(), error)) << text;
  }
}

TEST(RulesTest, CountsLinesHoweverTheFileWasSaved) {
  for (const char* text : {"A.* serial\n\n  # why\nB.* xfail",
                           "\xEF\xBB\xBF A.* serial\r\n \r\n#\r\nB.* xfail\r\n",
                           "A.* serial\r\r\rB.* xfail\r"}) {
    EXPECT_EQ(Sources(ParseRules(text, "r")), (Strings{"r:1", "r:4"}));
  }
  EXPECT_TRUE(FailsWith(ParseRules("\nA.* cpus=x", "r").status(), "r:2: cpus"));
}

TEST(RulesTest, SaysThatUtf16IsNotRead) {
  EXPECT_TRUE(FailsWith(
      ParseRules(absl::string_view("\xFF\xFE*\0", 4), "r").status(), "UTF-16"));
}

TEST(RulesTest, OrdersAnnotationsByPlaceAndTakesEachOnce) {
  const absl::StatusOr<std::vector<Rule>> rules =
      ParseAnnotations({{"A.* serial", "src/b.h", 1},
                        {"A.* serial", "src/a.cc", 10},
                        {"A.* serial", "src/b.h", 1},
                        {"A.* serial", "src/a.cc", 9}});
  ASSERT_EQ(Sources(rules), (Strings{"a.cc:9", "a.cc:10", "b.h:1"}));
  EXPECT_TRUE(FailsWith(ParseAnnotations({{"A.* x", "d/a.cc", 7}}).status(),
                        "a.cc:7: unknown key"));
}

}  // namespace

}  // namespace gtest_parallel::internal
