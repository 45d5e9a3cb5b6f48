#include "gtest_parallel/supervise/diagnosis.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/model/order.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/supervise/ledger.h"

namespace gtest_parallel::internal {
namespace {

using Kind = Diagnosis::Kind;

constexpr int kFirstRunsAlone = 5;
constexpr int kMostRunsAlone = 20;
// A cause must show this often in a row, and the test behave as before without
// it, or a flaky test would be pinned on whatever happened to run with it.
constexpr int kConfirmations = 3;
constexpr size_t kMostNeighbours = 8;
constexpr int kMostTriesBeside = 8;

// A TESTS pattern for these names, in which no character of theirs is special.
std::string RulePattern(const std::vector<std::string>& names) {
  return absl::StrJoin(names, ":", [](std::string* out, std::string name) {
    std::replace_if(
        name.begin(), name.end(),
        [](char c) {
          return absl::ascii_iscntrl(static_cast<unsigned char>(c)) ||
                 absl::StrContains("-:* #'\"", c);
        },
        '?');
    out->append(name);
  });
}

void AddOnce(const std::string& name, std::vector<std::string>& names) {
  if (std::count(names.begin(), names.end(), name) == 0) names.push_back(name);
}

// Whether a trial can put the two in one process.
bool MayShareProcess(const Catalog& catalog, TestId a, TestId b) {
  const Test& one = catalog.tests[a];
  const Test& other = catalog.tests[b];
  return catalog.SuiteOf(a).binary == catalog.SuiteOf(b).binary &&
         one.way == other.way && one.way != Way::kAsEntry &&
         (one.way == Way::kInWorker || one.entry == other.entry);
}

std::vector<std::string> Names(const Catalog& catalog,
                               const std::vector<TestId>& tests) {
  std::vector<std::string> names;
  names.reserve(tests.size());
  for (const TestId test : tests) names.push_back(catalog.FullName(test));
  return names;
}

Diagnosis Inconclusive(const std::string& why) {
  return {Kind::kInconclusive, {}, absl::StrCat("inconclusive: ", why)};
}

// The bisection has seen the effect once.
bool IsSteady(const HasEffect& has_effect,
              const std::vector<TestId>& culprits) {
  for (int seen = 1; seen < kConfirmations; ++seen) {
    if (has_effect(culprits) != true) return false;
  }
  return true;
}

class Inquiry {
 public:
  Inquiry(const RunRecord& record, TestId test, const Attempt& attempt,
          const RunTrial& run)
      : record_(record), test_(test), attempt_(attempt), run_(run) {}

  Diagnosis Diagnose() {
    RunAlone(kFirstRunsAlone);
    std::optional<Diagnosis> found;
    if (!unknown_ && failures_alone_ == runs_alone_)
      found = LookForPredecessor();
    if (!unknown_ && failures_alone_ == 0) found = LookForPolluter();
    if (!unknown_ && failures_alone_ == 0 && !found)
      found = LookForNeighbour(/*is_whole=*/false);
    // In its entry it has had its predecessors, and has failed all the same.
    const bool is_unexplained =
        found ? found->kind == Kind::kNeedsPredecessor && IsInsideEntry(test_)
              : failures_alone_ == 0;
    if (!unknown_ && is_unexplained) {
      if (auto beside = LookForNeighbour(/*is_whole=*/true)) found = beside;
    }
    if (found && IsSteadyAlone()) return *found;
    if (failures_alone_ == 0) RunAlone(kMostRunsAlone - runs_alone_);
    const std::string tally =
        absl::StrCat(failures_alone_, " of ",
                     Plural(static_cast<size_t>(runs_alone_), "run"));
    if (failures_alone_ > 0 && failures_alone_ < runs_alone_)
      return {Kind::kFlaky, {}, absl::StrCat("flaky: alone it failed ", tally)};
    if (failures_alone_ >= kFirstRunsAlone && !order_matters_)
      return {
          Kind::kFailsAlone,
          {},
          absl::StrCat("fails alone: ", tally, ", each in a fresh process")};
    if (unknown_)
      return Inconclusive(absl::StrCat(
          "alone it failed ", tally,
          ", and then time ran out or a run could not be completed"));
    if (order_matters_)
      return Inconclusive(absl::StrCat(
          "alone it failed ", tally,
          "; after earlier tests its result differed, but not every time"));
    return Inconclusive(absl::StrCat(
        "it passed ", Plural(static_cast<size_t>(runs_alone_), "run"),
        " alone, and no order of tests, and no test beside it, brought the "
        "failure back"));
  }

