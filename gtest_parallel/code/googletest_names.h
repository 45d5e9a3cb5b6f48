// What the symbols of GoogleTest, and of the compilers' start-up code, tell.

#ifndef GTEST_PARALLEL_CODE_GOOGLETEST_NAMES_H_
#define GTEST_PARALLEL_CODE_GOOGLETEST_NAMES_H_

#include <string_view>

namespace gtest_parallel::internal::code {

// A function that is made for a source file's static objects, or for its TEST_P
// and INSTANTIATE_TEST_SUITE_P.
bool IsInitialiser(std::string_view symbol);
bool IsInternalToGoogleTest(std::string_view symbol);

// Each test has such a function, which runs only if that test does.
bool CreatesTest(std::string_view symbol);
// It may lie on the way from an initialiser to such a function.
bool LeadsToTests(std::string_view symbol);
// For such a function: its suite's name, up to any underscore. May be empty.
std::string_view SuiteOf(std::string_view symbol);
bool SetsUpSuite(std::string_view symbol);

// To use it changes nothing that another file's test could notice: it only
// registers tests, or is of the standard library and keeps to its arguments.
bool IsOfRegistration(std::string_view symbol);
bool IsHarmless(std::string_view symbol);

}  // namespace gtest_parallel::internal::code

#endif  // GTEST_PARALLEL_CODE_GOOGLETEST_NAMES_H_
