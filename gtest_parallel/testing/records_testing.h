// A made-up run for the reporters' tests. It keeps a record as the ledger does,
// and tells a reporter of each step.

#ifndef GTEST_PARALLEL_TESTING_RECORDS_TESTING_H_
#define GTEST_PARALLEL_TESTING_RECORDS_TESTING_H_

#include <chrono>
#include <functional>
#include <initializer_list>
#include <memory>
#include <ostream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "gtest/gtest.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/reporter.h"

namespace gtest_parallel::internal {

inline testing::AssertionResult Has(absl::string_view text,
                                    absl::string_view piece) {
  return testing::AssertionResult(absl::StrContains(text, piece))
         << "looking for:\n"
         << piece << "\nin:\n"
         << text;
}

inline std::string Written(void (*write)(const RunRecord&, std::ostream&),
                           const RunRecord& record) {
  std::ostringstream out;
  write(record, out);
  return out.str();
}

inline Part FailureAt(int line, std::string message,
                      std::vector<std::string> trace = {},
                      size_t output_position = 0) {
  return {false,          "a.cc", line, std::move(message), std::move(trace),
          output_position};
}

// 7 ms long, on gw0.
inline Attempt Ended(Outcome outcome, std::string output = "",
                     std::vector<Part> parts = {}, std::string cause = "") {
  Attempt attempt;
  attempt.outcome = outcome;
  attempt.elapsed = std::chrono::milliseconds(7);
  attempt.output = std::move(output);
  attempt.parts = std::move(parts);
  attempt.cause = std::move(cause);
  return attempt;
}

inline TestResult ResultOf(TestId test, Verdict verdict,
                           std::vector<Attempt> attempts = {},
                           std::string reason = "") {
  return {test, 0, verdict, std::move(attempts), std::move(reason), {}};
}

inline RunError WorkerErrorIn(std::string phase, std::string message) {
  RunError error;
  error.worker = "gw1";
  error.phase = std::move(phase);
  error.message = std::move(message);
  return error;
}

struct FakeRun {
  // Two workers, with one process each.
  FakeRun(std::initializer_list<std::string> names) {
    record.workers = 2;
    record.elapsed = std::chrono::milliseconds(50);
    record.processes = {{0, 0, "uuid0", {}, record.elapsed},
                        {1, 0, "uuid1", {}, record.elapsed}};
    AddBinary("db_test");
    for (const std::string& name : names) AddTest(name);
  }

  void AddBinary(const std::string& name) {
    Binary& binary = record.catalog.binaries.emplace_back();
    binary.name = name;
    binary.path = "./" + name;
  }

  Test& AddTest(const std::string& full_name) {
    const std::pair<std::string, std::string> name =
        absl::StrSplit(full_name, absl::MaxSplits('.', 1));
    Catalog& catalog = record.catalog;
    if (catalog.suites.empty() || catalog.suites.back().name != name.first) {
      catalog.AddSuite(name.first, std::nullopt);
    }
    return catalog.AddTest(name.second, "a.cc", 1);
  }

  std::function<void(absl::string_view)> Sink() {
    return [this](absl::string_view bytes) {
      written.append(bytes.data(), bytes.size());
    };
  }

  void Start(
      std::unique_ptr<Reporter> listener = std::make_unique<Reporter>()) {
    record.counts.selected =
        record.catalog.SelectedCount() * static_cast<size_t>(record.repeat);
    reporter = std::move(listener);
    reporter->RunStarted(record);
    reporter->IterationStarted(0, record.seed);
  }

  void Settle(TestResult result) {
    ++record.counts[result.verdict];
    record.results.push_back(std::move(result));
    reporter->TestSettled(record.results.back(),
                          !record.results.back().attempts.empty());
  }

  void Pass(TestId test) {
    Settle(ResultOf(test, Verdict::kPassed, {Ended(Outcome::kPassed)}));
  }

  void Record(RunError error) {
    record.errors.push_back(std::move(error));
    reporter->ErrorRecorded(record.errors.back());
  }

  // What has been written since the last call, after a Flush.
  std::string Take(Duration now = {}) {
    reporter->Flush(now);
    return std::exchange(written, "");
  }

  const RunRecord& Finish() {
    record.status = Judge(record);
    reporter->RunFinished(record);
    return record;
  }

  RunRecord record;
  std::unique_ptr<Reporter> reporter;
  std::string written;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_TESTING_RECORDS_TESTING_H_
