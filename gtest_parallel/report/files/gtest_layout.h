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

// One <testcase> of GoogleTest's reports, before it is XML or JSON.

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
};

// `result` is null if the test has none.
GtestCase CaseOfTest(const RunRecord& record, TestId test,
                     const TestResult* result);

CaseNote NoteOfError(const RunError& error);

// Whether the case of this result shows a failure or an error.
bool IsBlamed(const TestResult& result, bool fail_on_flaky);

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
class GtestLayout {
 public:
  // `record` must outlive the layout.
  explicit GtestLayout(const RunRecord& record);

  const std::vector<GtestSuite>& suites() const { return suites_; }
  const CaseTotals& totals() const { return totals_; }
  // Of the last iteration, if the run was shuffled.
  std::optional<int> seed() const { return seed_; }
  // Of the first binary.
  int googletest_minor() const;

  void ForEachCase(const GtestSuite& suite,
                   const std::function<void(const GtestCase&)>& visit) const;
  // What never started has the epoch for its timestamp, as in stock.
  absl::Time Timestamp(std::optional<Duration> start) const;

 private:
  void ChooseResults();
  // Returns each suite's index in suites_, by SuiteId.
  std::vector<std::optional<size_t>> AddSuites();
  GtestSuite NewSuite(SuiteId id) const;
  void Count(GtestSuite& suite) const;

  const RunRecord& record_;
  std::vector<const TestResult*> shown_;  // By TestId.
  std::vector<GtestSuite> suites_;
  CaseTotals totals_;
  std::optional<int> seed_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_FILES_GTEST_LAYOUT_H_
