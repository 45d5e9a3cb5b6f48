// What GoogleTest's XML and JSON reports have in common: which suites and
// cases there are, in what order, and what they add up to. Cases are made one
// at a time, so that a long run is never in memory twice.

#ifndef GTEST_PARALLEL_REPORT_FILES_GTEST_LAYOUT_H_
#define GTEST_PARALLEL_REPORT_FILES_GTEST_LAYOUT_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

// A child element of a case.
struct CaseNote {
  enum class Kind : uint8_t {
    kFailure,
    kError,
    kSkip,
    // Other attempts, of a test that passed in the end or that did not.
    kFlakyFailure,
    kFlakyError,
    kRerunFailure,
    kRerunError,
  };

  Kind kind = Kind::kFailure;
  std::string type;  // Empty for an assertion, as in stock; else "crashed".
  std::string summary;
  std::string detail;
};

// One <testcase> of GoogleTest's reports, before it is XML or JSON.
struct GtestCase {
  enum class State : uint8_t { kPassed, kSkipped, kFailed, kError, kNotRun };

  std::string name;
  const Test* test = nullptr;  // Null where the case stands for a phase.
  std::optional<Duration> start;
  Duration elapsed{};
  std::vector<CaseNote> notes;
  Properties properties;
  std::string message;  // For a reader; it changes no count.

  // The gravest that its notes amount to.
  State state() const;
  // "completed", "skipped" or "suppressed".
  absl::string_view result() const;
};

struct CaseTotals {
  uint64_t tests = 0;
  uint64_t failures = 0;
  uint64_t errors = 0;
  uint64_t skipped = 0;
  uint64_t disabled = 0;
};

struct GtestSuite {
  std::string name;  // With several binaries, "binary.Suite".
  std::optional<std::string> type_param;
  int googletest_minor = 0;
  CaseTotals totals;
  std::optional<Duration> start;
  Duration elapsed{};  // The sum of its cases.
  Properties properties;
  std::vector<TestId> tests;
  std::vector<GtestCase> phases;  // What went wrong outside its tests.
};

// Unless the run passed, the totals hold a failure or an error.
struct GtestLayout {
  // `run` must outlive the layout.
  explicit GtestLayout(const RunRecord& run);

  void ForEachCase(const GtestSuite& suite,
                   const std::function<void(const GtestCase&)>& visit) const;
  // What never started has the time stamp of the run.
  absl::Time Timestamp(std::optional<Duration> start) const;

  const RunRecord& record;
  std::vector<const TestResult*> shown;  // By TestId.
  std::vector<GtestSuite> suites;
  CaseTotals totals;
  std::optional<int> seed;   // Of the last iteration, if the run was shuffled.
  int googletest_minor = 0;  // Of the first binary.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_FILES_GTEST_LAYOUT_H_
