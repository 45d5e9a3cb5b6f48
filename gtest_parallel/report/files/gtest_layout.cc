#include "gtest_parallel/report/files/gtest_layout.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/order.h"
#include "gtest_parallel/model/text.h"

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

// "a.cc:7\n", as GoogleTest starts a message.
std::string LocationLine(absl::string_view file, int line) {
  return absl::StrCat(file.empty() ? "unknown file" : file,
                      line < 0 ? "" : absl::StrCat(":", line), "\n");
}

CaseNote NoteOfPart(const Part& part) {
  const std::string location = LocationLine(part.file, part.line);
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
    absl::StrAppend(&note.detail, note.detail.empty() ? "" : "\n",
                    assertion.detail);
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
void Blame(const TestResult& result, GtestCase& entry) {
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
  entry.notes.push_back(
      {sound ? CaseNote::Kind::kFailure : CaseNote::Kind::kError,
       std::string(Name(verdict)), cause,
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

void Add(const CaseTotals& more, CaseTotals& totals) {
  totals.tests += more.tests;
  totals.failures += more.failures;
  totals.errors += more.errors;
  totals.skipped += more.skipped;
  totals.disabled += more.disabled;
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

// Of a test's iterations, the first that is blamed is shown; or else the first
// that was flaky; or else, as in stock, the last that ran.
bool Replaces(const TestResult& later, const TestResult& earlier,
              bool fail_on_flaky) {
  if (IsBlamed(earlier, fail_on_flaky)) return false;
  if (IsBlamed(later, fail_on_flaky)) return true;
  return earlier.verdict != Verdict::kFlaky &&
         later.verdict != Verdict::kCancelled;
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

bool IsBlamed(const TestResult& result, bool fail_on_flaky) {
  if (result.verdict == Verdict::kCancelled) return !result.attempts.empty();
  return FailsRun(result.verdict, fail_on_flaky);
}

GtestCase CaseOfTest(const RunRecord& record, TestId test,
                     const TestResult* result) {
  GtestCase entry;
  entry.test = &record.catalog.tests[test];
  entry.name = entry.test->name;
  const auto skip = [&](absl::string_view reason) {
    const std::string text = absl::StrCat(
        LocationLine(record.catalog.files[entry.test->file], entry.test->line),
        reason);
    entry.notes.push_back({CaseNote::Kind::kSkip, "", text, text});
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
    Blame(*result, entry);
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

GtestLayout::GtestLayout(const RunRecord& record) : record_(record) {
  ChooseResults();
  const std::vector<std::optional<size_t>> places = AddSuites();
  GtestSuite outside;
  outside.name = "NonTestSuiteFailure";
  outside.googletest_minor = googletest_minor();
  for (const RunError& error : record.errors) {
    const std::optional<size_t> place =
        error.suite ? places[*error.suite] : std::nullopt;
    AddToPhase(error.phase, NoteOfError(error),
               place ? suites_[*place] : outside);
  }
  for (GtestSuite& suite : suites_) {
    Count(suite);
    Add(suite.totals, totals_);
  }
  Count(outside);
  CaseTotals shown = totals_;
  Add(outside.totals, shown);
  if (std::optional<CaseNote> note = NoteOfRun(record, shown)) {
    AddToPhase("run", *std::move(note), outside);
    Count(outside);
  }
  Add(outside.totals, totals_);
  if (!outside.phases.empty()) suites_.push_back(std::move(outside));
}

int GtestLayout::googletest_minor() const {
  const std::vector<Binary>& binaries = record_.catalog.binaries;
  return binaries.empty() ? 0 : binaries.front().googletest_minor;
}

void GtestLayout::ChooseResults() {
  shown_.resize(record_.catalog.tests.size());
  int64_t last_iteration = 0;
  for (const TestResult& result : record_.results) {
    last_iteration = std::max(last_iteration, result.iteration);
    const TestResult*& shown = shown_[result.test];
    if (shown == nullptr || Replaces(result, *shown, record_.fail_on_flaky)) {
      shown = &result;
    }
  }
  if (record_.shuffled) {
    seed_ = SeedOfIteration(
        record_.seed, record_.repeat > 0 ? record_.repeat - 1 : last_iteration);
  }
}

std::vector<std::optional<size_t>> GtestLayout::AddSuites() {
  const Catalog& catalog = record_.catalog;
  std::vector<std::optional<size_t>> places(catalog.suites.size());
  for (BinaryId binary = 0; binary < catalog.binaries.size(); ++binary) {
    std::vector<TestId> order = StockOrder(catalog, binary, seed_);
    // Before 1.18, stock's files shuffle only the tests within each suite.
    if (seed_ && catalog.binaries[binary].googletest_minor < 18) {
      std::stable_sort(order.begin(), order.end(), [&](TestId a, TestId b) {
        return catalog.tests[a].suite < catalog.tests[b].suite;
      });
    }
    for (const TestId id : order) {
      const Test& test = catalog.tests[id];
      if (test.selection == Selection::kExcluded) continue;
      std::optional<size_t>& place = places[test.suite];
      if (!place) {
        place = suites_.size();
        suites_.push_back(NewSuite(test.suite));
      }
      suites_[*place].tests.push_back(id);
    }
  }
  return places;
}

GtestSuite GtestLayout::NewSuite(SuiteId id) const {
  const Suite& source = record_.catalog.suites[id];
  const Binary& binary = record_.catalog.binaries[source.binary];
  GtestSuite suite;
  suite.name = record_.catalog.binaries.size() == 1
                   ? source.name
                   : absl::StrCat(binary.name, ".", source.name);
  suite.type_param = source.type_param;
  suite.googletest_minor = binary.googletest_minor;
  const auto recorded = record_.suite_properties.find(id);
  if (recorded != record_.suite_properties.end()) {
    suite.properties = recorded->second;
  }
  return suite;
}

void GtestLayout::Count(GtestSuite& suite) const {
  using State = GtestCase::State;
  CaseTotals totals;
  Duration elapsed{};
  ForEachCase(suite, [&](const GtestCase& entry) {
    const State state = entry.state();
    ++totals.tests;
    if (state == State::kFailed) ++totals.failures;
    if (state == State::kError) ++totals.errors;
    if (state == State::kSkipped) ++totals.skipped;
    // Stock counts these even where --gtest_also_run_disabled_tests ran them.
    if (entry.test != nullptr &&
        IsDisabledName(record_.catalog.suites[entry.test->suite].name,
                       entry.name)) {
      ++totals.disabled;
    }
    elapsed = Later(elapsed, entry.elapsed);
    if (entry.start) {
      suite.start = std::min(*entry.start, suite.start.value_or(kNever));
    }
  });
  suite.totals = totals;
  suite.elapsed = elapsed;
}

void GtestLayout::ForEachCase(
    const GtestSuite& suite,
    const std::function<void(const GtestCase&)>& visit) const {
  for (const TestId id : suite.tests)
    visit(CaseOfTest(record_, id, shown_[id]));
  for (const GtestCase& phase : suite.phases) visit(phase);
}

absl::Time GtestLayout::Timestamp(std::optional<Duration> start) const {
  if (!start) return absl::UnixEpoch();
  return absl::FromChrono(record_.started) + absl::FromChrono(*start);
}

}  // namespace gtest_parallel::internal