 private:
  std::optional<bool> FailsAfter(std::vector<TestId> before) {
    before.push_back(test_);
    return Fails({std::move(before), std::nullopt});
  }

  std::optional<bool> Fails(const Trial& trial) {
    const TrialResult result = run_(trial);
    if (result != TrialResult::kUnknown) return result == TrialResult::kBad;
    unknown_ = true;
    return std::nullopt;
  }

  void RunAlone(int times) {
    for (int i = 0; i < times; ++i) {
      const std::optional<bool> fails = FailsAfter({});
      if (!fails) return;
      ++runs_alone_;
      if (*fails) ++failures_alone_;
    }
  }

  bool IsSteadyAlone() {
    RunAlone(kConfirmations);
    return failures_alone_ == 0 || failures_alone_ == runs_alone_;
  }

  // The fewest of `suspects` after which the test's failing is `fails`.
  std::optional<std::vector<std::string>> Narrow(
      const std::vector<TestId>& suspects, bool fails) {
    const HasEffect has_effect =
        [&](const std::vector<TestId>& tests) -> std::optional<bool> {
      const std::optional<bool> failed = FailsAfter(tests);
      return failed ? std::optional(*failed == fails) : std::nullopt;
    };
    if (suspects.empty() || has_effect(suspects) != true) return std::nullopt;
    order_matters_ = true;
    const std::optional<std::vector<TestId>> culprits =
        FindCulprits(suspects, has_effect);
    if (!culprits || !IsSteady(has_effect, *culprits)) return std::nullopt;
    culprits_ = *culprits;
    return Names(record_.catalog, culprits_);
  }

  std::optional<Diagnosis> LookForPredecessor() {
    const Catalog& catalog = record_.catalog;
    // Not those that may crash or hang, which would end the trial.
    std::vector<TestId> earlier;
    for (const TestId test :
         StockOrder(catalog, catalog.SuiteOf(test_).binary, std::nullopt)) {
      if (test == test_) break;
      const std::optional<Verdict> verdict = record_.last_results[test].verdict;
      if (record_.last_results[test].elapsed && verdict <= Verdict::kFailed &&
          verdict != Verdict::kFlaky && MayShareProcess(catalog, test, test_))
        earlier.push_back(test);
    }
    std::optional<std::vector<std::string>> names = Narrow(earlier, false);
    if (!names) return std::nullopt;
    std::vector<std::string> group = *names;
    group.push_back(catalog.FullName(test_));
    return Diagnosis{
        Kind::kNeedsPredecessor, *names,
        absl::StrCat("needs a predecessor: it fails alone, and passes after ",
                     absl::StrJoin(*names, " and "),
                     ". Make it independent, or add --parallel_rule=",
                     ShellWord(RulePattern(group) + " together"))};
  }

  std::optional<Diagnosis> LookForPolluter() {
    std::vector<TestId> earlier = TestsBefore(record_, attempt_);
    const auto is_no_suspect = [&](TestId test) {
      return test == test_ || !MayShareProcess(record_.catalog, test, test_);
    };
    earlier.erase(std::remove_if(earlier.begin(), earlier.end(), is_no_suspect),
                  earlier.end());
    std::optional<std::vector<std::string>> names = Narrow(earlier, true);
    if (!names) return std::nullopt;
    culprits_.push_back(test_);
    return Diagnosis{
        Kind::kOrderDependent, *names,
        absl::StrCat("order-dependent: it passes alone, and fails after ",
                     absl::StrJoin(*names, " and "),
                     ". Look there for state that is left behind"),
        FlagsToRunInOrder(record_.catalog, culprits_)};
  }

