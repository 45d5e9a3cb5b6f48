// What the fuzzers share. Each defines Fuzz, and includes this file once.

#ifndef TESTS_FUZZ_FUZZING_H_
#define TESTS_FUZZ_FUZZING_H_

#include <cstddef>
#include <cstdlib>
#include <iostream>

#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

void Fuzz(absl::string_view input);

// Aborts, so that libFuzzer keeps the input, unless `property` holds.
inline void Require(bool holds, absl::string_view property,
                    absl::string_view evidence = "") {
  if (holds) return;
  std::cerr << "This does not hold: " << property << "\n" << evidence << "\n";
  std::abort();
}

}  // namespace gtest_parallel::internal

// NOLINTNEXTLINE(misc-definitions-in-headers): once in each fuzzer.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  gtest_parallel::internal::Fuzz(absl::string_view(data, size));
  return 0;
}

#endif  // TESTS_FUZZ_FUZZING_H_
