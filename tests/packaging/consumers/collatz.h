#ifndef GTEST_PARALLEL_TESTS_PACKAGING_CONSUMERS_COLLATZ_H_
#define GTEST_PARALLEL_TESTS_PACKAGING_CONSUMERS_COLLATZ_H_

// The code under test, whose coverage is measured.
inline int CollatzSteps(int number) {
  int steps = 0;
  for (; number != 1; ++steps) {
    if (number % 2 == 0) {
      number /= 2;
    } else {
      number = 3 * number + 1;
    }
  }
  return steps;
}

#endif  // GTEST_PARALLEL_TESTS_PACKAGING_CONSUMERS_COLLATZ_H_