  // A stock binary's attempts are timed by when we heard of them, so on a busy
  // machine two that overlapped can seem not to have.
  bool MayHaveMetUnseen(const Attempt& other) const {
    const ProcessRecord& ours = record_.processes[attempt_.process];
    const ProcessRecord& theirs = record_.processes[other.process];
    const auto is_rough = [&](const ProcessRecord& process) {
      return record_.catalog.binaries[process.binary].abilities.is_stock;
    };
    return other.process != attempt_.process &&
           (is_rough(ours) || is_rough(theirs)) &&
           std::max(ours.start, theirs.start) < std::min(ours.end, theirs.end);
  }

  struct Neighbour {
    TestId test = 0;
    Duration overlap{};  // Below zero, a gap.
    Duration lead{};
    Duration length{};
  };

  bool IsInsideEntry(TestId test) const {
    return record_.catalog.tests[test].way == Way::kInsideEntry;
  }

  // When it began and ended, or its entry's process did.
  std::pair<Duration, Duration> TimeOf(TestId test, const Attempt& attempt,
                                       bool is_whole) const {
    const ProcessRecord& process = record_.processes[attempt.process];
    return is_whole && IsInsideEntry(test)
               ? std::pair(process.start, process.end)
               : std::pair(attempt.start, attempt.start + attempt.elapsed);
  }

  // The tests that ran while the failed attempt did, the longest overlap first,
  // and then the nearest of those that may have. With `is_whole`, one test
  // stands for all those inside its entry.
  std::vector<Neighbour> Neighbours(bool is_whole) const {
    const Catalog& catalog = record_.catalog;
    const auto [start, end] = TimeOf(test_, attempt_, is_whole);
    std::map<std::pair<TestId, const Entry*>, Neighbour> nearest;
    for (const TestResult& other : record_.results) {
      const Test& test = catalog.tests[other.test];
      const bool is_in_own_entry = test.way != Way::kInWorker &&
                                   test.entry == catalog.tests[test_].entry;
      if (other.test == test_ || is_in_own_entry) continue;
      for (const Attempt& attempt : other.attempts) {
        const auto [from, to] = TimeOf(other.test, attempt, is_whole);
        const Neighbour next = {other.test,
                                std::min(to, end) - std::max(from, start),
                                start - from, to - from};
        if (next.overlap <= Duration() && !MayHaveMetUnseen(attempt)) continue;
        const bool stands_for_entry = is_whole && test.way != Way::kInWorker;
        Neighbour& known =
            nearest
                .try_emplace(
                    {stands_for_entry ? 0 : other.test, test.entry.get()}, next)
                .first->second;
        if (next.overlap > known.overlap) known = next;
      }
    }
    std::vector<Neighbour> all;
    for (const auto& [key, neighbour] : nearest) {
      // Two that are not inside entries have been tried as they are.
      if (!is_whole || IsInsideEntry(test_) || IsInsideEntry(neighbour.test))
        all.push_back(neighbour);
    }
    std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) {
      return std::tie(b.overlap, a.test) < std::tie(a.overlap, b.test);
    });
    all.resize(std::min(all.size(), kMostNeighbours));
    return all;
  }

  // A trial in which the test fails beside the neighbour, again and again.
  std::optional<Trial> FindClash(const Neighbour& neighbour, bool is_whole) {
    // Of two that want one thing, it is mostly the later that fails.
    const std::array<Duration, kConfirmations> leads = {
        neighbour.overlap > Duration() ? neighbour.lead : Duration(),
        neighbour.length / 2, Duration()};
    Trial trial = {{test_}, neighbour.test, false, false, {}, is_whole};
    // A clash depends on timing, so it need not show every time.
    int clashes = 0;
    int misses = 0;
    while (clashes < kConfirmations && !unknown_ &&
           clashes + misses <
               (clashes > 0 ? kMostTriesBeside : kConfirmations)) {
      trial.lead = leads[static_cast<size_t>(misses) % leads.size()];
      ++(Fails(trial) == true ? clashes : misses);
    }
    return clashes == kConfirmations ? std::optional(trial) : std::nullopt;
  }

  // A clash need not show every time, so its absence takes many trials.
  bool ArePrivateNetworksTheCure(const std::vector<Trial>& clashes) const {
    const size_t tries = std::max<size_t>(kMostTriesBeside, clashes.size());
    for (size_t done = 0; done < tries; ++done) {
      Trial trial = clashes[done % clashes.size()];
      trial.has_private_networks = true;
      if (run_(trial) != TrialResult::kGood) return false;
    }
    return true;
  }

