#include "gtest_parallel/supervise/entry_runs.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

std::string SuitePartOf(const std::string& name) {
  return name.substr(0, name.find('.') + 1);
}

// GoogleTest runs one suite after another, so earlier suites are over.
std::string FilterForTheRest(const EntryRuns::Ended& ended,
                             bool keeps_earlier) {
  std::set<std::string> over = {PatternOf(ended.in_flight)};
  for (const auto& [name, attempt] : ended.printed.tests) {
    const std::string suite = SuitePartOf(name);
    if (keeps_earlier && !WentWrong(attempt.outcome)) continue;
    over.insert(keeps_earlier || suite == SuitePartOf(ended.in_flight)
                    ? PatternOf(name)
                    : PatternOf(suite) + "*");
  }
  const std::string& filter = ended.printed.filter;
  return absl::StrCat(filter, absl::StrContains(filter, '-') ? ":" : "-",
                      absl::StrJoin(over, ":"));
}

void NoteUnstarted(size_t count, Attempt& attempt) {
  if (count > 0 && !attempt.cause.empty())
    absl::StrAppend(&attempt.cause, "; ", Plural(count, "later test"),
                    " of the entry did not run");
}

// So long at most does a check wait for a template to age.
constexpr Duration kLongestAgeing = std::chrono::seconds(10);

// A timeout would take too long to repeat, and nothing makes up for a
// sanitizer's report.
bool MayBeOurFault(const EntryRuns::Ended& ended) {
  const Outcome outcome = ended.attempt.outcome;
  const auto& tests = ended.printed.tests;
  return (outcome == Outcome::kFailed || outcome == Outcome::kCrashed) &&
         ended.attempt.sanitizer_reports.empty() &&
         std::all_of(tests.begin(), tests.end(), [](const auto& test) {
           return test.second.sanitizer_reports.empty();
         });
}

}  // namespace

EntryRuns::State& EntryRuns::StateOf(TestId entry) {
  const auto [place, is_new] = states_.try_emplace(entry);
  State& state = place->second;
  const Catalog& catalog = record_.catalog;
  if (!is_new || !catalog.IsWholeEntry(entry)) return state;
  std::vector<TestId> wanted;
  bool is_narrowed = false;
  for (auto [id, end] = catalog.TestsOf(catalog.SuiteOf(entry).binary);
       id < end; ++id) {
    const Test& test = catalog.tests[id];
    if (test.entry != catalog.tests[entry].entry || test.way == Way::kAsEntry)
      continue;
    state.by_name.emplace(catalog.FullName(id), id);
    const bool is_wanted = test.way == Way::kInsideEntry;
    const bool runs = is_wanted && policies_.For(id).IsRunnable();
    if (is_wanted) (runs ? wanted : state.unrunnable).push_back(id);
    is_narrowed |= !runs && test.selection != Selection::kDisabled;
  }
  if (is_narrowed)
    state.filter = wanted.empty() ? "-*" : ExactFilter(catalog, wanted);
  if (plan_.entry_filters.count(entry) > 0)
    state.filter = plan_.entry_filters.at(entry);
  return state;
}

void EntryRuns::Complete(Lease& lease) {
  const TestId entry = lease.tests.front();
  const State& state = StateOf(entry);
  const bool goes_on = !state.progress.filter.empty();
  lease.filter = goes_on ? state.progress.filter : state.filter;
  if (state.check) {
    const ForkCheck::Step step = state.check->steps.Next();
    if (step != ForkCheck::Step::kAfresh) lease.start = StartBy::kFork;
    if (step == ForkCheck::Step::kForkFirstTemplate)
      lease.parent = state.check->first.forked.parent;
    if (step == ForkCheck::Step::kForkAgedTemplate)
      lease.parent = state.check->latest;
    return;
  }
  // Reruns and repeats are meant to vary, as the seed of one start-up does not.
  if (plan_.forks_entries && lease.attempt == 1 && lease.iteration == 0 &&
      !goes_on && !state.starts_afresh &&
      record_.not_forked.count(record_.catalog.BinaryOf(entry).path) == 0)
    lease.start = StartBy::kForkIfItPays;
}

