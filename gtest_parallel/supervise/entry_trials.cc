#include "gtest_parallel/supervise/entry_trials.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

bool IsKnownToNeedCtestsProcess(const Context& context, TestId test) {
  const std::vector<bool>& hints = context.plan.hints.as_ctest;
  return (!hints.empty() && hints[test]) ||
         context.record.last_results[test].needs_ctests_process ||
         context.plan.policies.For(test).isolation == Isolation::kTest;
}

// One test's part of the attempt at its entry. Nothing if that went wrong
// before it.
std::optional<Attempt> ShareOf(const Attempt& whole,
                               const std::map<std::string, PrintedResult>& all,
                               const std::string& name, bool is_alone) {
  const auto found = all.find(Printable(name));
  const PrintedResult* const printed =
      found == all.end() ? nullptr : &found->second;
  const bool passed = whole.outcome == Outcome::kPassed;
  const auto has_ended = [](const auto& result) {
    return result.second.outcome.has_value();
  };
  // The output that we keep may lack its middle.
  const bool is_all = whole.output.size() < 2 * kOutputEdgeBytes;
  if (printed == nullptr && !is_alone &&
      !(passed && (!is_all || std::all_of(all.begin(), all.end(), has_ended))))
    return std::nullopt;
  Attempt own;
  if (is_alone || (printed != nullptr && !printed->outcome)) own = whole;
  own.process = whole.process;
  own.start = whole.start;
  if (printed == nullptr) {
    // The program has run others, and passed this one over.
    if (passed && is_all && !all.empty()) own.outcome = Outcome::kSkipped;
    return own;
  }
  if (!printed->outcome && passed && !is_all) {
    own.output.clear();
    return own;
  }
  if (!is_alone) {
    own.output = printed->output;
    own.parts.clear();
    own.elapsed = printed->outcome ? printed->elapsed : whole.elapsed;
  }
  if (printed->outcome && (passed || !is_alone))
    own.outcome = *printed->outcome;
  if (!printed->outcome && whole.outcome <= Outcome::kFailed) {
    own.outcome = Outcome::kCrashed;
    own.cause = "its process exited while running this test";
  }
  if (own.outcome == Outcome::kFailed && !printed->parts.empty()) {
    own.parts = printed->parts;
    own.parts.front().output_position = own.output.size();
  }
  return own;
}

}  // namespace

EntryTrials::Case& EntryTrials::CaseOf(TestId test) {
  const Catalog& catalog = context_.catalog;
  return dockets_[catalog.SuiteOf(test).binary]
      .cases[catalog.tests[test].entry.get()];
}

EntryTrials::Docket& EntryTrials::DocketOf(const Case& one) {
  return dockets_[context_.catalog.SuiteOf(one.tests.front()).binary];
}

EntryTrials::Cases EntryTrials::OpenCasesOf(const std::vector<TestId>& tests) {
  Cases cases;
  std::set<Case*> seen;
  for (const TestId test : tests) {
    Case* const one = &CaseOf(test);
    if (one->step == Step::kShared && !one->has_failed &&
        seen.insert(one).second)
      cases.push_back(one);
  }
  return cases;
}

std::vector<TestId> EntryTrials::Admit(const std::vector<TestId>& tests,
                                       int64_t iteration) {
  const Catalog& catalog = context_.catalog;
  if (tests.empty()) return {};
  const BinaryId binary = catalog.SuiteOf(tests.front()).binary;
  if (!context_.plan.For(binary).has_trials) return tests;
  iteration_ = iteration;
  Docket& docket = dockets_[binary] = {};
  for (const TestId test : tests) CaseOf(test).tests.push_back(test);
  for (auto [test, end] = catalog.TestsOf(binary); test < end; ++test) {
    const auto found = docket.cases.find(catalog.tests[test].entry.get());
    if (found == docket.cases.end()) continue;
    Case& one = found->second;
    one.is_partial |= catalog.tests[test].selection == Selection::kExcluded ||
                      !context_.plan.policies.For(test).IsRunnable();
    if (one.waiting.empty() && IsKnownToNeedCtestsProcess(context_, test))
      one.waiting = one.tests;
  }
  std::vector<TestId> shared;
  for (const TestId test : tests) {
    Case& one = CaseOf(test);
    if (one.waiting.empty()) {
      shared.push_back(test);
    } else if (one.step == Step::kShared) {
      Queue(one);
    }
  }
  return shared;
}

