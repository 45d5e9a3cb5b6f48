// What the coordinator hears of a process, and what it gives one. Whatever kind
// of worker it is, the core learns of it through these alone.

#ifndef GTEST_PARALLEL_MODEL_EVENTS_H_
#define GTEST_PARALLEL_MODEL_EVENTS_H_

#include <chrono>
#include <cstdint>
#include <memory>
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
  // It is a skip only in GoogleTest's words: a fail_fast that main has set has
  // kept it from running.
  bool was_passed_over = false;
  std::string cause = {};  // Why an entry that has no assertions failed.
};

// A hook has returned, and has not failed.
struct HookReturned {
  WorkerInputs inputs;
};

// A stock binary says that a test is over before it can be known how it went.
// TestFinished follows with the rest of its output, maybe after other tests
// have started.
struct TestLeft {
  TestId test = 0;
  // By the binary's own clock, rounded down. Its events have no time of their
  // own, and may be heard late.
  std::optional<std::chrono::milliseconds> elapsed = std::nullopt;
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
  // Set if a sanitizer has ended it, whose report may not be in its output.
  std::string sanitizer_note = {};
};

// An Environment or a suite has switched GoogleTest's fail_fast on.
struct FailFastSet {};

// What the test in flight has printed since the last event. A later event will
// bring the same bytes.
struct StillRunning {
  std::string output;
};

// In an entry's own process, GoogleTest has started the test of that name.
// Without a name, it has ended it.
struct InnerTestStarted {
  std::string name;
};

// What an entry's own process has printed, once that has ended. How it ended
// follows: TestFinished with CTest's word on it, or Exited if it died.
struct EntryPrinted {
  // The tests that ran to their ends. Their starts count from the process's.
  std::vector<std::pair<std::string, Attempt>> tests;
  // These account for all that the process did, and for its exit status.
  bool tests_tell_all = false;
  std::optional<Duration> time_in_tests;  // If GoogleTest has run.
  // Of the inner test that was in flight, or else of the entry.
  std::string output;
  std::vector<Part> parts;
  // Set if something failed outside any test. It has the output from there, if
  // an inner test was in flight.
  std::optional<Attempt> outside;
  // How many tests it never started, and its filter if another can narrow it.
  size_t unstarted = 0;
  std::string filter;
};

// The entry's process has been a fork of that template, which lasts as long as
// it is held.
struct WasForked {
  std::shared_ptr<Standby> parent;
  Duration parents_age{};
};

// The entry has this long from now on, whatever its limit was.
struct LimitReplaced {
  Duration limit{};
};

// The events that a process with our main tells of itself, and others.
template <typename... Others>
using OwnEventsAnd =
    std::variant<Collected, PhaseEntered, EnvironmentsSetUp, LeaseWanted,
                 TestStarted, PartRecorded, SubtestStarted, SubtestEnded,
                 PropertyRecorded, TestFinished, HookReturned, Misbehaved,
                 FailFastSet, Others...>;
using OwnEvent = OwnEventsAnd<>;
// Only a driver can tell the rest.
using Event =
    OwnEventsAnd<TestLeft, OutputOverflowed, NotStarted, Exited, StillRunning,
                 LimitReplaced, InnerTestStarted, EntryPrinted, WasForked>;

inline Event AsEvent(OwnEvent own) {
  return std::visit([](auto& one) { return Event(std::move(one)); }, own);
}

template <typename... Kinds>
bool IsAnyOf(const Event& event) {
  return (std::holds_alternative<Kinds>(event) || ...);
}

inline std::optional<TestId> TestEndedBy(const Event& event) {
  if (const auto* left = std::get_if<TestLeft>(&event)) return left->test;
  if (const auto* ended = std::get_if<TestFinished>(&event)) return ended->test;
  return std::nullopt;
}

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
