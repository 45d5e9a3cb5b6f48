// ValuesIn numbers its values as it meets them. Over an unordered container,
// "Works/3" may therefore mean another value in each process, and a value goes
// untested if processes share the family out.

#ifndef GTEST_PARALLEL_MODEL_FAMILIES_H_
#define GTEST_PARALLEL_MODEL_FAMILIES_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/catalog.h"

namespace gtest_parallel::internal {

// The tests of one TEST_P in one suite: [first, end).
struct TestFamily {
  TestId first = 0;
  TestId end = 0;
};

// Those of the suite that have several tests, named by their places. A name
// that is made from a value goes wherever the value does.
std::vector<TestFamily> NumberedFamilies(const Catalog& catalog, SuiteId suite);

// Whether no two processes could show that they have it in one order: some of
// its values print alike but for addresses, or as raw bytes that hold one.
bool HidesItsOrder(const Catalog& catalog, const TestFamily& family);

// A --gtest_filter pattern for all its tests.
std::string PatternOf(const Catalog& catalog, const TestFamily& family);

// A test's printed parameter, less the addresses in it.
std::string ParameterOf(const Catalog& catalog, TestId test);
std::string WithoutPointers(absl::string_view printed);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_FAMILIES_H_
