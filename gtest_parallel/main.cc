#include "gtest_parallel/gtest_parallel.h"

int main(int argc, char** argv) {
  gtest_parallel::Init(&argc, argv);
  return gtest_parallel::RunAllTests();
}