  // What to add, so that the test and the `others` no longer clash.
  std::string CureFor(const std::vector<Trial>& clashes,
                      std::vector<std::string> others) const {
    const Catalog& catalog = record_.catalog;
    const std::string name = catalog.FullName(test_);
    AddOnce(name, others);
    const std::string tests = RulePattern(others);
    std::string cure =
        ArePrivateNetworksTheCure(clashes)
            ? ", unless each has a loopback of its own. Add --parallel_rule=" +
                  ShellWord(tests + " network=private")
            : ". Add --parallel_rule=" + ShellWord(tests + " lock=shared") +
                  " or --parallel_serial=" + ShellWord(RulePattern({name}));
    const Entry* const own = catalog.tests[test_].entry.get();
    if (own == nullptr) return cure;
    std::vector<std::string> entries;
    for (const Trial& clash : clashes) {
      const Entry* const other =
          catalog.tests[clash.beside.value_or(test_)].entry.get();
      // No property keeps an entry's tests from each other.
      if (other == own) return cure;
      AddOnce(other->name, entries);
    }
    return absl::StrCat(cure, "; or, for CTest too, give the entries ",
                        absl::StrJoin(entries, ", "), " and ", own->name,
                        " the same RESOURCE_LOCK");
  }

  // With `is_whole`, entries run whole: what clashes may be in a main, an
  // Environment or an earlier test.
  std::optional<Diagnosis> LookForNeighbour(bool is_whole) {
    std::vector<Trial> clashes;
    std::vector<std::string> names;
    for (const Neighbour& neighbour : Neighbours(is_whole)) {
      const std::optional<Trial> clash = FindClash(neighbour, is_whole);
      if (!clash) continue;
      clashes.push_back(*clash);
      AddOnce(is_whole && IsInsideEntry(neighbour.test)
                  ? record_.catalog.tests[neighbour.test].entry->name
                  : record_.catalog.FullName(neighbour.test),
              names);
    }
    if (clashes.empty()) return std::nullopt;
    // So many trials give a rare flake its chances too.
    RunAlone(kMostRunsAlone - runs_alone_);
    for (int runs = 0;
         is_whole && IsInsideEntry(test_) && runs < kConfirmations; ++runs) {
      if (Fails({{test_}, std::nullopt, false, false, {}, true}) != false)
        return std::nullopt;
    }
    return Diagnosis{
        Kind::kBesideOthers, names,
        absl::StrCat("only fails beside others: ",
                     failures_alone_ == 0 ? "it passes alone, and"
                                          : "its entry passes alone, and it",
                     " fails while ", absl::StrJoin(names, " or "), " runs",
                     CureFor(clashes, names))};
  }

  const RunRecord& record_;
  const TestId test_;
  const Attempt& attempt_;  // The first that went wrong.
  const RunTrial& run_;
  std::vector<TestId> culprits_;  // Those that Narrow has found.
  int runs_alone_ = 0;
  int failures_alone_ = 0;
  bool unknown_ = false;
  bool order_matters_ = false;  // So "fails alone" is not the whole story.
};

