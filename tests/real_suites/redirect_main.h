// Included ahead of a suite that has its own main, so that the link decides
// whether that main calls GoogleTest or gtest_parallel.

#ifndef TESTS_REAL_SUITES_REDIRECT_MAIN_H_
#define TESTS_REAL_SUITES_REDIRECT_MAIN_H_

#include "gtest/gtest.h"

namespace testing {

void RedirectedInit(int* argc, char** argv);
int RedirectedRun();

}  // namespace testing

#ifdef REDIRECT_MAIN
#define InitGoogleTest RedirectedInit
#define RUN_ALL_TESTS ::testing::RedirectedRun
#endif

#endif  // TESTS_REAL_SUITES_REDIRECT_MAIN_H_
