// The phrases that the consoles, the summary and the pictures share. They hold
// raw names: the caller makes them safe for its own format.

#ifndef GTEST_PARALLEL_REPORT_WORDING_H_
#define GTEST_PARALLEL_REPORT_WORDING_H_

#include <cstdint>
#include <string>

#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

// "TypeParam = int and GetParam() = 3"; empty for a test with neither.
std::string Parameters(const Catalog& catalog, TestId test);

// What tells the test from others of its name, or names it to CTest: its entry
// or its binary. Empty if there is nothing to add.
absl::string_view Origin(const Catalog& catalog, TestId test);

// "Suite.Name", and " [origin]" if there is one.
std::string NameAndOrigin(const Catalog& catalog, TestId test);

// " [binary]" of the suite, if there are several.
std::string BinaryMark(const Catalog& catalog, SuiteId suite);

// "db_test" or "3 binaries", and ", shard 2 of 4" if the run is a shard.
std::string WhatRan(const Catalog& catalog);
std::string ShardNote(const RunRecord& record);

// "in Sum(int) at a.cc:7", of the top frame of the user's; empty without one.
std::string Whereabouts(const std::vector<Stack>& stacks);

// What went wrong that no assertion tells: the cause, its whereabouts, and the
// sanitizers' reports. Some may be empty.
std::vector<std::string> CauseLines(const Attempt& attempt);

// One line on why the test did not run or was skipped; empty if nothing says.
std::string ReasonOf(const TestResult& result);

// A sentence on what --parallel_only_changed has left out; empty if nothing.
std::string LeftOutNote(const RunRecord& record);
// A line for each of the commonest reasons why it has run the others.
std::vector<std::string> WhyTheRestRan(const RunRecord& record);

// "a.cc:7", "a.cc" or "unknown file", as GoogleTest has it.
std::string Location(const Part& part);

// "outer / inner".
std::string TracePath(const Part& part);

// "worker error", "report error" or "merge error", for one that breaks the run.
absl::string_view ErrorNoun(const RunError& error);

// "Worker error: exit, in gw1", "Merge error", "Outside any test: …".
std::string ErrorHeading(const Catalog& catalog, const RunError& error);

// "SetUpTestSuite of Db, in gw1 (3 times)", with the binary if there are many.
std::string ErrorPlace(const Catalog& catalog, const RunError& error);

// "diagnosis: " and the explanation, which has the kind and the culprits.
std::string Describe(const Diagnosis& diagnosis);

// A measured time, to the millisecond: "204ms", "1.146s".
std::string FormatElapsed(Duration elapsed);

// "3 tests from 2 test suites", of the selected ones.
std::string TestsFromSuites(const Catalog& catalog, uint64_t tests);

// "2 reruns, 5 subtests (1 failed) and 1 warning"; empty if there are none.
std::string SideCounts(const RunRecord& record);

// "BROKEN: 406 selected = 210 passed + 1 crashed + 195 lost; 1 worker error".
std::string Reconciliation(const RunRecord& record);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_WORDING_H_