void EntryTrials::NoteLease(const std::vector<TestId>& tests) {
  Case& one = CaseOf(tests.front());
  if (tests == one.tests && (tests.size() == 1 || !context_.record.shuffled))
    one.had_own_process = true;
}

bool EntryTrials::Conclude(TestId test, Attempt attempt) {
  Case& one = CaseOf(test);
  Ledger& ledger = context_.ledger;
  const bool is_alone = one.tests.size() == 1 && !one.is_partial;
  const bool was_as_in_ctest = is_alone && attempt.tests_before == 0;
  const bool went_wrong = WentWrong(attempt.outcome);
  one.spent = Later(one.spent, attempt.elapsed);
  if (ledger.Conclude(test, iteration_, std::move(attempt), !was_as_in_ctest))
    return true;
  if (ledger.IsHeld(test, iteration_)) {
    Take(test, /*is_suspected=*/true);
  } else if (went_wrong && is_alone) {
    one.has_failed = true;
  } else if (!is_alone &&
             one.spent >
                 context_.plan.For(context_.catalog.SuiteOf(test).binary)
                     .entry_limit &&
             one.spent > LimitOf(test)) {
    Summon(one);
  }
  return false;
}

EntryTrials::Case& EntryTrials::Take(TestId test, bool is_suspected) {
  Case& one = CaseOf(test);
  one.waiting.push_back(test);
  one.is_suspected |= is_suspected;
  Summon(one);
  return one;
}

// No test may run in two processes at once, so most wait for the binary's end.
void EntryTrials::Summon(Case& one) {
  if (one.step != Step::kShared) return;
  if (one.waiting.size() == one.tests.size()) return Queue(one);
  one.step = Step::kDue;
  DocketOf(one).due.push_back(&one);
}

void EntryTrials::Queue(Case& one) {
  one.step = Step::kRunning;
  context_.scheduler.AddTrial(
      one.tests, iteration_,
      one.is_partial ? Purpose::kPartOfEntry : Purpose::kEntry);
}

Duration EntryTrials::LimitOf(TestId test) const {
  const BinaryId binary = context_.catalog.SuiteOf(test).binary;
  const Duration own = context_.plan.For(binary).entry_limit;
  Duration sum{};
  bool is_overridden = false;
  for (const TestId member :
       dockets_.at(binary)
           .cases.at(context_.catalog.tests[test].entry.get())
           .tests) {
    const Duration limit = context_.plan.policies.For(member).timeout;
    sum = Later(sum, limit);
    is_overridden |= limit != own;
  }
  return is_overridden ? sum : own;
}

void EntryTrials::Narrow(const Cases& cases) {
  if (cases.empty()) return;
  if (cases.size() == 1) {
    cases.front()->is_suspected = true;
    return Summon(*cases.front());
  }
  const auto middle = cases.begin() + static_cast<ptrdiff_t>(cases.size() / 2);
  std::vector<Cases>& halves = DocketOf(*cases.front()).halves;
  halves.emplace_back(cases.begin(), middle);
  halves.emplace_back(middle, cases.end());
}

void EntryTrials::NoteEnd(SharedProcess process) {
  Docket& docket = dockets_[process.binary];
  const bool went_wrong = process.test_went_wrong || !process.errors.empty();
  if (process.purpose == Purpose::kSharedTrial) {
    if (process.tests.empty() || (process.was_cut_off && !went_wrong)) return;
    if (Case& one = CaseOf(process.tests.front());
        one.step == Step::kConfirming)
      return Confirm(one, went_wrong);
    --docket.halves_out;
    if (went_wrong) Narrow(OpenCasesOf(process.tests));
    return;
  }
  std::set<Case*> all;
  for (const TestId test : process.tests) all.insert(&CaseOf(test));
  // Before its first test, a process of single entries has shared nothing.
  const bool has_shared = !process.tests.empty() || process.test_went_wrong;
  for (const TestId test : process.unrun)
    all.insert(&Take(test, has_shared || CaseOf(test).tests.size() > 1));
  const Cases cases = OpenCasesOf(process.tests);
  if (process.errors.empty()) {
    if (process.was_cut_off || went_wrong)
      (process.was_cut_off ? docket.cut_off : docket.explained)
          .insert(cases.begin(), cases.end());
    return;
  }
  const RunError& first = process.errors.front();
  const std::string& what = first.sanitizer_reports.empty()
                                ? first.message
                                : first.sanitizer_reports.front();
  context_.ledger.Warn(absl::StrCat(
      first.binary, ", in ", first.phase, ": ",
      Abridge(what.substr(0, what.find('\n')), 200),
      "; the entries of that process were tried again, as CTest runs them"));
  if (context_.record.fail_on_flaky) {
    RunError error = first;
    error.kind = RunError::Kind::kFailure;
    context_.ledger.AddError(std::move(error));
  }
  if (all.size() == 1 && !(*all.begin())->has_failed)
    (*all.begin())->errors = std::move(process.errors);
  Narrow(cases);
}

