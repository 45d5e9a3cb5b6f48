#include "gtest_parallel/bridge/interface.h"

int main(int argc, char** argv) {
  auto& engine = gtest_parallel::internal::OwnEngine();
  engine.Init(&argc, argv, /*takes_j=*/true);
  return engine.RunAllTests();
}
