#include "gtest_parallel/supervise/diagnosis.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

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
        [](char c) { return c == '-' || c == ':' || c == '*' || c == ' '; },
        '?');
    out->append(name);
  });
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
    if (!unknown_ && failures_alone_ == 0 && !found) found = LookForNeighbour();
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
          ", and then time ran out or a trial could not be completed"));
    if (order_matters_)
      return Inconclusive(absl::StrCat(
          "alone it failed ", tally,
          "; after earlier tests it did otherwise, but not steadily"));
    return Inconclusive(absl::StrCat(
        "it passed ", Plural(static_cast<size_t>(runs_alone_), "run"),
        " alone, and no order or neighbour brought the failure back"));
  }

 private:
  // Whether the test fails after `before`.
  std::optional<bool> Fails(std::vector<TestId> before,
                            std::optional<TestId> beside = std::nullopt) {
    before.push_back(test_);
    const TrialResult result = run_({std::move(before), beside, false});
    if (result != TrialResult::kUnknown) return result == TrialResult::kBad;
    unknown_ = true;
    return std::nullopt;
  }

  void RunAlone(int times) {
    for (int i = 0; i < times; ++i) {
      const std::optional<bool> fails = Fails({});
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
      const std::optional<bool> failed = Fails(tests);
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
          verdict != Verdict::kFlaky)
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
    earlier.erase(std::remove(earlier.begin(), earlier.end(), test_),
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

  // The tests that ran while the failed attempt did, the longest overlap first,
  // and then the nearest of those that may have.
  std::vector<TestId> Neighbours() const {
    std::map<TestId, Duration> overlaps;  // Below zero, a gap.
    for (const TestResult& other : record_.results) {
      for (const Attempt& attempt : other.attempts) {
        const Duration overlap = std::min(attempt.start + attempt.elapsed,
                                          attempt_.start + attempt_.elapsed) -
                                 std::max(attempt.start, attempt_.start);
        if (other.test == test_ ||
            (overlap <= Duration() && !MayHaveMetUnseen(attempt)))
          continue;
        Duration& longest = overlaps.emplace(other.test, overlap).first->second;
        longest = std::max(longest, overlap);
      }
    }
    std::vector<TestId> tests;
    tests.reserve(overlaps.size());
    for (const auto& entry : overlaps) tests.push_back(entry.first);
    std::stable_sort(tests.begin(), tests.end(), [&](TestId a, TestId b) {
      return overlaps[a] > overlaps[b];
    });
    tests.resize(std::min(tests.size(), kMostNeighbours));
    return tests;
  }

  // A clash need not show every time, so its absence takes many trials.
  bool ArePrivateNetworksTheCure(const std::vector<TestId>& guilty) const {
    const size_t tries = std::max<size_t>(kMostTriesBeside, guilty.size());
    for (size_t done = 0; done < tries; ++done) {
      if (run_({{test_}, guilty[done % guilty.size()], false, true}) !=
          TrialResult::kGood)
        return false;
    }
    return true;
  }

  std::optional<Diagnosis> LookForNeighbour() {
    std::vector<TestId> guilty;
    for (const TestId neighbour : Neighbours()) {
      // A clash depends on timing, so it need not show every time.
      int clashes = 0;
      for (int tries = 0;
           tries < (clashes > 0 ? kMostTriesBeside : kConfirmations) &&
           clashes < kConfirmations && !unknown_;
           ++tries) {
        if (Fails({}, neighbour) == true) ++clashes;
      }
      if (clashes == kConfirmations) guilty.push_back(neighbour);
    }
    if (guilty.empty()) return std::nullopt;
    // So many trials give a rare flake its chances too.
    RunAlone(kMostRunsAlone - runs_alone_);
    const std::vector<std::string> names = Names(record_.catalog, guilty);
    const std::string name = record_.catalog.FullName(test_);
    std::vector<std::string> group = names;
    group.push_back(name);
    const std::string cure =
        ArePrivateNetworksTheCure(guilty)
            ? ", unless each has a loopback of its own. Add --parallel_rule=" +
                  ShellWord(RulePattern(group) + " network=private")
            : absl::StrCat(
                  ". Add --parallel_rule=",
                  ShellWord(RulePattern(group) + " lock=shared"),
                  " or --parallel_serial=", ShellWord(RulePattern({name})));
    return Diagnosis{
        Kind::kBesideOthers, names,
        absl::StrCat(
            "only fails beside others: it passes alone, and fails while ",
            absl::StrJoin(names, " or "), " runs", cure)};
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
                       const RunTrial& run) {
  if (result.attempts.empty() || !WentWrong(result.attempts.front().outcome))
    return Inconclusive("no attempt at it failed");
  return Inquiry(record, result.test, result.attempts.front(), run).Diagnose();
}

Diagnosis DiagnoseExit(const RunRecord& record, ProcessId process,
                       const RunTrial& run, std::vector<TestId>& culprits) {
  const HasEffect ends_badly =
      [&](const std::vector<TestId>& tests) -> std::optional<bool> {
    const TrialResult result = run({tests, std::nullopt, true});
    return result == TrialResult::kUnknown
               ? std::nullopt
               : std::optional(result == TrialResult::kBad);
  };
  const std::vector<TestId> suspects = TestsOfProcess(record, process, kNever);
  if (suspects.empty())
    return Inconclusive(
        "the process ran no test, so look in main, Environments and static "
        "objects");
  if (ends_badly(suspects) != true)
    return Inconclusive(
        "the same tests in a fresh process did not bring the error back");
  const std::optional<std::vector<TestId>> found =
      FindCulprits(suspects, ends_badly);
  if (!found || !IsSteady(ends_badly, *found))
    return Inconclusive("time ran out, or the error comes and goes");
  // If any test at all will do, none of them is the cause.
  std::vector<TestId> others;
  for (TestId test = 0; test < record.last_results.size() && others.empty();
       ++test) {
    const bool same_binary =
        record.catalog.SuiteOf(test).binary == record.processes[process].binary;
    if (same_binary && record.last_results[test].verdict == Verdict::kPassed &&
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
  return {
      names.size() == 1 ? Kind::kFailsAlone : Kind::kOrderDependent, names,
      absl::StrCat("the error at exit comes back in a process that runs only ",
                   absl::StrJoin(names, " and "))};
}

}  // namespace gtest_parallel::internal
