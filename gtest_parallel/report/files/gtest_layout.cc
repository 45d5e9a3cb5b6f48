#include "gtest_parallel/report/files/gtest_layout.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/model/order.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/first_failure.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

std::string JoinPresent(std::initializer_list<absl::string_view> pieces,
                        absl::string_view separator) {
  std::string text;
  for (const absl::string_view piece : pieces) {
    if (piece.empty()) continue;
    absl::StrAppend(&text, text.empty() ? "" : separator, piece);
  }
  return text;
}

CaseNote NoteOfPart(const Part& part) {
  const std::string location = Location(part) + "\n";
  const std::string& message = part.message;
  return {part.is_skip ? CaseNote::Kind::kSkip : CaseNote::Kind::kFailure, "",
          location + message.substr(0, message.find("\nStack trace:\n")),
          location + message};
}

bool HasNote(const GtestCase& entry, CaseNote::Kind kind) {
  return std::any_of(entry.notes.begin(), entry.notes.end(),
                     [&](const CaseNote& note) { return note.kind == kind; });
}

// What went wrong that no assertion tells.
std::string CauseOf(const Attempt& attempt) {
  return JoinPresent(
      {attempt.cause, absl::StrJoin(attempt.sanitizer_reports, "; ")}, "; ");
}

CaseNote NoteOfOtherAttempt(const Attempt& attempt, bool failed_in_the_end) {
  CaseNote note;
  if (attempt.outcome == Outcome::kFailed) {
    note.kind = failed_in_the_end ? CaseNote::Kind::kRerunFailure
                                  : CaseNote::Kind::kFlakyFailure;
  } else {
    note.kind = failed_in_the_end ? CaseNote::Kind::kRerunError
                                  : CaseNote::Kind::kFlakyError;
  }
  note.type = std::string(Name(attempt.outcome));
  note.summary = CauseOf(attempt);
  note.detail = note.summary;
  for (const Part& part : attempt.parts) {
    const CaseNote assertion = NoteOfPart(part);
    if (note.summary.empty()) note.summary = assertion.summary;
    note.detail = JoinPresent({note.detail, assertion.detail}, "\n");
  }
  note.detail = JoinPresent({note.detail, Printable(attempt.output)}, "\n");
  return note;
}

absl::string_view Meaning(Verdict verdict) {
  switch (verdict) {
    case Verdict::kFlaky:
      return "passed only on a rerun, and --parallel_fail_on_flaky is set";
    case Verdict::kXpassed:
      return "passed, but is declared as an expected failure";
    default:
      return Name(verdict);
  }
}

// The attempt that the case shows; the others are its rerun elements. A rerun
// that skips, or is cancelled, excuses nothing, so the one before it stands.
const Attempt* DecisiveAttempt(const TestResult& result) {
  if (result.attempts.empty()) return nullptr;
  const Attempt* last = &result.attempts.back();
  const bool undecided = last->outcome == Outcome::kSkipped ||
                         last->outcome == Outcome::kCancelled;
  return undecided && result.attempts.size() > 1 ? last - 1 : last;
}

// Makes sure that a blamed test shows it, whatever its assertions say.
void Blame(const Catalog& catalog, const TestResult& result, GtestCase& entry) {
  const Verdict verdict = result.verdict;
  const Attempt* last = DecisiveAttempt(result);
  std::string cause =
      JoinPresent({last == nullptr ? "" : CauseOf(*last), result.reason}, "; ");
  const bool sound = verdict == Verdict::kFailed ||
                     verdict == Verdict::kXpassed || verdict == Verdict::kFlaky;
  if (cause.empty()) {
    if (sound && HasNote(entry, CaseNote::Kind::kFailure)) return;
    cause = std::string(Meaning(verdict));
  }
  const std::optional<Part> printed =
      last == nullptr ? std::nullopt
                      : PrintedFailure(catalog, result.test, *last);
  entry.notes.push_back(
      {sound ? CaseNote::Kind::kFailure : CaseNote::Kind::kError,
       std::string(Name(verdict)),
       JoinPresent({cause, printed ? NoteOfPart(*printed).summary : ""}, "\n"),
       JoinPresent({cause, last == nullptr ? "" : Printable(last->output)},
                   "\n")});
}

void DropSkips(GtestCase& entry) {
  std::vector<CaseNote>& notes = entry.notes;
  notes.erase(std::remove_if(notes.begin(), notes.end(),
                             [](const CaseNote& note) {
                               return note.kind == CaseNote::Kind::kSkip;
                             }),
              notes.end());
}

void AddAttempt(const Attempt& attempt, bool xfailed, GtestCase& entry) {
  entry.start = attempt.start;
  entry.elapsed = attempt.elapsed;
  entry.properties = attempt.properties;
  if (xfailed) entry.message = "xfailed: this test failed, as was expected";
  for (const Part& part : attempt.parts) {
    CaseNote note = NoteOfPart(part);
    if (xfailed) {
      absl::StrAppend(&entry.message, "\n", note.detail);
    } else {
      entry.notes.push_back(std::move(note));
    }
  }
}