void EntryTrials::NoteEntryRan(TestId test, Attempt attempt) {
  Case& one = CaseOf(test);
  if (attempt.outcome == Outcome::kCancelled) return;
  const bool would_excuse =
      !one.errors.empty() ||
      std::any_of(one.waiting.begin(), one.waiting.end(), [&](TestId waiting) {
        return context_.ledger.IsHeld(waiting, iteration_);
      });
  if (attempt.outcome != Outcome::kPassed || !one.had_own_process ||
      !would_excuse)
    return Decide(one, attempt);
  one.step = Step::kConfirming;
  one.passed = std::move(attempt);
  context_.scheduler.AddTrial(one.tests, iteration_, Purpose::kSharedTrial);
}

void EntryTrials::Confirm(Case& one, bool went_wrong_again) {
  one.had_own_process = false;
  if (went_wrong_again) return Decide(one, std::exchange(one.passed, {}));
  Uphold(one, Verdict::kLost,
         "it went wrong in a process like CTest's, though not when that was "
         "repeated");
}

void EntryTrials::Uphold(Case& one, Verdict verdict,
                         const std::string& reason) {
  one.step = Step::kDone;
  for (const TestId test : std::exchange(one.waiting, {})) {
    const bool has_run = context_.ledger.IsHeld(test, iteration_);
    context_.ledger.Resolve(test, iteration_, std::nullopt,
                            has_run ? std::nullopt : std::optional(verdict),
                            reason);
  }
  for (RunError& error : std::exchange(one.errors, {})) {
    error.kind = RunError::Kind::kFailure;
    error.message = absl::StrCat(
        "the entry ", context_.catalog.tests[one.tests.front()].entry->name,
        ": ", error.message);
    context_.ledger.AddError(std::move(error));
  }
}

void EntryTrials::Decide(Case& one, const Attempt& attempt) {
  const std::map<std::string, PrintedResult> printed =
      PrintedResults(attempt.output);
  const bool was_waited_for = !one.waiting.empty();
  one.step = Step::kDone;
  one.errors.clear();
  Duration start = attempt.start;
  for (const TestId test : std::exchange(one.waiting, {})) {
    std::optional<Attempt> own =
        ShareOf(attempt, printed, context_.catalog.FullName(test),
                one.tests.size() == 1);
    if (own) own->start = std::exchange(start, start + own->elapsed);
    DecideTest(one, test, attempt, std::move(own));
  }
  if (!one.waiting.empty()) return Queue(one);  // For their reruns.
  const auto explains = [&](TestId test) {
    const auto own = printed.find(Printable(context_.catalog.FullName(test)));
    return context_.plan.policies.For(test).IsQuarantined() &&
           own != printed.end() &&
           own->second.outcome.value_or(Outcome::kFailed) == Outcome::kFailed &&
           attempt.sanitizer_reports.empty();
  };
  if (WentWrong(attempt.outcome) && !one.has_failed &&
      std::none_of(one.tests.begin(), one.tests.end(), explains)) {
    if (one.tests.size() == 1 && !was_waited_for) {
      context_.ledger.Overturn(
          one.tests.front(), iteration_, attempt,
          "the test passes, but a process that runs only it does not end well");
    } else {
      Fail(one, attempt);
    }
  }
  if (one.is_suspected &&
      (attempt.outcome == Outcome::kPassed || !was_waited_for))
    context_.ledger.LastResultOf(one.tests.front()).needs_ctests_process = true;
}

