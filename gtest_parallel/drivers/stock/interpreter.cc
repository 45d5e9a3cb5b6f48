#include "gtest_parallel/drivers/stock/interpreter.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/result.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

// With fewer to come, a batch may end at any moment and leave its core idle.
constexpr size_t kFewestTestsToLag = 16;

absl::Status Unexpected(absl::string_view what) {
  return absl::DataLossError(PrintableLine(Abridge(what, kKiB)));
}

}  // namespace

Interpreter::Interpreter(Sources sources, const Lease& lease)
    : sources_(std::move(sources)),
      printout_(sources_.log),
      printed_(sources_.log) {
  const Catalog& catalog = sources_.catalog;
  for (const TestId test : lease.tests) {
    const SuiteId suite = catalog.tests[test].suite;
    if (unstarted_in_suite_[suite]++ == 0)
      suites_[catalog.suites[suite].name] = suite;
    unstarted_.emplace(catalog.FullName(test), test);
  }
}

absl::Status Interpreter::Take(const StreamEvent& event) {
  // Its result line is printed after its end is sent, and before the next event
  // is.
  if (flight_ && flight_->passed) CloseFlight();
  using Kind = StreamEvent::Kind;
  if (flight_ && event.kind != Kind::kPart && event.kind != Kind::kTestEnd)
    return Unexpected(absl::StrCat("it has moved on from ",
                                   sources_.catalog.FullName(flight_->test),
                                   ", which never ended"));
  switch (event.kind) {
    case Kind::kOther:
      break;
    case Kind::kIterationStart:
      Hear(PhaseEntered{Phase::kEnvironmentSetUp, 0});
      break;
    case Kind::kSuiteStart:
      return StartSuite(event.name);
    case Kind::kTestStart:
      return StartTest(
          absl::StrCat(suite_ ? sources_.catalog.suites[*suite_].name : "", ".",
                       event.name));
    case Kind::kPart:
      TakePart(event.place, event.message);
      break;
    case Kind::kTestEnd:
      return EndTest(event.passed, event.elapsed);
    case Kind::kSuiteEnd:
      EndSuite(event.passed);
      break;
    case Kind::kIterationEnd:
      EndIteration(event.passed);
      break;
    case Kind::kProgramEnd:
      EndProgram(event.passed);
      break;
  }
  return absl::OkStatus();
}

absl::Status Interpreter::TakePrinted(const std::string& filter,
                                      uint64_t size) {
  absl::Status taken;
  for (std::optional<PrintedLine> line;
       taken.ok() && (line = printed_.Next(size, is_printing_));) {
    if (is_printing_) {
      taken = TakeLine(*line);
    } else if (line->kind == PrintedLine::Kind::kFilter &&
               line->text == filter) {
      is_printing_ = true;
      Hear(PhaseEntered{Phase::kEnvironmentSetUp, 0});
    }
  }
  return taken;
}

absl::Status Interpreter::TakeLine(const PrintedLine& line) {
  using Kind = PrintedLine::Kind;
  if (flight_ && flight_->passed) CloseFlight();
  if (const auto heading = std::exchange(heading_, std::nullopt)) {
    const std::string text = sources_.log.file().Read(
        heading->end, std::min(line.begin, heading->end + kMaxFrameBytes));
    TakePart(heading->text, absl::StripSuffix(text, "\n"));
  }
  const std::string name = line.text.substr(0, line.text.find(", where "));
  if (line.kind == Kind::kPart) heading_ = line;
  if (line.kind == Kind::kTestStart) return StartTest(name);
  if (line.kind == Kind::kResult && flight_)
    return EndTest(line.outcome == Outcome::kPassed, line.elapsed);
  if (const size_t from = name.find(" from ");
      line.kind == Kind::kSuite && from != std::string::npos) {
    if (!line.elapsed) return StartSuite(name.substr(from + sizeof "from "));
    EndSuite(/*passed=*/false);
  } else if (line.kind == Kind::kRun && line.elapsed) {
    is_printing_ = false;
    EndIteration(/*passed=*/false);
    // A failure that no line has shown is left to the exit status.
    EndProgram(/*passed=*/true);
  }
  return absl::OkStatus();
}

