#include "gtest_parallel/drivers/stock/interpreter.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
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
    : sources_(std::move(sources)), printout_(sources_.log) {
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
      return StartTest(event.name);
    case Kind::kPart:
      TakePart(event);
      break;
    case Kind::kTestEnd:
      return EndTest(event);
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

absl::Status Interpreter::StartTest(const std::string& name) {
  const std::string full_name = absl::StrCat(
      suite_ ? sources_.catalog.suites[*suite_].name : "", ".", name);
  const auto test = unstarted_.lower_bound(full_name);
  if (!suite_ || test == unstarted_.end() || test->first != full_name)
    return Unexpected(
        absl::StrCat("it runs ", full_name, ", which was not asked of it"));
  flight_.emplace(Flight()).test = test->second;
  started_.push_back(test->second);
  unstarted_.erase(test);
  --unstarted_in_suite_[*suite_];
  sources_.hear(TestStarted{flight_->test}, printout_.TakeUpToStart(full_name));
  sources_.log.StartCountingAt(printout_.position());
  return absl::OkStatus();
}

void Interpreter::TakePart(const StreamEvent& event) {
  // SUCCEED() words its message so, and the printer leaves it out.
  if (absl::StartsWith(event.message, "Succeeded")) return;
  saw_exception_ =
      absl::StrContains(event.message, " thrown in auxiliary test code");
  Part printed;
  printed.file = event.line < 0
                     ? event.file
                     : absl::StrCat(event.file, ":", event.written_line);
  printed.line = -1;
  printed.message = event.message;
  const std::optional<Excerpt> before = printout_.TakeUpToPart(printed);
  Part part = MakePart(printed.is_skip, event.file, event.line, event.message);
  if (flight_) {
    flight_->printed_failure =
        flight_->printed_failure || (before && !part.is_skip);
    flight_->printed_only_skips = flight_->printed_only_skips && part.is_skip;
    if (before) flight_->transcript.AddOutput(*before);
    flight_->transcript.AddPart(std::move(part));
  } else if (before) {
    (part.is_skip ? saw_skip_ : saw_failure_) = true;
    sources_.hear(PartRecorded{std::move(part)}, WithoutBanners(*before));
  } else if (unprinted_parts_.size() < kMaxFailuresPerAttempt) {
    unprinted_parts_.push_back(std::move(part));
  }
}

absl::Status Interpreter::EndTest(const StreamEvent& event) {
  if (!flight_ || !suite_)
    return Unexpected("a test has ended that never started");
  flight_->passed = event.passed;
  Hear(TestLeft{flight_->test, event.elapsed});
  if (unstarted_in_suite_[*suite_] == 0)
    Hear(PhaseEntered{Phase::kSuiteTearDown, *suite_});
  return absl::OkStatus();
}

void Interpreter::EndSuite(bool passed) {
  const bool is_alone = undecided_.size() == undecided_before_suite_ + 1;
  for (size_t i = undecided_before_suite_; i < undecided_.size(); ++i) {
    Undecided& test = undecided_[i];
    test.looks_skipped = test.looks_skipped || passed;
    test.is_unsure = test.is_unsure && !passed && !is_alone;
  }
  suite_.reset();
  Hear(PhaseEntered{
      unstarted_.empty() ? Phase::kEnvironmentTearDown : Phase::kBetweenTests,
      0});
}

void Interpreter::TellSoFar(uint64_t size) {
  if (!flight_ || flight_->passed) return;
  told_so_far_ = true;
  Attempt said = flight_->transcript.SoFar("");
  Hear(TestTranscribed{flight_->test, std::move(said.output),
                       std::move(said.parts)});
  Hear(StillRunning{sources_.log.Start(printout_.position(), size)});
}

void Interpreter::CloseFlight() {
  Flight flight = *std::exchange(flight_, std::nullopt);
  const std::string name = sources_.catalog.FullName(flight.test);
  const bool is_decided = *flight.passed || flight.printed_failure;
  const Outcome likely = *flight.passed ? Outcome::kPassed
                         : is_decided   ? Outcome::kFailed
                                        : Outcome::kSkipped;
  std::optional<Excerpt> rest = printout_.TakeUpToResult(name, likely);
  const bool looks_skipped = rest && flight.printed_only_skips;
  if (!rest && !is_decided)
    rest = printout_.TakeUpToResult(name, Outcome::kFailed);
  is_printed_ = rest.has_value();
  flight.transcript.AddOutput(rest ? *rest : printout_.TakeUpToLeaks());
  Attempt said;
  flight.transcript.MoveInto(said);
  if (is_decided) return Finish(flight.test, std::move(said), likely);
  undecided_.push_back(
      {flight.test, std::move(said), looks_skipped, !is_printed_});
}

void Interpreter::Finish(TestId test, Attempt said, Outcome outcome,
                         bool may_have_skipped) {
  // Such parts came from a child that the test forked.
  if (outcome == Outcome::kPassed) said.parts.clear();
  for (Part& part : said.parts)
    part.is_skip = part.is_skip || outcome == Outcome::kSkipped;
  saw_failure_ = saw_failure_ || outcome == Outcome::kFailed;
  if (!said.output.empty() || !said.parts.empty() || told_so_far_)
    Hear(TestTranscribed{test, std::move(said.output), std::move(said.parts)});
  Hear(TestFinished{test, outcome, may_have_skipped});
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
  if (report) TellProperties(*report);
  for (Undecided& test : std::exchange(undecided_, {})) {
    bool skipped = test.looks_skipped;
    if (report) {
      const auto [first, last] =
          report->tests.equal_range(sources_.catalog.FullName(test.test));
      // Of two tests with one name, the report cannot say which is which.
      if (first != last && std::next(first) == last)
        skipped = first->second.skipped;
    }
    Finish(test.test, std::move(test.said),
           skipped ? Outcome::kSkipped : Outcome::kFailed,
           test.is_unsure && !report);
  }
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

Excerpt Interpreter::Conclude(const ExitStatus& status) {
  if (flight_ && flight_->passed) CloseFlight();
  Decide(std::nullopt);
  if (flight_) {
    Attempt said;
    flight_->transcript.AddOutput(printout_.TakeRest());
    flight_->transcript.MoveInto(said);
    // CaptureStderr() or a log_path that is built in would hide its report.
    const int code = status.code.value_or(0);
    if ((code == 1 || code == kExitSkipped) && said.sanitizer_reports.empty() &&
        sources_.has_sanitizer()) {
      absl::StrAppend(&said.output,
                      "\nSUMMARY: Sanitizer: this is its exit status; a report "
                      "may have gone elsewhere\n");
    }
    Hear(TestTranscribed{flight_->test, std::move(said.output),
                         std::move(said.parts)});
    return {};
  }
  TellOutsideParts(/*are_skips=*/false);
  // An exception from an Environment ends GoogleTest's run without another
  // event.
  if (saw_exception_ && status.code == 1 &&
      (!environments_told_ || unstarted_.empty())) {
    if (!environments_told_) Hear(EnvironmentsSetUp{Outcome::kFailed});
    Hear(PhaseEntered{Phase::kExit, 0});
    passed_ = false;
  }
  return WithoutBanners(printout_.TakeRest());
}

}  // namespace gtest_parallel::internal
