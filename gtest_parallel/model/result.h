// What became of one test.

#ifndef GTEST_PARALLEL_MODEL_RESULT_H_
#define GTEST_PARALLEL_MODEL_RESULT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/stack.h"
#include "gtest_parallel/model/time.h"
#include "gtest_parallel/model/verdict.h"

namespace gtest_parallel::internal {

// What RecordProperty recorded, in order; a key appears once.
using Properties = std::vector<std::pair<std::string, std::string>>;

// An index into RunRecord::processes.
using ProcessId = uint32_t;

// A failed assertion, or a GTEST_SKIP.
struct Part {
  bool is_skip = false;
  std::string file;  // Empty if unknown.
  int line = -1;     // Negative if unknown.
  // As GoogleTest words it, with its "Google Test trace:" lines.
  std::string message;
  // The SCOPED_TRACE and subtest names around it, outermost first.
  std::vector<std::string> trace;
  // Where it happened in the output that it belongs to, as a byte index.
  size_t output_position = 0;
};

// As GoogleTest prints it: "a.cc:7: Failure", and the message on the next
// lines.
std::string FormatPart(const Part& part);

struct Subtest {
  std::string name;  // Nested names are joined by " / ".
  // The attempt's own outcome if the subtest was in flight when it was cut off.
  Outcome outcome = Outcome::kPassed;
};

// How a process ended. With neither field, nobody saw it end.
struct ExitStatus {
  std::string signal;  // "SIGSEGV".
  std::optional<int> code;

  bool ok() const { return code == 0; }
  bool IsKnown() const { return code || !signal.empty(); }
  // "killed by SIGSEGV", "exited with status 0".
  std::string Describe() const;
  // Whether main may have returned it for a failure, with so many failed tests.
  // The checks for leaks exit with 1 too, and say so in its `last_words`.
  bool FitsFailures(int failed_tests, absl::string_view last_words) const;
};

// Opens the cause of an attempt that could not start.
inline constexpr const char* kNotRunOpening = "not run: ";

// Opens that of a program which has failed by its exit status.
inline constexpr const char* kExitedOpening = "the program exited with status ";
// These stand in the reasons for which an entry does not run.
inline constexpr const char* kOfSetUp = "the fixture's set-up ";
inline constexpr const char* kOfResources = ", and the resource file has ";
inline constexpr const char* kOfRequiredFile =
    ", one of its REQUIRED_FILES, does not exist";
inline constexpr const char* kOfWorkingFolder = "its WORKING_DIRECTORY ";
inline constexpr const char* kOfMissingProgram =
    "its program is not built, or cannot be found";

struct Attempt {
  Outcome outcome = Outcome::kPassed;
  ProcessId process = 0;
  uint32_t tests_before = 0;  // How many its process had run already.
  Duration start{};
  Duration elapsed{};
  ExitStatus exit;  // Only if the process ended during the attempt.
  // One line on why it was cut off: "crashed while running this test: killed
  // by SIGSEGV, in subtest \"b\"", "timed out after 10s, from db_test.cc:12".
  std::string cause;
  // stdout and stderr as written, with any stack at the end. It holds neither
  // GoogleTest's own lines nor the text of `parts`.
  std::string output;
  std::vector<Part> parts;
  std::vector<Subtest> subtests;
  Properties properties;
  // The summary line of each sanitizer report in `output`.
  std::vector<std::string> sanitizer_reports;
  std::vector<Stack> stacks;  // Those in `output`.
  // In an entry's own process: the test failed, and CTest passes the entry all
  // the same; or something outside the test failed, which no rule excuses.
  bool is_forgiven = false;
  bool failed_outside_test = false;
};

struct Diagnosis {
  enum class Kind : uint8_t {
    kFailsAlone,        // "fails_alone"
    kFlaky,             // "flaky"
    kOrderDependent,    // "order_dependent"
    kNeedsPredecessor,  // "needs_predecessor"
    kBesideOthers,      // "only_beside_others"
    kInconclusive,      // "inconclusive"
  };

  Kind kind = Kind::kInconclusive;
  std::vector<std::string> culprits;  // Full test names.
  // A sentence with the evidence, and what to do about it.
  std::string explanation;
  // In place of the test's own filter, these bring its failure back.
  std::vector<std::string> rerun_flags = {};
};

absl::string_view Name(Diagnosis::Kind kind);

struct TestResult {
  TestId test = 0;
  int64_t iteration = 0;
  Verdict verdict = Verdict::kLost;
  std::vector<Attempt> attempts;  // Empty if the test never started.
  // Why, where the attempts do not say: a test that was lost or cancelled,
  // skipped by an Environment, set aside, or passed against its xfail rule.
  std::string reason;
  std::optional<Diagnosis> diagnosis;
  bool is_set_aside = false;  // By the rule `skip` or `quarantine`.
  std::string rerun = {};  // Its rerun command, if it was read from a report.
};

// Sets `key`, in its old place if it has one.
void SetProperty(Properties& properties, const std::string& key,
                 std::string value);

// The SCOPED_TRACE messages around a failure, outermost first. A listener gets
// them only as text at the end of the failure's message.
std::vector<std::string> TraceOf(absl::string_view message);

// A failure or a skip as GoogleTest reports it, cut to our limits.
Part MakePart(bool is_skip, absl::string_view file, int line,
              absl::string_view message);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_RESULT_H_