void AddToPhase(const std::string& phase, CaseNote note, GtestSuite& suite) {
  auto entry =
      std::find_if(suite.phases.begin(), suite.phases.end(),
                   [&](const GtestCase& other) { return other.name == phase; });
  if (entry == suite.phases.end()) {
    entry = suite.phases.emplace(entry);
    entry->name = phase;
  }
  entry->notes.push_back(std::move(note));
}

// Says what the cases alone would hide: `shown` is what they add up to.
std::optional<CaseNote> NoteOfRun(const RunRecord& record,
                                  const CaseTotals& shown) {
  std::string text;
  if (record.status == RunStatus::kInterrupted) {
    text = absl::StrCat("the run was interrupted by ", record.interrupted_by);
  } else if (record.status == RunStatus::kBroken && shown.errors == 0) {
    text = "the run is broken";
  } else if (record.status == RunStatus::kFailed &&
             shown.errors + shown.failures == 0) {
    text = "the run failed";
  } else {
    return std::nullopt;
  }
  absl::StrAppend(&text, ": ", record.counts.selected, " selected");
  for (const Verdict verdict : kAllVerdicts) {
    if (record.counts[verdict] == 0) continue;
    absl::StrAppend(&text, ", ", record.counts[verdict], " ", Name(verdict));
  }
  return CaseNote{CaseNote::Kind::kError, std::string(Name(record.status)),
                  text, text};
}

// Whether the case of this result shows a failure or an error.
bool IsBlamed(const TestResult& result, bool fail_on_flaky) {
  if (result.verdict == Verdict::kCancelled) return !result.attempts.empty();
  return FailsRun(result.verdict, fail_on_flaky);
}

// Of a test's iterations, the first that is blamed is shown; or else the first
// that was flaky; or else, as in stock, the last that ran.
bool Replaces(const TestResult& later, const TestResult& earlier,
              bool fail_on_flaky) {
  if (IsBlamed(earlier, fail_on_flaky)) return false;
  if (IsBlamed(later, fail_on_flaky)) return true;
  return earlier.verdict != Verdict::kFlaky &&
         later.verdict != Verdict::kCancelled;
}

// `result` is null if the test has none.
GtestCase CaseOfTest(const RunRecord& record, TestId test,
                     const TestResult* result) {
  GtestCase entry;
  entry.test = &record.catalog.tests[test];
  entry.name = record.catalog.CaseName(test);
  const auto skip = [&](const std::string& reason) {
    entry.notes.push_back(NoteOfPart({/*is_skip=*/true,
                                      record.catalog.files[entry.test->file],
                                      entry.test->line,
                                      reason,
                                      {}}));
  };
  if (result == nullptr) {
    if (entry.test->selection == Selection::kSelected) {
      skip("no result of this test was kept");
    }
    return entry;
  }
  const Verdict verdict = result->verdict;
  const Attempt* const decisive = DecisiveAttempt(*result);
  if (decisive != nullptr) {
    AddAttempt(*decisive, verdict == Verdict::kXfailed, entry);
  }
  if (verdict == Verdict::kXfailed && result->is_set_aside) {
    entry.message =
        JoinPresent({entry.message, decisive == nullptr ? "" : decisive->cause,
                     result->reason},
                    "\n");
  }
  if (entry.test->entry)
    SetProperty(entry.properties, "ctest_entry", entry.test->entry->name);
  if (IsBlamed(*result, record.fail_on_flaky)) {
    // Jenkins takes a case for skipped if it says so at all. The stock main
    // does write both for a test that skips and fails an assertion.
    if (verdict != Verdict::kFailed) DropSkips(entry);
    Blame(record.catalog, *result, entry);
  } else if ((verdict == Verdict::kSkipped || verdict == Verdict::kCancelled) &&
             !HasNote(entry, CaseNote::Kind::kSkip)) {
    skip(result->reason);
  }
  for (const Attempt& attempt : result->attempts) {
    if (&attempt == decisive) continue;
    entry.notes.push_back(
        NoteOfOtherAttempt(attempt, FailsRun(verdict, false)));
  }
  return entry;
}

CaseNote NoteOfError(const RunError& error) {
  const bool assertion = error.kind == RunError::Kind::kFailure;
  if (assertion && error.part && !error.part->is_skip) {
    return NoteOfPart(*error.part);
  }
  const std::string summary =
      JoinPresent({error.binary, error.worker, error.message}, ": ");
  return {assertion ? CaseNote::Kind::kFailure : CaseNote::Kind::kError,
          assertion ? "" : "worker_error", summary,
          JoinPresent({summary, Printable(error.output)}, "\n")};
}

GtestSuite NewSuite(const RunRecord& record, const Test& first) {
  const SuiteId id = first.suite;
  const Suite& source = record.catalog.suites[id];
  const Binary& binary = record.catalog.binaries[source.binary];
  GtestSuite suite;
  // A name must not change with the entries or binaries that happen to run.
  const bool is_alone =
      !first.entry &&
      record.catalog.binaries.size() + record.left_out.size() == 1;
  suite.name = is_alone || first.IsWholeEntry()
                   ? source.name
                   : absl::StrCat(binary.name, ".", source.name);
  suite.type_param = source.type_param;
  suite.googletest_minor = binary.googletest_minor;
  if (record.suite_properties.count(id) > 0)
    suite.properties = record.suite_properties.at(id);
  return suite;
}

