// What a program's own output says of why it failed, where GoogleTest has
// recorded nothing. This only explains a verdict, and never changes one.

#ifndef GTEST_PARALLEL_REPORT_FIRST_FAILURE_H_
#define GTEST_PARALLEL_REPORT_FIRST_FAILURE_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/result.h"

namespace gtest_parallel::internal {

// The first failure that Catch2, doctest, Boost.Test, Unity, assert(), a CHECK,
// a compiler, CMake or Python has printed with its place; or else the first
// line that has a place in a source file and speaks of a failure.
std::optional<Part> FirstFailureIn(absl::string_view output,
                                   bool takes_any_line = true);

// That, for an attempt that went wrong with no failed assertion on record.
std::optional<Part> PrintedFailure(const Catalog& catalog, TestId test,
                                   const Attempt& attempt);

// For such an attempt at a whole program, where nothing else tells of a place.
// Otherwise empty.
std::string LastLines(const Catalog& catalog, TestId test,
                      const Attempt& attempt);

// Whether we have made the part, to tell how the program ended.
inline bool IsOurWordOnAProgram(const Part& part, const Binary& binary) {
  return part.line < 0 && !part.file.empty() && part.file == binary.path;
}

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_FIRST_FAILURE_H_