void EntryTrials::DecideTest(Case& one, TestId test, const Attempt& whole,
                             std::optional<Attempt> own) {
  Ledger& ledger = context_.ledger;
  const bool is_alone = one.tests.size() == 1 && !one.is_partial;
  // It failed in one of our processes, and has had all its reruns.
  const bool is_on_trial = one.is_suspected && ledger.IsHeld(test, iteration_);
  const bool went_wrong = own && WentWrong(own->outcome);
  if (!own) {
    const bool has_run = ledger.IsHeld(test, iteration_);
    one.has_failed |= has_run;
    ledger.Resolve(test, iteration_, std::nullopt,
                   has_run ? std::nullopt : std::optional(Verdict::kCancelled),
                   "its entry's own process did not get as far");
  } else if (own->outcome == Outcome::kFailed &&
             whole.outcome == Outcome::kPassed && !is_alone) {
    ledger.Resolve(test, iteration_,
                   is_on_trial ? std::nullopt : std::move(own),
                   Verdict::kXfailed,
                   "it fails, and its program exits with 0 all the same");
  } else if (is_on_trial && went_wrong) {
    one.has_failed = true;
    ledger.Resolve(test, iteration_, std::nullopt, std::nullopt,
                   "it also goes wrong as CTest runs it");
  } else if (is_on_trial) {
    ledger.LastResultOf(test).needs_ctests_process = true;
    const Verdict verdict =
        own->outcome == Outcome::kSkipped ? Verdict::kSkipped : Verdict::kFlaky;
    ledger.Resolve(test, iteration_, std::move(own), verdict,
                   is_alone ? "it failed after other tests in its process, and "
                              "not alone, as CTest runs it"
                            : "it failed in our processes, and not in its "
                              "entry's own, as CTest runs it");
  } else if (ledger.Conclude(test, iteration_, *std::move(own))) {
    one.waiting.push_back(test);
    one.is_suspected = false;
  } else {
    one.has_failed |= went_wrong;
  }
}

void EntryTrials::Fail(Case& one, const Attempt& attempt) {
  const TestId test = one.tests.front();
  RunError error;
  error.kind = RunError::Kind::kFailure;
  error.binary = context_.catalog.BinaryOf(test).name;
  error.phase = PhaseName(Phase::kExit);
  error.message =
      absl::StrCat("the entry ", context_.catalog.tests[test].entry->name,
                   ", run as CTest runs it: ", attempt.cause);
  error.output = attempt.output;
  error.sanitizer_reports = attempt.sanitizer_reports;
  context_.ledger.AddError(std::move(error));
}

bool EntryTrials::Continue(BinaryId binary) {
  const auto found = dockets_.find(binary);
  if (found == dockets_.end()) return false;
  Docket& docket = found->second;
  if (!docket.due.empty()) {
    for (Case* one : std::exchange(docket.due, {})) Queue(*one);
    return true;
  }
  if (docket.halves.empty()) {
    // A failure seldom hides another, so that is looked into only to pass.
    if (!context_.ledger.HasFailure()) docket.cut_off.merge(docket.explained);
    for (const Case* one : docket.explained)
      context_.ledger.LastResultOf(one->tests.front()).exit_is_unchecked = true;
    docket.halves.emplace_back(docket.cut_off.begin(), docket.cut_off.end());
    docket.cut_off.clear();
    docket.explained.clear();
  }
  bool has_queued = false;
  for (const Cases& half : std::exchange(docket.halves, {})) {
    std::vector<TestId> tests;
    for (const Case* one : half) {
      if (one->step == Step::kShared && !one->has_failed)
        tests.insert(tests.end(), one->tests.begin(), one->tests.end());
    }
    if (tests.empty()) continue;
    context_.scheduler.AddTrial(std::move(tests), iteration_,
                                Purpose::kSharedTrial);
    ++docket.halves_out;
    has_queued = true;
  }
  if (has_queued) return true;
  if (!docket.cut_off.empty() || !docket.explained.empty())
    return Continue(binary);
  GiveUp(binary, Verdict::kLost,
         "no process could be had to run it as CTest does");
  return false;
}

void EntryTrials::GiveUp(BinaryId binary, Verdict verdict,
                         const std::string& reason) {
  auto docket = dockets_.extract(binary);
  if (!docket) return;
  bool is_unfinished = docket.mapped().halves_out > 0;
  for (auto& [entry, one] : docket.mapped().cases) {
    if (verdict == Verdict::kCancelled)
      context_.ledger.LastResultOf(one.tests.front()).exit_is_unchecked = true;
    is_unfinished |= one.step != Step::kShared && one.step != Step::kDone;
    Uphold(one, verdict, reason);
  }
  if (!is_unfinished || verdict != Verdict::kLost) return;
  RunError error;
  error.binary = context_.catalog.binaries[binary].name;
  error.phase = PhaseName(Phase::kExit);
  error.message =
      "what went wrong in a shared process could not be narrowed to its "
      "entries";
  context_.ledger.AddError(std::move(error));
}

}  // namespace gtest_parallel::internal