bool Interpreter::MayLag() const {
  return is_printed_ && unstarted_.size() >= kFewestTestsToLag;
}

absl::Status Interpreter::StartSuite(const std::string& name) {
  const auto suite = suites_.find(name);
  if (suite == suites_.end())
    return Unexpected(absl::StrCat("it runs the suite ", name,
                                   ", which was not asked of it"));
  if (!std::exchange(environments_told_, true)) Hear(EnvironmentsSetUp());
  suite_ = suite->second;
  undecided_before_suite_ = undecided_.size();
  Hear(PhaseEntered{Phase::kSuiteSetUp, *suite_});
  return absl::OkStatus();
}

absl::Status Interpreter::StartTest(const std::string& full_name) {
  const auto test = unstarted_.lower_bound(full_name);
  if (!suite_ || test == unstarted_.end() || test->first != full_name)
    return Unexpected(
        absl::StrCat("it runs ", full_name, ", which was not asked of it"));
  flight_.emplace(Flight()).test = test->second;
  started_.push_back(test->second);
  unstarted_.erase(test);
  --unstarted_in_suite_[*suite_];
  sources_.hear(TestStarted{flight_->test}, printout_.TakeUpToStart(full_name));
  sources_.log.StartCountingAt(sources_.log.taken());
  return absl::OkStatus();
}

void Interpreter::TakePart(absl::string_view place, absl::string_view message) {
  // SUCCEED() words its message so. Only the printer tells it from a failure or
  // a skip with the same words, by leaving it out.
  const bool may_be_success =
      message == "Succeeded" || absl::StartsWith(message, "Succeeded\n");
  Part part = PartAt(place, message);
  const std::optional<Excerpt> before =
      printout_.TakeUpToPart(place, message, may_be_success, part.is_skip);
  if (may_be_success && !before) return;
  saw_exception_ = absl::StrContains(message, " thrown in auxiliary test code");
  if (flight_) {
    flight_->printed_failure |= before && !part.is_skip;
    flight_->looks_skipped &= part.is_skip;
    const int line = sources_.catalog.tests[flight_->test].line;
    flight_->looks_unrun = flight_->parts++ == 0 && message.empty() &&
                           (line == 0 || part.line == line);
    sources_.hear(PartRecorded{std::move(part)}, before.value_or(Excerpt()));
  } else if (before) {
    (part.is_skip ? saw_skip_ : saw_failure_) = true;
    sources_.hear(PartRecorded{std::move(part)}, WithoutBanners(*before));
  } else if (unprinted_parts_.size() < kMaxFailuresPerAttempt) {
    unprinted_parts_.push_back(std::move(part));
  }
}

absl::Status Interpreter::EndTest(
    bool passed, std::optional<std::chrono::milliseconds> elapsed) {
  if (!flight_ || !suite_)
    return Unexpected("a test has ended that never started");
  flight_->passed = passed;
  last_looks_unrun_ = flight_->looks_unrun;
  Hear(TestLeft{flight_->test, elapsed});
  if (unstarted_in_suite_[*suite_] == 0)
    Hear(PhaseEntered{Phase::kSuiteTearDown, *suite_});
  return absl::OkStatus();
}

void Interpreter::EndSuite(bool passed) {
  for (size_t i = undecided_before_suite_; i < undecided_.size(); ++i)
    undecided_[i].looks_skipped |= passed;
  suite_.reset();
  Hear(PhaseEntered{
      unstarted_.empty() ? Phase::kEnvironmentTearDown : Phase::kBetweenTests,
      0});
}

void Interpreter::CloseFlight() {
  Flight flight = *std::exchange(flight_, std::nullopt);
  const std::string name = sources_.catalog.FullName(flight.test);
  const bool is_decided = *flight.passed || flight.printed_failure;
  const Outcome likely = *flight.passed ? Outcome::kPassed
                         : is_decided   ? Outcome::kFailed
                                        : Outcome::kSkipped;
  std::optional<Excerpt> rest = printout_.TakeUpToResult(name, likely);
  flight.looks_skipped &= rest.has_value();
  if (!rest && !is_decided)
    rest = printout_.TakeUpToResult(name, Outcome::kFailed);
  is_printed_ = rest.has_value();
  flight.last_output = rest ? *std::move(rest) : printout_.TakeUpToLeaks();
  if (is_decided) return Finish(std::move(flight), likely);
  undecided_.push_back(std::move(flight));
}

