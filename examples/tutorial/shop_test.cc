// One test crashes, and one spoils another. The tutorial mends both.

#include "shop.h"

#include <gtest/gtest.h>

TEST(Average, OfNothing) { EXPECT_EQ(Average({}), 0); }

TEST(Average, OfTwo) { EXPECT_EQ(Average({100, 300}), 200); }

TEST(Discount, LowersTheTotal) {
  SetDiscount(10);
  EXPECT_EQ(Total({100, 100}), 180);
}

TEST(Format, HasTwoDigitsOfCents) { EXPECT_EQ(Format(105), "$1.05"); }

TEST(Format, HasZeroDollars) { EXPECT_EQ(Format(99), "$0.99"); }

TEST(Total, AddsUp) { EXPECT_EQ(Total({100, 250}), 350); }
