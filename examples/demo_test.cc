// A crash, a failed subtest and a pass. The parser is wrong on purpose.

#include <cstdlib>
#include <iostream>
#include <map>
#include <string>

#include "gtest/gtest.h"
#include "gtest_parallel/gtest_parallel.h"

int ParseRoman(const std::string& numeral) {
  const std::map<char, int> digits = {{'I', 1}, {'V', 5}, {'X', 10}};
  int sum = 0;
  for (const char letter : numeral) {
    if (digits.count(letter) == 0) {
      std::cerr << "not a Roman digit: " << letter << "\n";
      std::abort();
    }
    sum += digits.at(letter);
  }
  return sum;
}

// Under gtest_main, the run would end here.
TEST(Roman, ReadsLowerCase) { EXPECT_EQ(ParseRoman("xii"), 12); }

TEST(Roman, ReadsNumerals) {
  const std::map<std::string, int> values = {{"III", 3}, {"IV", 4}, {"XV", 15}};
  for (const auto& [numeral, value] : values) {
    GTEST_PARALLEL_SUBTEST(numeral);
    EXPECT_EQ(ParseRoman(numeral), value);
  }
}

TEST(Roman, ReadsOneDigit) { EXPECT_EQ(ParseRoman("X"), 10); }
