// What became of an entry, in CTest's terms.

#ifndef GTEST_PARALLEL_REPORT_CTEST_RESULT_H_
#define GTEST_PARALLEL_REPORT_CTEST_RESULT_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/time/time.h"
#include "gtest_parallel/model/entry.h"
#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

struct CtestResult {
  enum class Status : uint8_t {
    kPassed,
    kSkipped,
    kDisabled,
    kNotRun,
    kFailed,
    kTimeout,
    kException,
  };

  const Entry* entry = nullptr;
  size_t number = 0;
  Status status = Status::kPassed;
  // "Completed", "SKIP_RETURN_CODE=7", "Required Files Missing".
  std::string completion = "Completed";
  std::string reason;  // Which regular expression has decided.
  int exit_value = 0;
  std::string signal;  // For kException: "SIGSEGV".
  absl::Time started;
  Duration elapsed{};
  std::string output;  // Whole lines.

  bool HasFailed() const { return status >= Status::kNotRun; }
  bool HasStarted() const {
    return status != Status::kDisabled && status != Status::kNotRun;
  }
};

// As in CTest's list of failures: "Failed", "SEGFAULT", "Subprocess aborted".
std::string StatusText(const CtestResult& result);

// What follows the dots on its line, up to the time: "***Timeout ".
std::string OutcomeText(const CtestResult& result);

// /bin/sh "-c" "exit 1"
std::string CommandText(const Entry& entry);

// "  0.01 sec"
std::string SecondsText(Duration time);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CTEST_RESULT_H_
