// A user's tests with a main of their own, on the public header.

#include "gtest/gtest.h"
#include "gtest_parallel/gtest_parallel.h"

GTEST_PARALLEL_RULE("OwnMain.* timeout=10m");

TEST(OwnMain, RunsInAWorker) {
  GTEST_PARALLEL_SUBTEST("role");
  EXPECT_TRUE(gtest_parallel::IsWorker());
}

int main(int argc, char** argv) {
  gtest_parallel::Init(&argc, argv);
  return gtest_parallel::RunAllTests();
}
