// The phrases that the consoles, the summary and the pictures share. They hold
// raw names: the caller makes them safe for its own format.

#ifndef GTEST_PARALLEL_REPORT_WORDING_H_
#define GTEST_PARALLEL_REPORT_WORDING_H_

#include <cstdint>
#include <string>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/result.h"

namespace gtest_parallel::internal {

// "TypeParam = int and GetParam() = 3"; empty for a test with neither.
std::string Parameters(const Catalog& catalog, TestId test);

// What tells the test from others of its name, or names it to CTest: its entry
// or its binary. Empty if there is nothing to add.
absl::string_view Origin(const Catalog& catalog, TestId test);

// The shell command that runs the test alone, or as a diagnosis says; empty if
// its binary has no path.
std::string RerunCommand(const Catalog& catalog, TestId test,
                         const std::optional<Diagnosis>& diagnosis = {});

// "in Sum(int) at a.cc:7", of the top frame of the user's; empty without one.
std::string Whereabouts(const std::vector<Stack>& stacks);

// A sentence on what --parallel_only_changed has left out; empty if nothing.
std::string LeftOutNote(const RunRecord& record);

// "a.cc:7", "a.cc" or "unknown file", as GoogleTest has it.
std::string Location(const Part& part);

// "outer / inner".
std::string TracePath(const Part& part);

// "worker error", "report error" or "merge error", for one that breaks the run.
absl::string_view ErrorNoun(const RunError& error);

// "Worker error: exit, in gw1", "Merge error", for one that breaks the run.
std::string ErrorHeading(const Catalog& catalog, const RunError& error);

// "SetUpTestSuite of Db, in gw1 (3 times)", with the binary if there are many.
std::string ErrorPlace(const Catalog& catalog, const RunError& error);

// "diagnosis: " and the explanation, which has the kind and the culprits.
std::string Describe(const Diagnosis& diagnosis);

// A measured time, to the millisecond: "204ms", "1.146s".
std::string FormatElapsed(Duration elapsed);

// "3 tests from 2 test suites", of the selected ones.
std::string TestsFromSuites(const Catalog& catalog, uint64_t tests);

// "2 reruns, 5 subtests (1 failed), 1 warning"; empty if there are none.
std::string SideCounts(const RunRecord& record);

// "BROKEN: 406 selected = 210 passed + 1 crashed + 195 lost; 1 worker error".
std::string Reconciliation(const RunRecord& record);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_WORDING_H_