Duration EntryRuns::TimeLeft(TestId entry) {
  const Duration limit =
      plan_.For(record_.catalog.SuiteOf(entry).binary).entry_limit;
  // A rule that gives a test longer than that has lifted it.
  if (limit == kNever || policies_.For(entry).timeout > limit) return kNever;
  return std::max(limit - StateOf(entry).progress.spent, Duration());
}

const Policy& EntryRuns::PolicyOf(TestId entry, const std::string& name) {
  const std::map<std::string, TestId>& by_name = StateOf(entry).by_name;
  const auto known = by_name.find(name);
  return policies_.For(known == by_name.end() ? entry : known->second);
}

TestId EntryRuns::Identify(TestId entry, const std::string& name) {
  const auto [known, is_new] = StateOf(entry).by_name.try_emplace(name);
  if (is_new) {
    known->second = record_.catalog.AddInside(entry, name);
    // Where a rule may tell tests apart by their names, they have been listed.
    std::vector<uint32_t>& by_test = policies_.by_test;
    if (!by_test.empty()) by_test.push_back(by_test[entry]);
  }
  Test& test = record_.catalog.tests[known->second];
  test.selection = Selection::kSelected;
  test.way = Way::kInsideEntry;
  return known->second;
}

void EntryRuns::Append(const Ended& ended, TestId test, Attempt attempt) {
  State& state = StateOf(ended.entry);
  // An entry may repeat its tests. Only a failure is news then.
  if (!state.progress.heard.insert(test).second && !WentWrong(attempt.outcome))
    return;
  if (state.is_open.insert(test).second) {
    state.open.push_back(test);
    if (test != ended.entry) ledger_.Expect({test}, ended.iteration);
  }
  attempt.process = ended.attempt.process;
  state.progress.deserves_rerun |=
      ledger_.Append(test, ended.iteration, std::move(attempt)) &&
      static_cast<int>(ended.number) <= policies_.For(test).reruns;
}

void EntryRuns::NoteTime(const Ended& ended) {
  const EntryPrinted& printed = ended.printed;
  const Duration whole = ended.attempt.elapsed;
  StateOf(ended.entry).progress.spent += std::min(whole, ended.active);
  if (printed.time_in_tests && ended.in_flight.empty()) {
    ledger_.NoteStartUp(record_.catalog.SuiteOf(ended.entry).binary,
                        std::max(whole - *printed.time_in_tests, Duration()));
  }
  if (ended.iteration > 0) return;
  EntryTime time = {ended.entry, whole, printed.time_in_tests, {}};
  if (!ended.in_flight.empty()) time.in_tests.reset();
  if (printed.tests.empty()) time.longest_test = time.in_tests.value_or(whole);
  for (const auto& [name, attempt] : printed.tests)
    time.longest_test = std::max(time.longest_test, attempt.elapsed);
  record_.entry_times.push_back(time);
}

bool EntryRuns::TakeCutOff(Ended& ended) {
  const TestId entry = ended.entry;
  const TestId test = Identify(entry, ended.in_flight);
  const EntryPrinted& printed = ended.printed;
  Attempt own = ended.attempt;
  own.tests_before = static_cast<uint32_t>(printed.tests.size());
  own.elapsed -= std::min(ended.in_flight_since - own.start, own.elapsed);
  own.start = ended.in_flight_since;

  // The tests before an excused one still owe their checks at exit.
  const bool is_excused = IsExcused(own, policies_.For(test));
  const bool has_rest =
      printed.unstarted > 0 || (is_excused && own.tests_before > 0);
  Progress& progress = StateOf(entry).progress;
  const std::string filter = FilterForTheRest(ended, is_excused);
  const bool has_time = TimeLeft(entry) > Duration();
  // A main that heeds no filter of ours would bring the same one again.
  const bool goes_on = has_rest && has_time && ledger_.AllowsReruns() &&
                       !printed.filter.empty() && filter != progress.filter;
  progress.filter = filter;

  // A test is not to blame for the time that others have used up.
  const bool is_innocent = own.outcome == Outcome::kTimedOut && !has_time &&
                           own.elapsed < progress.spent / 2;
  if (is_innocent || (is_excused && has_rest && !goes_on)) {
    Attempt whole = ended.attempt;
    whole.output.clear();
    whole.parts.clear();
    absl::StrAppend(&whole.cause, ", in ", ended.in_flight);
    NoteUnstarted(printed.unstarted, whole);
    Append(ended, entry, std::move(whole));
  } else if (!goes_on) {
    NoteUnstarted(printed.unstarted, own);
  }
  if (is_innocent) {
    own.outcome = Outcome::kCancelled;
    own.cause = "cancelled when its entry ran out of time";
  }
  Append(ended, test, std::move(own));
  if (printed.outside) Append(ended, entry, *printed.outside);
  return goes_on;
}