void Interpreter::Finish(Flight flight, Outcome outcome) {
  saw_failure_ |= outcome == Outcome::kFailed;
  // A main may switch fail_fast on, unknown to us. GoogleTest then passes over
  // all the tests after a failure, the last one too.
  const bool was_passed_over =
      outcome == Outcome::kSkipped && flight.looks_unrun && last_looks_unrun_;
  sources_.hear(TestFinished{flight.test, outcome, was_passed_over},
                std::move(flight.last_output));
}

void Interpreter::TellOutsideParts(bool are_skips) {
  for (Part& part : std::exchange(unprinted_parts_, {})) {
    part.is_skip = are_skips;
    (are_skips ? saw_skip_ : saw_failure_) = true;
    Hear(PartRecorded{std::move(part)});
  }
}

void Interpreter::EndIteration(bool passed) {
  TellOutsideParts(/*are_skips=*/passed);
  // With no suite started, an Environment has kept the tests from running.
  if (!std::exchange(environments_told_, true) && (saw_skip_ || saw_failure_)) {
    Hear(
        EnvironmentsSetUp{saw_failure_ ? Outcome::kFailed : Outcome::kSkipped});
  } else if (!unstarted_.empty()) {
    Hear(Misbehaved{
        PhaseName(Phase::kCollection),
        absl::StrCat(
            "the binary listed ", PrintableLine(unstarted_.begin()->first),
            ", and did not run it when asked. A test must have the same name "
            "in every process, and main must leave the filter alone")});
  }
}

void Interpreter::EndProgram(bool passed) {
  passed_ = passed;
  Decide(sources_.report(!undecided_.empty()));
  if (!passed && !saw_failure_) {
    Hear(PartRecorded{MakePart(false, "", -1,
                               "GoogleTest fails this process, for an "
                               "assertion before its tests began")});
    saw_failure_ = true;
  }
  Hear(PhaseEntered{Phase::kExit, 0});
}

void Interpreter::Decide(std::optional<BatchReport> report) {
  for (Flight& flight : std::exchange(undecided_, {})) {
    bool skipped = flight.looks_skipped;
    if (report) {
      const auto [first, last] =
          report->tests.equal_range(sources_.catalog.FullName(flight.test));
      // Of two tests with one name, the report cannot say which is which.
      if (first != last && std::next(first) == last)
        skipped = first->second.skipped;
    }
    Finish(std::move(flight), skipped ? Outcome::kSkipped : Outcome::kFailed);
  }
  if (report) TellProperties(*report);
}

void Interpreter::TellProperties(const BatchReport& report) {
  const auto tell = [this](Owner owner, uint32_t id,
                           const Properties& properties) {
    for (const auto& [key, value] : properties)
      Hear(PropertyRecorded{owner, id, key, value});
  };
  for (const TestId test : started_) {
    const auto entry = report.tests.find(sources_.catalog.FullName(test));
    if (entry != report.tests.end())
      tell(Owner::kTest, test, entry->second.properties);
  }
  for (const auto& [name, properties] : report.suites) {
    if (const auto suite = suites_.find(name); suite != suites_.end())
      tell(Owner::kSuite, suite->second, properties);
  }
  tell(Owner::kRun, 0, report.properties);
}

Excerpt Interpreter::TakeExit(const ExitStatus& status) {
  if (flight_ && flight_->passed) CloseFlight();
  Decide(std::nullopt);
  if (flight_) return sources_.log.TakeRest();
  TellOutsideParts(/*are_skips=*/false);
  // An exception from an Environment ends GoogleTest's run without another
  // event.
  if (saw_exception_ && status.code == 1 &&
      (!environments_told_ || unstarted_.empty())) {
    if (!environments_told_) Hear(EnvironmentsSetUp{Outcome::kFailed});
    Hear(PhaseEntered{Phase::kExit, 0});
    passed_ = false;
  }
  return WithoutBanners(sources_.log.TakeRest());
}

}  // namespace gtest_parallel::internal
