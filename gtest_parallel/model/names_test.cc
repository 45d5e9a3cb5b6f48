#include <algorithm>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "gtest_parallel/model/families.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/model/matching.h"

namespace gtest_parallel::internal {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(ExactFilter, SelectsAllThatIsWantedAndOnlyWhatItCannotTellApart) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::set<std::string> names;
    while (names.size() < 8)
      names.insert({'S', '.', "ab-:*?"[random() % 6], "ab-:*?"[random() % 6]});
    std::vector<std::string> wanted;
    Catalog catalog;
    catalog.binaries.emplace_back();
    catalog.AddSuite("S", std::nullopt);
    std::vector<TestId> ids;
    for (const std::string& name : names) {
      if (wanted.empty() || random() % 2 == 0) {
        wanted.push_back(name);
        ids.push_back(static_cast<TestId>(catalog.tests.size()));
      }
      catalog.AddTest(name.substr(2), "", 0);
    }
    const Filter filter(ExactFilter(catalog, ids));
    for (const std::string& name : names) {
      const Filter own(PatternOf(name));
      const bool is_tied = std::any_of(
          wanted.begin(), wanted.end(),
          [&](const std::string& kept) { return own.Matches(kept); });
      if (std::count(wanted.begin(), wanted.end(), name) > 0) {
        ASSERT_TRUE(filter.Matches(name)) << name;
      } else if (!is_tied) {
        ASSERT_FALSE(filter.Matches(name)) << name;
      }
    }
  }
}

TEST(ExactFilter, WildcardsForWholeSuitesSelectNothingElse) {
  std::mt19937 random(2);
  int shortened = 0;
  for (int round = 0; round < 300; ++round) {
    std::set<std::string> suites;
    while (suites.size() < 8) {
      std::string name(1 + random() % 3, ' ');
      for (char& c : name) c = "aaabbb/-"[random() % 8];
      suites.insert(round % 10 == 0 ? name + ".T1" : name);
    }
    Catalog catalog;
    catalog.binaries.emplace_back().is_listed_whole = round % 7 != 0;
    std::vector<TestId> wanted;
    for (const std::string& suite : suites) {
      catalog.AddSuite(suite, std::nullopt);
      const bool is_whole = random() % 2 == 0;
      for (auto test = 1 + random() % 40; test > 0; --test) {
        if (wanted.empty() || is_whole || random() % 2 == 0)
          wanted.push_back(static_cast<TestId>(catalog.tests.size()));
        catalog.AddTest("T" + std::to_string(test), "", 0);
      }
    }
    const std::string text = ExactFilter(catalog, wanted);
    if (text.find('*') == std::string::npos) continue;
    ASSERT_TRUE(catalog.binaries.front().is_listed_whole);
    ++shortened;
    const Filter filter(text);
    catalog.binaries.front().is_listed_whole = false;
    const Filter by_names(ExactFilter(catalog, wanted));
    for (TestId test = 0; test < catalog.tests.size(); ++test) {
      const std::string name = catalog.FullName(test);
      ASSERT_EQ(filter.Matches(name), by_names.Matches(name))
          << name << " by " << text;
    }
  }
  EXPECT_GT(shortened, 100);
}

// One suite, of names with their parameters.
Catalog CatalogOf(
    const std::vector<std::pair<std::string, std::string>>& tests) {
  Catalog catalog;
  catalog.binaries.emplace_back();
  catalog.AddSuite("S", std::nullopt);
  for (const auto& [name, parameter] : tests)
    catalog.AddTest(name, "a.cc", 1).value_param = parameter;
  return catalog;
}

TEST(Match, PairsTestsByNameNotByPlace) {
  const Matching matching = Match(CatalogOf({{"a", "1"}, {"b", "2"}}),
                                  CatalogOf({{"b", "2"}, {"a", "1"}}))
                                .value();
  EXPECT_THAT(matching.tests, ElementsAre(1, 0));
  EXPECT_THAT(matching.shifted_suites, IsEmpty());
}

TEST(Match, ShowsTheFirstNamesThatDiffer) {
  const auto matching = Match(CatalogOf({{"a", ""}, {"pid1", ""}}),
                              CatalogOf({{"a", ""}, {"pid2", ""}}));
  EXPECT_THAT(std::string(matching.status().message()),
              HasSubstr("lacks S.pid1 and has S.pid2"));
}

TEST(Match, FindsParametersThatHaveChangedPlaces) {
  EXPECT_THAT(Match(CatalogOf({{"0", "x"}, {"1", "y"}}),
                    CatalogOf({{"0", "y"}, {"1", "x"}}))
                  ->shifted_suites,
              ElementsAre(0));
}

TEST(Match, TakesNeitherPointersNorRawBytesForAChangeOfPlace) {
  EXPECT_THAT(Match(CatalogOf({{"0", "0x55aa01"}, {"1", "0x55aa02"}}),
                    CatalogOf({{"0", "0x55aa02"}, {"1", "0x55aa01"}}))
                  ->shifted_suites,
              IsEmpty());
  EXPECT_THAT(
      Match(CatalogOf({{"0", "<10-7F>"}}), CatalogOf({{"0", "<20-7F>"}}))
          ->shifted_suites,
      IsEmpty());
}

TEST(Match, CannotVouchForNumberedValuesThatPrintDifferently) {
  EXPECT_THAT(Match(CatalogOf({{"T/0", "<01-AA>"}, {"T/1", "<02-AA>"}}),
                    CatalogOf({{"T/0", "<02-BB>"}, {"T/1", "<01-BB>"}}))
                  ->shifted_suites,
              ElementsAre(0));
}

TEST(WithoutPointers, KeepsShortNumbers) {
  EXPECT_EQ(WithoutPointers("0x7ffe12ab pointing to 'a' (97, 0x61)"),
            " pointing to 'a' (97, 0x61)");
}

}  // namespace

}  // namespace gtest_parallel::internal
