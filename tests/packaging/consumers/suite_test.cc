// A user's tests, which know nothing of gtest_parallel. The variable TROUBLE
// makes the one in the middle misbehave.

#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string>

#include "collatz.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace {

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

TEST(First, Mocks) {
  testing::MockFunction<int()> function;
  EXPECT_CALL(function, Call()).WillOnce(testing::Return(7));
  EXPECT_EQ(function.Call(), 7);
}

TEST(First, RecordsWhatItSees) {
  RecordProperty("workers", Variable("GTEST_PARALLEL_WORKER_COUNT"));
  RecordProperty("watched_file_exists",
                 access(Variable("WATCHED_FILE").c_str(), F_OK) == 0);
}

TEST(Middle, MakesTrouble) {
  const std::string trouble = Variable("TROUBLE");
  if (trouble == "exit") std::exit(0);
  if (trouble == "hang") {
    std::cout << "hanging now" << std::endl;
    for (;;) pause();
  }
  if (trouble == "flood") {
    for (int i = 0; i < 200000; ++i) std::cout << "line " << i << "\n";
  }
  EXPECT_EQ(trouble, "");
}

class Last : public testing::TestWithParam<int> {};

TEST_P(Last, ReachesOne) { EXPECT_GT(CollatzSteps(GetParam()), 0); }

INSTANTIATE_TEST_SUITE_P(From, Last, testing::Range(2, 10));

}  // namespace
