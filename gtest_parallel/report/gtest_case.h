// One <testcase> of GoogleTest's reports, before it is XML or JSON.

#ifndef GTEST_PARALLEL_REPORT_GTEST_CASE_H_
#define GTEST_PARALLEL_REPORT_GTEST_CASE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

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

struct GtestCase {
  enum class State : uint8_t { kPassed, kSkipped, kFailed, kError, kNotRun };

  std::string name;
  const Test* test = nullptr;  // Null where the case stands for a phase.
  std::optional<Duration> start;
  Duration elapsed{};
  std::vector<CaseNote> notes;
  Properties properties;
  std::string remark;  // For a reader; it changes no count.

  // The gravest that its notes amount to.
  State state() const;
};

// `result` is null if the test has none.
GtestCase CaseOfTest(const RunRecord& record, TestId test,
                     const TestResult* result);

CaseNote NoteOfError(const RunError& error);

// Whether the case of this result shows a failure or an error.
bool IsBlamed(const TestResult& result, bool fail_on_flaky);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_GTEST_CASE_H_
