#include "gtest_parallel/config/policies.h"

#include <chrono>
#include <deque>
#include <random>

#include "gtest/gtest.h"
#include "gtest_parallel/config/explain.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/config/rule_matcher.h"
#include "gtest_parallel/config/rules.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/testing/catalogs_testing.h"

namespace gtest_parallel::internal {
namespace {

using std::chrono::seconds;

class PoliciesTest : public ::testing::Test {
 protected:
  static Settings With(Strings flags, const std::string& rules_file = "") {
    Settings settings = ParseSettings(flags, {}).value();
    const std::vector<Rule> rules = ParseRules(rules_file, "rules").value();
    settings.rules.insert(settings.rules.begin(), rules.begin(), rules.end());
    return settings;
  }

  void Annotate(const std::string& text) {
    annotations = ParseAnnotations({{text, "db_test.cc", 12}}).value();
    annotations.front().binary = 0;
  }

  Policies Resolve(const Settings& settings) {
    return ResolvePolicies(catalog, settings,
                           RuleMatcher(annotations, RuleMatcher(settings)),
                           &warnings);
  }

  Catalog catalog = CatalogOf({"Db.Open", "Db.Close", "Net.Get", "Net.Put"});
  std::vector<Rule> annotations;
  Strings warnings;
};

TEST_F(PoliciesTest, WithoutRulesAllTestsShareTheFlags) {
  const Settings settings =
      With({"--parallel_timeout=1m", "--parallel_reruns=2",
            "--parallel_isolation=suite"});
  const Policies policies =
      ResolvePolicies(catalog, 0, settings, RuleMatcher(settings));
  EXPECT_TRUE(policies.by_test.empty());
  EXPECT_EQ(policies.For(3).timeout_explained,
            "60s, from --parallel_timeout=1m");
  EXPECT_EQ(policies.For(3).reruns, 2);
  EXPECT_EQ(policies.For(3).isolation, Isolation::kSuite);
}

TEST_F(PoliciesTest, AnAnnotationBeatsTheFlagAndSaysSo) {
  Annotate("Db.* timeout=10s");
  const Policies policies = Resolve(With({"--parallel_timeout=60s"}));
  EXPECT_EQ(policies.For(0).timeout, seconds(10));
  EXPECT_EQ(policies.For(0).timeout_explained,
            "10s, from db_test.cc:12; --parallel_timeout=60s is overridden");
  EXPECT_EQ(policies.For(2).timeout, seconds(60));
  EXPECT_EQ(policies.by_test[0], policies.by_test[1]);
}

TEST_F(PoliciesTest, LaterRulesWinKeyByKeyAndLocksAddUp) {
  Annotate("Db.Open reruns=1 cpus=2 lock=b xfail serial");
  const Policies policies = Resolve(With({"--parallel_rule=*n reruns=3 lock=b"},
                                         "Db.* reruns=2 lock=a serial=false"));
  const Policy& policy = policies.For(0);
  EXPECT_EQ(policy.reruns, 3);
  EXPECT_EQ(policy.cpus, 2);
  EXPECT_FALSE(policy.serial);
  EXPECT_TRUE(policy.xfail);
  EXPECT_EQ(policy.xfail_source, "db_test.cc:12");
  EXPECT_EQ(policy.locks, (Strings{"a", "b"}));
}

TEST_F(PoliciesTest, PatternsMatchWholeNames) {
  const Policies policies = Resolve(With({}, R"(re:Net\.(Get|Pu) lock=regex
                                                -Db.*:*Get lock=negative
                                                Db.*:Db.O*:Net.Put-Db.Close lock=mixed)"));
  EXPECT_EQ(policies.For(0).locks, Strings{"mixed"});
  EXPECT_EQ(policies.For(1).locks, Strings{});
  EXPECT_EQ(policies.For(2).locks, Strings{"regex"});
  EXPECT_EQ(policies.For(3).locks, (Strings{"mixed", "negative"}));
}

TEST_F(PoliciesTest, ScalesEveryLimit) {
  const Settings settings =
      With({"--parallel_timeout=60s", "--parallel_timeout_scale=2",
            "--parallel_run_timeout=7"},
           "Db.* timeout=5s\nDb.Open timeout=10s\nNet.Get timeout=none");
  const Policies policies = Resolve(settings);
  EXPECT_EQ(policies.For(0).timeout_explained,
            "20s, from rules:2 (10s scaled by --parallel_timeout_scale=2); 5s "
            "from rules:1 and --parallel_timeout=60s are overridden");
  EXPECT_EQ(policies.For(2).timeout, kNever);
  EXPECT_EQ(policies.For(3).timeout, seconds(120));
  EXPECT_EQ(SetupTimeout(settings), seconds(600));
  EXPECT_EQ(RunTimeout(settings), seconds(14));
  EXPECT_EQ(SetupTimeout(With({"--parallel_timeout_scale=0.5"})), kNever);
  EXPECT_EQ(RunTimeout(With({"--parallel_run_timeout=1",
                             "--parallel_timeout_scale=1e300"})),
            kNever);
}

TEST_F(PoliciesTest, GroupsMergeOnlyThroughASelectedTest) {
  const Settings settings =
      With({}, "Db.* together\nDb.Close:Net.Get together");
  const Policies merged = Resolve(settings);
  ASSERT_TRUE(merged.For(0).together.has_value());
  EXPECT_EQ(merged.For(0).together, merged.For(2).together);
  EXPECT_EQ(merged.For(3).together, std::nullopt);

  catalog.tests[1].selection = Selection::kExcluded;
  const Policies apart = Resolve(settings);
  ASSERT_TRUE(apart.For(2).together.has_value());
  EXPECT_NE(apart.For(0).together, apart.For(2).together);
}

TEST_F(PoliciesTest, TogetherFalseLeavesEarlierGroups) {
  const Policies policies =
      Resolve(With({}, "* together\n*Get together=false"));
  EXPECT_TRUE(policies.For(3).together.has_value());
  EXPECT_EQ(policies.For(2).together, std::nullopt);
}

TEST_F(PoliciesTest, AnAnnotationHoldsForItsOwnBinary) {
  AddBinary(catalog, "other_test", {"Db.Open"});
  Annotate("Db.Open serial");
  const Policies policies = Resolve(With({}));
  EXPECT_TRUE(policies.For(0).serial);
  EXPECT_FALSE(policies.For(4).serial);
}

TEST_F(PoliciesTest, AnOpaqueProgramIsNeverRerun) {
  AddBinary(catalog, "script", {"script.main"}, kCommand);
  for (const char* flag :
       {"--parallel_reruns=2", "--parallel_rule=* reruns=2"}) {
    const Policies policies = Resolve(With({flag}));
    EXPECT_EQ(policies.For(3).reruns, 2);
    EXPECT_EQ(policies.For(4).reruns, 0);
  }
}

TEST_F(PoliciesTest, WarnsOfRulesThatMatchNoCollectedTest) {
  catalog.tests[2].selection = Selection::kExcluded;
  Resolve(
      With({}, "Net.Get serial\nNte.* serial\nDb.Clsoe xfail\nZzzzz xfail"));
  EXPECT_EQ(warnings,
            (Strings{"rules:2: the rule for \"Nte.*\" matches no test; did you "
                     "mean Net.*?",
                     "rules:3: the rule for \"Db.Clsoe\" matches no test; did "
                     "you mean Db.Close?",
                     "rules:4: the rule for \"Zzzzz\" matches no test"}));
}

TEST_F(PoliciesTest, ExplainsSelectedTestsWithSourcesAndWorstCase) {
  catalog.tests[1].selection = Selection::kExcluded;
  catalog.tests[3].selection = Selection::kDisabled;
  Annotate("Db.* timeout=3s reruns=2 lock=db together");
  EXPECT_EQ(Explain(catalog,
                    With({"--parallel_reruns=1", "--parallel_rerun_delay=4",
                          "--parallel_serial=Db.Open"},
                         "Zzzzz xfail"),
                    annotations),
            R"(Db.Open
  timeout: 3s, from db_test.cc:12
  reruns: 2, from db_test.cc:12; --parallel_reruns=1 is overridden
  serial: yes, from --parallel_serial
  lock: db, from db_test.cc:12
  together: group 1, from db_test.cc:12
  worst case: 17s = 3 attempts of 3s + 2 delays of 4s
Net.Get
  timeout: none
  reruns: 1, from --parallel_reruns=1
  worst case: unlimited
2 tests selected; nothing was run.
Set-up timeout: none. Run timeout: none.
warning: rules:1: the rule for "Zzzzz" matches no test
)");
}

TEST(RuleMatcher, FindsAmongManyRulesWhatTryingEachWould) {
  for (uint32_t seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    const auto word = [&](const std::vector<std::string>& pieces) {
      std::string text;
      for (auto left = 1 + random() % 4; left > 0; --left)
        text += pieces[random() % pieces.size()];
      return text;
    };
    Catalog catalog;
    catalog.binaries.emplace_back();
    for (int i = 0; i < 200; ++i) {
      catalog.AddSuite(word({"Ab", "ab", "c"}), std::nullopt);
      catalog.AddTest(word({"Ab", "c", "1", "\\", "\u00C9", "\xFF"}), "", 0);
    }
    std::vector<Rule> rules(100);
    for (Rule& rule : rules) {
      rule.tests = random() % 2 == 0
                       ? word({"*", "*", "?", "Ab", "c", ".", "\\", "\u00C9",
                               "\xFF", ":", "-"})
                       : "re:.*" + word({".*", "Ab", "c+", "(ab|1)", "\\.",
                                         "(?i:AB)", "\u00C9", "[a-c]", "1?"});
    }
    std::deque<RE2> regexes;
    for (const Rule& rule : rules)
      regexes.emplace_back(RegexOf(rule.tests).value_or(""));
    const auto middle = rules.begin() + 10 * seed;
    const std::vector<Rule> annotations(rules.begin(), middle);
    Settings settings;
    settings.rules.assign(middle, rules.end());
    const RuleMatcher stronger(settings);
    const RuleMatcher matcher(annotations, stronger);
    for (TestId test = 0; test < catalog.tests.size(); ++test) {
      const std::string name = catalog.FullName(test);
      std::vector<RuleId> expected;
      for (RuleId id = 0; id < rules.size(); ++id) {
        const std::optional<std::string> regex = RegexOf(rules[id].tests);
        if (regex ? RE2::FullMatch(name, regexes[id])
                  : Filter(rules[id].tests).Matches(name))
          expected.push_back(id);
      }
      ASSERT_EQ(matcher.Match(catalog, test), expected) << name;
    }
  }
}

}  // namespace

}  // namespace gtest_parallel::internal
