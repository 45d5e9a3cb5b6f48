#include "gtest_parallel/report/gtest_case.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

using Kind = CaseNote::Kind;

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
  return {part.is_skip ? Kind::kSkip : Kind::kFailure, "",
          location + message.substr(0, message.find("\nStack trace:\n")),
          location + message};
}

bool HasNote(const GtestCase& entry, Kind kind) {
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
    note.kind = failed_in_the_end ? Kind::kRerunFailure : Kind::kFlakyFailure;
  } else {
    note.kind = failed_in_the_end ? Kind::kRerunError : Kind::kFlakyError;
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
    if (sound && HasNote(entry, Kind::kFailure)) return;
    cause = std::string(Meaning(verdict));
  }
  entry.notes.push_back(
      {sound ? Kind::kFailure : Kind::kError, std::string(Name(verdict)), cause,
       JoinPresent({cause, last == nullptr ? "" : Printable(last->output)},
                   "\n")});
}

void DropSkips(GtestCase& entry) {
  std::vector<CaseNote>& notes = entry.notes;
  notes.erase(std::remove_if(notes.begin(), notes.end(),
                             [](const CaseNote& note) {
                               return note.kind == Kind::kSkip;
                             }),
              notes.end());
}

void AddAttempt(const Attempt& attempt, bool xfailed, GtestCase& entry) {
  entry.start = attempt.start;
  entry.elapsed = attempt.elapsed;
  entry.properties = attempt.properties;
  if (xfailed) entry.remark = "xfailed: this test failed, as was expected";
  for (const Part& part : attempt.parts) {
    CaseNote note = NoteOfPart(part);
    if (xfailed) {
      absl::StrAppend(&entry.remark, "\n", note.detail);
    } else {
      entry.notes.push_back(std::move(note));
    }
  }
}

}  // namespace

GtestCase::State GtestCase::state() const {
  if (HasNote(*this, Kind::kError)) return State::kError;
  if (HasNote(*this, Kind::kFailure)) return State::kFailed;
  if (HasNote(*this, Kind::kSkip)) return State::kSkipped;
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
    entry.notes.push_back({Kind::kSkip, "", text, text});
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
  if (IsBlamed(*result, record.fail_on_flaky)) {
    // Jenkins takes a case for skipped if it says so at all. The stock main
    // does write both for a test that skips and fails an assertion.
    if (verdict != Verdict::kFailed) DropSkips(entry);
    Blame(*result, entry);
  } else if ((verdict == Verdict::kSkipped || verdict == Verdict::kCancelled) &&
             !HasNote(entry, Kind::kSkip)) {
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
  return {assertion ? Kind::kFailure : Kind::kError,
          assertion ? "" : "worker_error", summary,
          JoinPresent({summary, Printable(error.output)}, "\n")};
}

}  // namespace gtest_parallel::internal
