#include "tests/real_suites/redirect_main.h"

#include "gtest/gtest.h"
#include "gtest_parallel/gtest_parallel.h"

namespace testing {

#ifdef STOCK_MAIN
void RedirectedInit(int* argc, char** argv) { InitGoogleTest(argc, argv); }
int RedirectedRun() { return RUN_ALL_TESTS(); }
#else
void RedirectedInit(int* argc, char** argv) {
  gtest_parallel::Init(argc, argv);
}
int RedirectedRun() { return gtest_parallel::RunAllTests(); }
#endif

}  // namespace testing