bool EntryRuns::RunAgainWithPrivileges(const Ended& ended) {
  const Catalog& catalog = record_.catalog;
  if (!plan_.lacked_privileges || !MayBeOurFault(ended) ||
      !ledger_.AllowsReruns() ||
      !plan_.lacked_privileges(*catalog.tests[ended.entry].entry))
    return false;
  ledger_.Warn(absl::StrCat(
      PrintableLine(catalog.FullName(ended.entry)),
      " ran a set-uid program, which gains no privileges while it is observed, "
      "and failed. It runs again without being observed, and that result "
      "counts"));
  StateOf(ended.entry).starts_afresh = true;
  scheduler_.Queue(
      {{ended.entry}, ended.iteration, ended.number, Purpose::kVerdicts});
  return true;
}

void EntryRuns::Take(Ended ended, Duration now) {
  std::unique_ptr<Check>& check = StateOf(ended.entry).check;
  if (check) return ContinueCheck(std::move(ended), now);
  if (RunAgainWithPrivileges(ended)) return;
  if (!ended.forked.parent || !MayBeOurFault(ended) || !ledger_.AllowsReruns())
    return Enter(std::move(ended), now);
  check = std::make_unique<Check>();
  check->first = std::move(ended);
  QueueCheck(*check, now);
}

void EntryRuns::QueueCheck(const Check& check, Duration now) {
  const TestId entry = check.first.entry;
  // Its first run afresh may come to count as the entry's rerun.
  const bool is_rerun = policies_.For(entry).reruns > 0;
  Duration delay{};
  if (is_rerun && !StateOf(entry).early_rerun)
    delay = record_.settings.rerun_delay;
  if (check.steps.Next() == ForkCheck::Step::kForkAgedTemplate)
    delay = std::min(check.first.forked.parents_age, kLongestAgeing);
  scheduler_.Queue({{entry},
                    check.first.iteration,
                    is_rerun ? 2U : 1U,
                    Purpose::kVerdicts,
                    Later(now, delay)});
}

void EntryRuns::ContinueCheck(Ended ended, Duration now) {
  using Finding = ForkCheck::Finding;
  const TestId entry = ended.entry;
  State& state = StateOf(entry);
  std::unique_ptr<Check> check = std::move(state.check);
  const ForkCheck::Step step = check->steps.Next();
  const bool has_failed = MayBeOurFault(ended);
  const Outcome outcome = ended.attempt.outcome;
  const bool counts =
      (has_failed || outcome == Outcome::kPassed ||
       outcome == Outcome::kSkipped) &&
      (step == ForkCheck::Step::kAfresh) == (ended.forked.parent == nullptr);
  const Finding finding =
      counts ? check->steps.Note(has_failed) : Finding::kFailureStands;

  const std::string& path = record_.catalog.BinaryOf(entry).path;
  if (finding >= Finding::kOneStartUpFails &&
      record_.not_forked.insert(path).second) {
    ledger_.Warn(absl::StrCat(
        PrintableLine(record_.catalog.FullName(entry)),
        finding == Finding::kForkIsToBlame
            ? " failed only because it was forked: it passed all three times "
              "when its program was started anew, and that result counts"
            : " failed three times in forks of one start-up, and passed after "
              "two others; that may be chance, so the failure counts",
        ". The start-up of ", PrintableLine(path),
        " may store a process id, a seed or the time. The program is not "
        "forked again until it changes"));
  }
  if (finding == Finding::kForkIsToBlame) {
    ended.number = check->first.number;
    state.early_rerun.reset();
    return Enter(std::move(ended), now);
  }
  if (step == ForkCheck::Step::kForkNewTemplate)
    check->latest = ended.forked.parent;
  if (!state.early_rerun)
    state.early_rerun = std::make_unique<Ended>(std::move(ended));
  if (finding != Finding::kNotYet || !ledger_.AllowsReruns())
    return Enter(std::move(check->first), now);
  QueueCheck(*check, now);
  state.check = std::move(check);
}