// Absent if the process ran no test, or its tests do not bring the error back.
std::optional<Diagnosis> NarrowExit(const RunRecord& record, ProcessId process,
                                    const RunTrial& run,
                                    std::vector<TestId>& culprits) {
  const HasEffect ends_badly =
      [&](const std::vector<TestId>& tests) -> std::optional<bool> {
    const TrialResult result = run({tests, std::nullopt, true});
    return result == TrialResult::kUnknown
               ? std::nullopt
               : std::optional(result == TrialResult::kBad);
  };
  std::vector<TestId> suspects;
  for (const TestId test : TestsOfProcess(record, process, kNever)) {
    if (record.catalog.tests[test].way != Way::kAsEntry)
      suspects.push_back(test);
  }
  if (suspects.empty() || ends_badly(suspects) != true) return std::nullopt;
  const std::optional<std::vector<TestId>> found =
      FindCulprits(suspects, ends_badly);
  if (!found || !IsSteady(ends_badly, *found))
    return Inconclusive("time ran out, or the error comes and goes");
  // If any test at all will do, none of them is the cause.
  std::vector<TestId> others;
  for (TestId test = 0; test < record.last_results.size() && others.empty();
       ++test) {
    if (MayShareProcess(record.catalog, test, found->front()) &&
        record.last_results[test].verdict == Verdict::kPassed &&
        test != found->front())
      others.push_back(test);
  }
  const bool found_first =
      found->size() == 1 && found->front() == suspects.front();
  if (found_first && !others.empty() && ends_badly(others) != false)
    return Inconclusive(
        "the error comes after other tests too, so look in main, Environments, "
        "fixtures and static objects");
  culprits = *found;
  const std::vector<std::string> names = Names(record.catalog, culprits);
  return Diagnosis{
      names.size() == 1 ? Kind::kFailsAlone : Kind::kOrderDependent, names,
      absl::StrCat("the error at exit comes back in a process that runs only ",
                   absl::StrJoin(names, " and "))};
}

}  // namespace

std::optional<std::vector<TestId>> FindCulprits(std::vector<TestId> suspects,
                                                const HasEffect& has_effect) {
  std::vector<TestId> culprits;
  // The shortest run of suspects that has the effect ends with a culprit. Any
  // others come before it.
  while (!suspects.empty()) {
    size_t too_few = 0;
    size_t enough = suspects.size();
    while (enough - too_few > 1) {
      const size_t middle = too_few + (enough - too_few) / 2;
      std::vector<TestId> tests(
          suspects.begin(), suspects.begin() + static_cast<ptrdiff_t>(middle));
      tests.insert(tests.end(), culprits.begin(), culprits.end());
      const std::optional<bool> effect = has_effect(tests);
      if (!effect) return std::nullopt;
      (*effect ? enough : too_few) = middle;
    }
    culprits.insert(culprits.begin(), suspects[enough - 1]);
    suspects.resize(enough - 1);
    const std::optional<bool> effect = has_effect(culprits);
    if (!effect) return std::nullopt;
    if (*effect) return culprits;
  }
  return std::nullopt;
}

std::vector<TestId> TestsBefore(const RunRecord& record, const Attempt& last) {
  // Starts that were heard of together have the same time.
  const auto place = [](const Attempt& attempt) {
    return std::pair(attempt.start, attempt.tests_before);
  };
  std::vector<std::pair<std::pair<Duration, uint32_t>, TestId>> started;
  for (const TestResult& result : record.results) {
    for (const Attempt& attempt : result.attempts) {
      if (attempt.process == last.process && place(attempt) < place(last))
        started.emplace_back(place(attempt), result.test);
    }
  }
  std::sort(started.begin(), started.end());
  std::vector<TestId> tests;
  std::set<TestId> seen;
  for (const auto& [where, test] : started) {
    if (seen.insert(test).second) tests.push_back(test);
  }
  return tests;
}

std::vector<TestId> TestsOfProcess(const RunRecord& record, ProcessId process,
                                   Duration before) {
  Attempt last;
  last.process = process;
  last.start = before;
  return TestsBefore(record, last);
}

Diagnosis DiagnoseTest(const RunRecord& record, const TestResult& result,
                       const RunTrial& run, std::vector<TestId>& culprits) {
  if (result.attempts.empty() || !WentWrong(result.attempts.front().outcome))
    return Inconclusive("no attempt at it failed");
  if (record.catalog.IsWholeEntry(result.test)) {
    const std::optional<Diagnosis> at_exit =
        NarrowExit(record, result.attempts.front().process, run, culprits);
    if (at_exit) return *at_exit;
  }
  return Inquiry(record, result.test, result.attempts.front(), run).Diagnose();
}

Diagnosis DiagnoseExit(const RunRecord& record, ProcessId process,
                       const RunTrial& run, std::vector<TestId>& culprits) {
  if (TestsOfProcess(record, process, kNever).empty())
    return Inconclusive(
        "the process ran no test, so look in main, Environments and static "
        "objects");
  return NarrowExit(record, process, run, culprits)
      .value_or(Inconclusive(
          "the same tests in a fresh process did not bring the error back"));
}

}  // namespace gtest_parallel::internal