// Returns each suite's index in layout.suites, by SuiteId.
std::vector<std::optional<size_t>> AddSuites(GtestLayout& layout) {
  const Catalog& catalog = layout.record.catalog;
  std::vector<std::optional<size_t>> places(catalog.suites.size());
  for (BinaryId binary = 0; binary < catalog.binaries.size(); ++binary) {
    std::vector<TestId> order = StockOrder(catalog, binary, layout.seed);
    // Before 1.18, stock's files shuffle only the tests within each suite.
    if (layout.seed && catalog.binaries[binary].googletest_minor < 18) {
      std::stable_sort(order.begin(), order.end(), [&](TestId a, TestId b) {
        return catalog.tests[a].suite < catalog.tests[b].suite;
      });
    }
    for (const TestId id : order) {
      const Test& test = catalog.tests[id];
      if (test.selection == Selection::kExcluded) continue;
      std::optional<size_t>& place = places[test.suite];
      if (!place) {
        place = layout.suites.size();
        layout.suites.push_back(NewSuite(layout.record, test));
      }
      layout.suites[*place].tests.push_back(id);
    }
  }
  return places;
}

// Adds the case to its suite's sums, and to the run's.
void Count(const GtestCase& entry, GtestSuite& suite, GtestLayout& layout) {
  using State = GtestCase::State;
  const State state = entry.state();
  // Stock counts these even where --gtest_also_run_disabled_tests ran them.
  const bool is_disabled =
      entry.test != nullptr &&
      (state == State::kNotRun ||
       IsDisabledName(layout.record.catalog.suites[entry.test->suite].name,
                      entry.name));
  for (CaseTotals* totals : {&suite.totals, &layout.totals}) {
    ++totals->tests;
    if (state == State::kFailed) ++totals->failures;
    if (state == State::kError) ++totals->errors;
    if (state == State::kSkipped) ++totals->skipped;
    if (is_disabled) ++totals->disabled;
  }
  suite.elapsed = Later(suite.elapsed, entry.elapsed);
  if (entry.start)
    suite.start = std::min(*entry.start, suite.start.value_or(kNever));
}

}  // namespace

GtestCase::State GtestCase::state() const {
  if (HasNote(*this, CaseNote::Kind::kError)) return State::kError;
  if (HasNote(*this, CaseNote::Kind::kFailure)) return State::kFailed;
  if (HasNote(*this, CaseNote::Kind::kSkip)) return State::kSkipped;
  const bool disabled =
      test != nullptr && test->selection == Selection::kDisabled;
  return disabled ? State::kNotRun : State::kPassed;
}

absl::string_view GtestCase::result() const {
  if (state() == State::kNotRun) return "suppressed";
  return state() == State::kSkipped ? "skipped" : "completed";
}

GtestLayout::GtestLayout(const RunRecord& run)
    : record(run), shown(run.catalog.tests.size()) {
  if (!run.catalog.binaries.empty())
    googletest_minor = run.catalog.binaries.front().googletest_minor;
  int64_t last_iteration = 0;
  for (const TestResult& result : run.results) {
    last_iteration = std::max(last_iteration, result.iteration);
    const TestResult*& chosen = shown[result.test];
    if (chosen == nullptr || Replaces(result, *chosen, run.fail_on_flaky))
      chosen = &result;
  }
  if (run.shuffled)
    seed = SeedOfIteration(run.seed,
                           run.repeat > 0 ? run.repeat - 1 : last_iteration);

  const std::vector<std::optional<size_t>> places = AddSuites(*this);
  GtestSuite& outside = suites.emplace_back();
  outside.name = "NonTestSuiteFailure";
  outside.googletest_minor = googletest_minor;
  for (const RunError& error : run.errors) {
    const bool has_suite = error.suite && places[*error.suite];
    AddToPhase(error.phase, NoteOfError(error),
               has_suite ? suites[*places[*error.suite]] : outside);
  }
  for (GtestSuite& suite : suites)
    ForEachCase(suite,
                [&](const GtestCase& entry) { Count(entry, suite, *this); });
  if (std::optional<CaseNote> note = NoteOfRun(run, totals)) {
    GtestCase& entry = outside.phases.emplace_back();
    entry.name = "run";
    entry.notes = {*std::move(note)};
    Count(entry, outside, *this);
  }
  if (outside.phases.empty()) suites.pop_back();
}

void GtestLayout::ForEachCase(
    const GtestSuite& suite,
    const std::function<void(const GtestCase&)>& visit) const {
  for (const TestId id : suite.tests) visit(CaseOfTest(record, id, shown[id]));
  for (const GtestCase& phase : suite.phases) visit(phase);
}

absl::Time GtestLayout::Timestamp(std::optional<Duration> start) const {
  return absl::FromChrono(record.started) +
         absl::FromChrono(start.value_or(Duration()));
}

}  // namespace gtest_parallel::internal
