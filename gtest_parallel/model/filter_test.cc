#include "gtest_parallel/model/filter.h"

#include <string>
#include <vector>

#include "gtest/gtest.h"

namespace gtest_parallel::internal {
namespace {

TEST(FilterTest, MatchesAnyPositivePatternAndNoNegativeOne) {
  const Filter filter("Db.*:Net.Get-Db.Slow?:*.Flaky");
  EXPECT_TRUE(filter.Matches("Db.Open"));
  EXPECT_TRUE(filter.Matches("Db.Slow"));
  EXPECT_TRUE(filter.Matches("Net.Get"));
  EXPECT_FALSE(filter.Matches("Net.Get2"));
  EXPECT_FALSE(filter.Matches("db.Open"));
  EXPECT_FALSE(filter.Matches("Db.Slow1"));
  EXPECT_FALSE(filter.Matches("Db.Flaky"));
}

TEST(FilterTest, EmptyPositivePartMeansAllOnlyBeforeADash) {
  EXPECT_FALSE(Filter("").Matches("A.B"));
  EXPECT_FALSE(Filter(":-C.D").Matches("A.B"));
  EXPECT_TRUE(Filter("-").Matches("A.B"));
  EXPECT_TRUE(Filter("-C.D").Matches("A.B"));
}

TEST(FilterTest, OnlyTheFirstDashSeparates) {
  EXPECT_FALSE(Filter("A.b-c").Matches("A.b-c"));
  EXPECT_FALSE(Filter("-A.b-c").Matches("A.b-c"));
  EXPECT_TRUE(Filter("-A.b-c").Matches("A.b"));
}

TEST(FilterTest, TakesManyExactNames) {
  std::string names;
  for (int i = 0; i < 40000; i += 2) names += "S.T" + std::to_string(i) + ":";
  const Filter filter(names);
  for (int i = 0; i < 40000; ++i)
    ASSERT_EQ(filter.Matches("S.T" + std::to_string(i)), i % 2 == 0) << i;
}

bool ByDefinition(const char* glob, const char* name) {
  if (*glob == '\0') return *name == '\0';
  if (*glob == '*') {
    return ByDefinition(glob + 1, name) ||
           (*name != '\0' && ByDefinition(glob, name + 1));
  }
  return *name != '\0' && (*glob == '?' || *glob == *name) &&
         ByDefinition(glob + 1, name + 1);
}

std::vector<std::string> AllStrings(const std::string& letters, size_t most) {
  std::vector<std::string> all = {""};
  for (size_t i = 0; all[i].size() < most; ++i) {
    for (const char letter : letters) all.push_back(all[i] + letter);
  }
  return all;
}

TEST(FilterTest, AgreesWithTheDefinitionOnEverySmallGlob) {
  const std::vector<std::string> names = AllStrings("ab*", 4);
  for (const std::string& glob : AllStrings("ab*?", 5)) {
    const Filter filter(glob);
    for (const std::string& name : names) {
      ASSERT_EQ(filter.Matches(name), ByDefinition(glob.c_str(), name.c_str()))
          << glob << " on " << name;
    }
  }
}

}  // namespace

}  // namespace gtest_parallel::internal
