// What the coordinator hears of a process, and what it gives one. Whatever kind
// of worker it is, the core learns of it through these alone.

#ifndef GTEST_PARALLEL_MODEL_EVENTS_H_
#define GTEST_PARALLEL_MODEL_EVENTS_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/model/result.h"
#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

// The process has the same tests as the coordinator.
struct Collected {
  // Suites in which it gives the same parameters to different names.
  std::vector<SuiteId> shifted_suites;
};

struct PhaseEntered {
  Phase phase = Phase::kBetweenTests;
  SuiteId suite = 0;  // For the two suite phases.
};

struct EnvironmentsSetUp {
  // Unless they passed, the process runs no test, and exits.
  Outcome outcome = Outcome::kPassed;
};

struct LeaseWanted {};

struct TestStarted {
  TestId test = 0;
};

struct PartRecorded {
  Part part;
};

struct SubtestStarted {
  uint32_t id = 0;
  std::string name;
};

struct SubtestEnded {
  uint32_t id = 0;
  Outcome outcome = Outcome::kPassed;
};

struct PropertyRecorded {
  Owner owner = Owner::kRun;
  uint32_t id = 0;  // The test or suite. A test may have finished already.
  std::string key;
  std::string value;
};

struct TestFinished {
  TestId test = 0;
  Outcome outcome = Outcome::kPassed;  // Passed, skipped or failed.
  // A stock binary's test did not pass, and nothing says whether it skipped.
  bool may_have_skipped = false;
  std::string cause = {};  // Why an entry that has no assertions failed.
};

// A hook has returned, and has not failed.
struct HookReturned {
  WorkerInputs inputs;
};

// A stock binary says that a test is over before it can be known how it went.
// TestTranscribed and TestFinished follow, maybe after other tests have
// started.
struct TestLeft {
  TestId test = 0;
  // By the binary's own clock, rounded down. Its events have no time of their
  // own, and may be heard late.
  std::optional<std::chrono::milliseconds> elapsed = std::nullopt;
};

struct TestTranscribed {
  TestId test = 0;
  std::string output;
  std::vector<Part> parts;
};

// The process can no longer be believed.
struct Misbehaved {
  std::string phase;  // "protocol", "collection".
  std::string message;
};

// One test or phase has printed more than --parallel_max_output.
struct OutputOverflowed {};

// The process never came to be. Like Exited, this is the last that is heard.
struct NotStarted {
  std::string message;
  bool out_of_resources = false;
};

// The process has ended, its group is killed, and all it said has been heard.
struct Exited {
  ExitStatus status;
};

// An Environment or a suite has switched GoogleTest's fail_fast on.
struct FailFastSet {};

// What the test in flight has printed since the last event. A later event will
// bring the same bytes.
struct StillRunning {
  std::string output;
};

// The test in flight has this long from now on, whatever its limit was.
struct LimitReplaced {
  Duration limit{};
};

using Event =
    std::variant<Collected, PhaseEntered, EnvironmentsSetUp, LeaseWanted,
                 TestStarted, PartRecorded, SubtestStarted, SubtestEnded,
                 PropertyRecorded, TestFinished, HookReturned, TestLeft,
                 TestTranscribed, Misbehaved, OutputOverflowed, NotStarted,
                 Exited, FailFastSet, StillRunning, LimitReplaced>;

// A stretch of output, of which the middle may be left out.
struct Excerpt {
  std::string head;
  uint64_t cut = 0;
  std::string tail;
};

struct Heard {
  Event event;
  Duration at{};   // When it happened, which may be well before it is heard.
  Excerpt output;  // What the process printed since its event before.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_EVENTS_H_