void EntryRuns::Enter(Ended ended, Duration now) {
  const TestId entry = ended.entry;
  State& state = StateOf(entry);
  NoteTime(ended);
  for (const auto& [name, heard] : ended.printed.tests) {
    Attempt attempt = heard;
    attempt.start += ended.attempt.start;
    Append(ended, Identify(entry, name), std::move(attempt));
  }

  if (!ended.in_flight.empty()) {
    if (TakeCutOff(ended)) {
      return scheduler_.Queue(
          {{entry}, ended.iteration, ended.number, Purpose::kVerdicts, now});
    }
  } else if (!ended.printed.tests_tell_all ||
             ended.attempt.outcome > Outcome::kFailed) {
    Attempt whole = ended.attempt;
    whole.failed_outside_test =
        ended.printed.outside && !record_.catalog.IsWholeEntry(entry);
    NoteUnstarted(ended.printed.unstarted, whole);
    Append(ended, entry, std::move(whole));
  } else if (state.is_open.count(entry) > 0 ||
             (state.open.empty() && state.unrunnable.empty())) {
    // The entry has failed before for a reason of its own, or has run no test.
    Attempt whole = ended.attempt;
    whole.outcome = Outcome::kPassed;
    whole.cause.clear();
    Append(ended, entry, std::move(whole));
  }

  const std::unique_ptr<Ended> rerun = std::move(state.early_rerun);
  if (!std::exchange(state.progress, {}).deserves_rerun)
    return Settle(entry, ended.iteration);
  for (const TestId test : state.open)
    ledger_.AwaitRerun(test, ended.iteration);
  if (rerun && rerun->number > ended.number)
    return Enter(std::move(*rerun), now);
  scheduler_.Queue({{entry},
                    ended.iteration,
                    ended.number + 1,
                    Purpose::kVerdicts,
                    Later(now, record_.settings.rerun_delay)});
}

void EntryRuns::Abandon(TestId entry, int64_t iteration, Verdict verdict,
                        const std::string& reason) {
  State& state = StateOf(entry);
  if (const std::unique_ptr<Check> check = std::move(state.check))
    return Enter(std::move(check->first), {});
  for (const TestId test : std::exchange(state.open, {})) {
    if (test != entry) ledger_.Settle(test, iteration);
  }
  ledger_.Abandon(entry, iteration, verdict, reason);
  state.is_open.clear();
  state.progress = {};
  state.early_rerun.reset();
}

void EntryRuns::Settle(TestId entry, int64_t iteration) {
  State& state = StateOf(entry);
  std::vector<TestId> unrunnable;
  for (const TestId test : state.unrunnable) {
    record_.catalog.tests[test].selection = Selection::kSelected;
    if (state.is_open.count(test) == 0) unrunnable.push_back(test);
  }
  ledger_.Expect(unrunnable, iteration);
  ledger_.SettleUnrunnable(unrunnable, iteration);
  if (std::exchange(state.is_open, {}).count(entry) == 0)
    ledger_.Withdraw(entry, iteration);
  for (const TestId test : std::exchange(state.open, {}))
    ledger_.Settle(test, iteration);
}

}  // namespace gtest_parallel::internal
