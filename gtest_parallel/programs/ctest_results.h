// Puts our verdicts on an entry's tests into CTest's terms. The verdicts
// decide, and the process only gives the words.

#ifndef GTEST_PARALLEL_PROGRAMS_CTEST_RESULTS_H_
#define GTEST_PARALLEL_PROGRAMS_CTEST_RESULTS_H_

#include <string>

#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/result.h"
#include "gtest_parallel/report/ctest/result.h"

namespace gtest_parallel::internal {

// One time that an entry has run, or was to.
struct EntryRound {
  // Takes what it needs at once, since tests are renumbered as a run ends.
  void Add(const TestResult& test, const RunRecord& record);

  Counts counts;  // Only `verdicts` is kept.
  bool has_failed = false;
  bool has_run = false;
  bool was_blocked = false;  // By a fixture's set-up.
  // As GoogleTest prints its tests, with our causes and stacks.
  std::string blocks;

  // Of its own command. There is a further process after each crash.
  int processes = 0;
  ExitStatus exit;     // Of the first, or of a shared one that a test ended.
  std::string output;  // Of the first.
};

// Fills in all but the entry, its number and its times.
void Conclude(const EntryRound& round, CtestResult& result);

// Fails the entry for what went wrong outside the tests of its shared
// processes.
void AddError(const RunError& error, const Catalog& catalog,
              CtestResult& result);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROGRAMS_CTEST_RESULTS_H_
