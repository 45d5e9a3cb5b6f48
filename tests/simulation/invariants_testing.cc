// What must hold of every run, whatever its tests do and whatever goes wrong.
#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tests/simulation/simulation_testing.h"

namespace gtest_parallel::internal {
namespace {

class Audit {
 public:
  Audit(const World& world, const Story& story)
      : world_(world), story_(story), record_(story.record) {
    for (const Body& body : story.bodies) {
      if (!body.uncounted)
        bodies_[{body.iteration, body.test}].push_back(&body);
    }
  }

  std::vector<std::string> Findings() && {
    if (!story_.breaches.empty()) return story_.breaches;
    EachTestHasOneVerdict();
    for (const TestResult& result : record_.results) {
      const Bodies& bodies = bodies_[{result.iteration, result.test}];
      if (IsOfWholeEntry(result.test)) {
        InnerAttemptsWereEarned(result, bodies);
        continue;
      }
      RecordMatchesBodies(result, bodies);
      if (record_.status == RunStatus::kPassed) IsTrulyGreen(result, bodies);
    }
    for (const LifeStory& life : story_.lives) {
      Expect(record_.status != RunStatus::kPassed ||
                 life.trouble_known >= life.stopped,
             "a run passed in spite of trouble outside its tests");
    }
    if (record_.status == RunStatus::kPassed) ExitChecksWereMade();
    OnlyTroubleCostsRuns();
    RulesHoldAtEachStart();
    ProcessesAreSharedAsAllowed();
    SlotsAreNeverOverbooked();
    EachLifeIsCleanedUpOnce();
    if (IsFaultless()) NothingIsLost();
    if (world_.plan.HasOrder()) {
      NothingStartsBeforeItsTurn();
      AFailedSetUpBlocksItsDependants();
      EntriesRunAsOne();
    }
    return std::move(findings_);
  }

 private:
  using Bodies = std::vector<const Body*>;

  void Expect(bool holds, const char* finding) {
    if (!holds) findings_.emplace_back(finding);
  }
  void Expect(bool holds, const char* finding, TestId test) {
    if (!holds) findings_.push_back(absl::StrCat(finding, ": test ", test));
  }
  const Policy& PolicyOf(TestId test) const {
    return world_.plan.policies.For(test);
  }
  const LifeStory& LifeOf(const Body& body) const {
    return story_.lives[body.life];
  }
  // Whether it is an entry that has tests inside it, or one of those.
  bool IsOfWholeEntry(TestId test) const {
    return record_.catalog.tests[test].way == Way::kInsideEntry ||
           record_.catalog.IsWholeEntry(test);
  }
  const BinaryPolicy& BinaryPolicyOf(TestId test) const {
    return world_.plan.For(record_.catalog.SuiteOf(test).binary);
  }
  // By the end of the iteration.
  bool HasFailed(BinaryId binary, int64_t iteration) const {
    for (const TestResult& result : record_.results) {
      if (record_.catalog.SuiteOf(result.test).binary == binary &&
          result.iteration <= iteration && FailsRun(result.verdict, false))
        return true;
    }
    const auto& errors = story_.error_iterations;
    const auto first = errors.find(record_.catalog.binaries[binary].name);
    return first != errors.end() && first->second <= iteration;
  }
  bool IsBlocked(BinaryId binary, int64_t iteration) const {
    const std::vector<BinaryId>& set_ups = world_.plan.For(binary).set_ups;
    return std::any_of(set_ups.begin(), set_ups.end(), [&](BinaryId set_up) {
      return HasFailed(set_up, iteration);
    });
  }
  bool MayBeCancelled() const {
    return !record_.interrupted_by.empty() ||
           record_.elapsed >= world_.plan.run_timeout ||
           (world_.plan.fail_fast && record_.status != RunStatus::kPassed);
  }

  void EachTestHasOneVerdict() {
    Counts counts;
    std::set<std::pair<int64_t, TestId>> seen;
    for (const TestResult& result : record_.results) {
      ++counts[result.verdict];
      Expect(seen.emplace(result.iteration, result.test).second &&
                 record_.catalog.tests[result.test].selection ==
                     Selection::kSelected,
             "a second verdict, or one without selection", result.test);
      Expect(!absl::StrContains(result.reason, "no worker reported it"),
             "the scheduler mislaid it", result.test);
      Expect(result.verdict != Verdict::kCancelled || MayBeCancelled() ||
                 IsBlocked(record_.catalog.SuiteOf(result.test).binary,
                           result.iteration) ||
                 (IsOfWholeEntry(result.test) && !result.attempts.empty()),
             "cancelled for no reason", result.test);
    }
    for (const RunError& error : record_.errors)
      Expect(!absl::StrContains(error.message, "ended twice"), "ended twice");
    Expect(counts.verdicts == record_.counts.verdicts &&
               seen.size() == record_.counts.selected,
           "the counts do not reconcile");
    for (int64_t iteration = 0; iteration < record_.repeat; ++iteration) {
      const auto has_verdict = [&](TestId test) {
        return seen.count({iteration, test}) > 0;
      };
      const Catalog& catalog = world_.record.catalog;
      for (TestId test = 0; test < catalog.tests.size(); ++test) {
        if (catalog.tests[test].selection != Selection::kSelected ||
            has_verdict(test))
          continue;
        const std::vector<TestId> inside = world_.Inside(test);
        Expect(std::any_of(inside.begin(), inside.end(), has_verdict),
               "an iteration is missing", test);
      }
    }
  }

  void InnerAttemptsWereEarned(const TestResult& result, const Bodies& bodies) {
    if (record_.catalog.IsWholeEntry(result.test)) return;
    for (const Attempt& attempt : result.attempts) {
      const auto earns = [&](const Body* body) {
        const LifeStory& life = LifeOf(*body);
        if (life.request.process != attempt.process) return false;
        if (attempt.outcome <= Outcome::kFailed)
          return body->outcome == attempt.outcome;
        if (life.stopped == kNever)
          return attempt.outcome == Outcome::kCrashed && !body->outcome;
        return body->start <= life.stopped && life.stopped <= body->end;
      };
      Expect(std::any_of(bodies.begin(), bodies.end(), earns),
             "an outcome that it did not earn", result.test);
    }
    const auto failures = [](const auto& runs, const auto& outcome_of) {
      return std::count_if(runs.begin(), runs.end(), [&](const auto& run) {
        return outcome_of(run) == Outcome::kFailed;
      });
    };
    Expect(failures(bodies, [](const Body* body) { return body->outcome; }) ==
               failures(result.attempts,
                        [](const Attempt& attempt) { return attempt.outcome; }),
           "a failure is not in the record", result.test);
  }

  std::optional<uint32_t> TurnOf(const LifeStory& life) const {
    const BinaryPolicy& policy = world_.plan.For(life.request.binary);
    if (policy.turns.empty() || !life.first_leased) return std::nullopt;
    return policy.turns.at(
        record_.catalog.tests[*life.first_leased].entry.get());
  }

  void NothingStartsBeforeItsTurn() {
    const auto waits_for = [&](BinaryId binary, const LifeStory& life) {
      const std::vector<BinaryId>& after = world_.plan.For(binary).after;
      return std::count(after.begin(), after.end(), life.request.binary) > 0;
    };
    for (const LifeStory& first : story_.lives) {
      for (const auto& [binary, asked] : story_.listings) {
        Expect(first.iteration > 0 || !waits_for(binary, first) ||
                   first.released <= asked,
               "a binary was listed before what it waits for had ended");
      }
      for (const LifeStory& second : story_.lives) {
        if (first.released <= second.requested) continue;
        Expect(first.iteration >= second.iteration,
               "iterations of a graph overlapped");
        if (first.iteration != second.iteration) continue;
        Expect(!waits_for(second.request.binary, first),
               "a process started before what it waits for had ended");
        Expect(!TurnOf(first) || !TurnOf(second) ||
                   TurnOf(first) >= TurnOf(second),
               "turns overlapped, or were out of order");
      }
    }
  }

  void AFailedSetUpBlocksItsDependants() {
    for (const LifeStory& life : story_.lives) {
      Expect(!IsBlocked(life.request.binary, life.iteration),
             "a process started though its set-up had failed");
    }
  }

  void EntriesRunAsOne() {
    std::map<std::tuple<int64_t, TestId, uint32_t>, std::vector<uint32_t>>
        attempts;
    for (uint32_t index = 0; index < story_.lives.size(); ++index) {
      const LifeStory& life = story_.lives[index];
      if (life.request.runs_entry && life.start != kNever)
        attempts[{life.iteration, *life.first_leased, life.request.attempt}]
            .push_back(index);
    }
    for (const auto& [key, lives] : attempts) {
      const auto [iteration, entry, number] = key;
      int reruns = PolicyOf(entry).reruns;
      for (const TestId test : world_.Inside(entry))
        reruns = std::max(reruns, PolicyOf(test).reruns);
      Expect(static_cast<int>(number) <= reruns + 1,
             "a chance that nobody asked for", entry);
      Bodies bodies;
      for (const Body& body : story_.bodies) {
        if (std::count(lives.begin(), lives.end(), body.life) > 0)
          bodies.push_back(&body);
      }
      ItsLimitCoversAllItsProcesses(entry, lives, bodies);
      if (record_.status == RunStatus::kPassed && IsOfWholeEntry(entry) &&
          attempts.count({iteration, entry, number + 1}) == 0)
        LastAttemptIsTrulyGreen(entry, lives, bodies);
    }
  }

  void ItsLimitCoversAllItsProcesses(TestId entry,
                                     const std::vector<uint32_t>& lives,
                                     const Bodies& bodies) {
    Duration spent{};
    for (const uint32_t index : lives) {
      const LifeStory& life = story_.lives[index];
      spent += std::min(life.stopped, life.end) - life.start;
    }
    const Duration limit = BinaryPolicyOf(entry).entry_limit;
    Expect(spent <= Later(limit, 2 * world_.sloth), "it outran its limit",
           entry);

    // The tests after one that ends its process run in another.
    if (spent >= limit || bodies.empty() || bodies.back()->outcome ||
        bodies.back()->life != lives.back() || MayBeCancelled() ||
        !record_.errors.empty())
      return;
    for (const TestId test : world_.Inside(entry)) {
      Expect(
          PolicyOf(test).IsSkipped() ||
              std::any_of(bodies.begin(), bodies.end(),
                          [&](const Body* body) { return body->test == test; }),
          "left out, though its entry had time", test);
    }
  }

  void LastAttemptIsTrulyGreen(TestId entry, const std::vector<uint32_t>& lives,
                               const Bodies& bodies) {
    if (PolicyOf(entry).IsQuarantined()) return;
    for (const uint32_t index : lives) {
      Expect(!story_.lives[index].is_red_outside,
             "green, though it went wrong outside its tests", entry);
    }
    std::set<TestId> unchecked;
    for (const Body* body : bodies) {
      const Policy& policy = PolicyOf(body->test);
      const bool has_failed = body->outcome == Outcome::kFailed;
      // Under a main that exits with 0, CTest passes the entry too.
      Expect(policy.IsQuarantined() || (body->outcome && !has_failed) ||
                 (has_failed && (policy.xfail || story_.faults > 0)),
             "green, though it went wrong in its entry's last attempt",
             body->test);
      if (LifeOf(*body).exit_code || !body->outcome) {
        unchecked.erase(body->test);
      } else if (!has_failed) {
        unchecked.insert(body->test);
      }
    }
    Expect(unchecked.empty() || story_.faults > 0,
           "green, though no process of a test had its exit checks made",
           entry);
  }

  // A process that corrupts its messages cannot be followed, and one that is
  // being stopped is not: what it starts by then may run again.
  void RecordMatchesBodies(const TestResult& result, Bodies bodies) {
    const Policy& policy = PolicyOf(result.test);
    Expect(result.attempts.size() <= static_cast<size_t>(policy.reruns) + 1,
           "too many attempts", result.test);
    for (const Body* body : bodies) {
      if (LifeOf(*body).corrupted) return;
      Expect(!body->unheeded || story_.faults > 0 || MayBeCancelled() ||
                 MainOf(record_.catalog.BinaryOf(body->test)) != Main::kLasting,
             "a lasting worker started it while being stopped", result.test);
    }
    // What fail-fast passed over is cancelled, and is no attempt.
    const bool has_no_attempt = result.attempts.empty();
    bodies.erase(std::remove_if(bodies.begin(), bodies.end(),
                                [&](const Body* body) {
                                  return body->unheeded ||
                                         (body->passed_over && has_no_attempt);
                                }),
                 bodies.end());
    Expect(bodies.size() == result.attempts.size(),
           "its attempts are not the runs of its body", result.test);
    if (bodies.size() != result.attempts.size()) return;
    for (size_t i = 0; i < bodies.size(); ++i) {
      Expect(IsDeserved(result.attempts[i].outcome, *bodies[i]),
             "an outcome that it did not earn", result.test);
      Expect(i == 0 ||
                 bodies[i]->start >=
                     bodies[i - 1]->end + world_.record.settings.rerun_delay ||
                 bodies[i - 1]->end > LifeOf(*bodies[i - 1]).stopped,
             "rerun before its delay", result.test);
      Expect(i == 0 || world_.plan.in_process ||
                 bodies[i]->life != bodies[i - 1]->life,
             "rerun in the same process", result.test);
    }
    Expect(result.verdict != Verdict::kLost || bodies.empty(),
           "lost, though it ran", result.test);
  }

  bool IsDeserved(Outcome outcome, const Body& body) const {
    const LifeStory& life = LifeOf(body);
    const Duration limit = Later(body.start, PolicyOf(body.test).timeout);
    switch (outcome) {
      case Outcome::kCrashed:
        return !body.outcome && (!life.killed_by_core || Floods(body.test));
      case Outcome::kTimedOut:
        // A crash that is heard of late may be taken for a timeout.
        return life.stopped >= limit &&
               (body.end >= limit || (!body.outcome && !life.killed_by_core));
      case Outcome::kCancelled:
        return MayBeCancelled() && (!body.outcome || body.end >= life.stopped);
      default:
        return body.outcome == outcome && !body.passed_over;
    }
  }

  bool Floods(TestId test) const {
    const Script& script = world_.scripts[world_.script_of[test]];
    return std::any_of(script.begin(), script.end(), [](const Deed& deed) {
      return deed.act == Act::kFlood;
    });
  }

  void IsTrulyGreen(const TestResult& result, const Bodies& bodies) {
    const Policy& policy = PolicyOf(result.test);
    if (policy.IsSkipped() || (policy.IsQuarantined() && !bodies.empty()))
      return;
    if (bodies.empty()) {
      const BinaryId binary = record_.catalog.SuiteOf(result.test).binary;
      Expect(result.verdict == Verdict::kSkipped &&
                 world_.phases.count({Phase::kEnvironmentSetUp, binary}) > 0,
             "green, though it never ran", result.test);
      return;
    }
    const std::optional<Outcome> last = bodies.back()->outcome;
    const Outcome wanted =
        PolicyOf(result.test).xfail ? Outcome::kFailed : Outcome::kPassed;
    const bool rerun = result.attempts.size() > 1;
    Expect(last == wanted || (last == Outcome::kSkipped && !rerun),
           "green, though it did not end well", result.test);
    Expect(!rerun || !record_.fail_on_flaky, "green, though flaky",
           result.test);
  }

  // The status 1 of a stock binary with a failed test says nothing more. But an
  // expected failure that leads in cannot be done without.
  void ExitChecksWereMade() {
    if (world_.plan.in_process || world_.plan.order) return;
    std::set<uint32_t> with_failure;
    for (const Body& body : story_.bodies) {
      if (body.outcome == Outcome::kFailed &&
          !(body.uncounted &&
            (PolicyOf(body.test).xfail || PolicyOf(body.test).IsQuarantined())))
        with_failure.insert(body.life);
    }
    std::set<TestId> checked;
    for (const Body& body : story_.bodies) {
      const std::optional<int> code = LifeOf(body).exit_code;
      if (code == 0 || (code == 1 && with_failure.count(body.life) == 0))
        checked.insert(body.test);
    }
    for (const TestResult& result : record_.results) {
      Expect(result.attempts.empty() || result.verdict == Verdict::kXfailed ||
                 record_.catalog.tests[result.test].way != Way::kInWorker ||
                 result.attempts.back().outcome == Outcome::kFailed ||
                 checked.count(result.test) > 0,
             "green, though no process of it had its exit checks made",
             result.test);
    }
  }

  void OnlyTroubleCostsRuns() {
    const auto is_sound = [&](const Body& body) {
      return body.outcome && body.outcome != Outcome::kFailed &&
             body.end - body.start < PolicyOf(body.test).timeout &&
             LifeOf(body).stopped == kNever;
    };
    if (story_.faults > 0 || !PhasesAreSound() ||
        std::none_of(story_.bodies.begin(), story_.bodies.end(),
                     [](const Body& body) { return body.uncounted; }))
      return;
    Expect(!std::all_of(story_.bodies.begin(), story_.bodies.end(), is_sound),
           "a test ran again though nothing had gone wrong");
  }

  void RulesHoldAtEachStart() {
    Bodies running;
    std::set<int64_t> in_serial_phase;
    for (const Body& body : story_.bodies) {
      running.erase(std::remove_if(running.begin(), running.end(),
                                   [&](const Body* other) {
                                     return other->end <= body.start;
                                   }),
                    running.end());
      // What a process does after corrupting its messages is out of our hands.
      if (LifeOf(body).corrupted) continue;
      const Policy& policy = PolicyOf(body.test);
      Expect(!policy.IsSkipped(), "it ran against its rule", body.test);
      int cpus = std::min(policy.cpus, world_.plan.workers);
      for (const Body* other : running) {
        const Policy& others = PolicyOf(other->test);
        cpus += others.cpus;
        Expect(!policy.serial && !others.serial, "a serial test had company",
               body.test);
        Expect(std::find_first_of(policy.locks.begin(), policy.locks.end(),
                                  others.locks.begin(),
                                  others.locks.end()) == policy.locks.end(),
               "holders of a lock overlapped", body.test);
        Expect(LifeOf(*other).request.worker != LifeOf(body).request.worker,
               "two processes had one name", body.test);
      }
      Expect(cpus <= world_.plan.workers, "too many cpus in use", body.test);
      running.push_back(&body);
      if (IsGrouped(body.test) || body.uncounted || world_.plan.in_process ||
          world_.plan.HasOrder())
        continue;
      if (policy.serial) in_serial_phase.insert(body.iteration);
      Expect(policy.serial || in_serial_phase.count(body.iteration) == 0,
             "ran after the serial phase had begun", body.test);
    }
  }

  // A group takes the strictest rule of any of its tests.
  bool IsGrouped(TestId test) const {
    const std::vector<SuiteId>& shifted = world_.shifted_suites;
    return PolicyOf(test).together ||
           std::count(shifted.begin(), shifted.end(),
                      record_.catalog.tests[test].suite) > 0;
  }

  void ProcessesAreSharedAsAllowed() {
    if (world_.plan.in_process) {
      Expect(story_.lives.size() <= 1, "a second process, in process");
      return;
    }
    std::map<uint32_t, const Body*> first_of_life;
    std::map<std::pair<int64_t, uint32_t>, const Body*> last_of_group;
    for (const Body& body : story_.bodies) {
      if (LifeOf(body).request.runs_entry) continue;
      const Body& first =
          *first_of_life.emplace(body.life, &body).first->second;
      Expect(&first == &body || (MayJoin(body, first) && MayJoin(first, body)),
             "shared a process against its isolation", body.test);
      Expect(!world_.plan.process_per_iteration ||
                 first.iteration == body.iteration,
             "two iterations shared a process", body.test);
      const std::optional<uint32_t> group = PolicyOf(body.test).together;
      if (!group || body.uncounted ||
          bodies_[{body.iteration, body.test}].front() != &body)
        continue;
      const Body* last =
          std::exchange(last_of_group[{body.iteration, *group}], &body);
      if (last == nullptr || story_.faults > 0 || !PhasesAreSound()) continue;
      Expect(last->life == body.life || !last->outcome ||
                 LifeOf(*last).stopped != kNever || ReachedALimit(last->life),
             "its group was divided", body.test);
      Expect(last->test < body.test, "its group ran out of order", body.test);
    }
  }

  // Its lease is then taken back, even if the test finishes at that moment.
  bool ReachedALimit(uint32_t life) const {
    return std::any_of(
        story_.bodies.begin(), story_.bodies.end(), [&](const Body& body) {
          return body.life == life &&
                 body.end - body.start >= PolicyOf(body.test).timeout;
        });
  }

  bool MayJoin(const Body& body, const Body& other) const {
    const Isolation isolation = PolicyOf(body.test).isolation;
    if (isolation == Isolation::kWorker) return true;
    if (IsGrouped(body.test)) return IsGrouped(other.test);
    return isolation == Isolation::kSuite &&
           body.iteration == other.iteration &&
           record_.catalog.tests[body.test].suite ==
               record_.catalog.tests[other.test].suite;
  }

  // By what each process is told, as its test would read it.
  static int SlotsOf(const LifeStory& life, const Resource& resource) {
    int total = 0;
    for (const auto& [name, value] : life.request.resource_variables) {
      if (!absl::EndsWithIgnoreCase(name, "_" + resource.type)) continue;
      for (absl::string_view part : absl::StrSplit(value, ';')) {
        int slots = 0;
        if (absl::ConsumePrefix(&part, "id:" + resource.id + ",slots:") &&
            absl::SimpleAtoi(part, &slots))
          total += slots;
      }
    }
    return total;
  }

  void SlotsAreNeverOverbooked() {
    for (const Body& body : story_.bodies) {
      Equipment both = LifeOf(body).request.equipment;
      both.Cover(PolicyOf(body.test).equipment);
      Expect(both == LifeOf(body).request.equipment,
             "its process lacked what it needs", body.test);
    }
    if (!world_.plan.resources) return;
    for (const LifeStory& life : story_.lives) {
      int wanted = 0;
      for (const auto& group : life.request.equipment.uses) {
        for (const Requirement& one : group) wanted += one.slots;
      }
      for (const Resource& resource : *world_.plan.resources) {
        const int own = SlotsOf(life, resource);
        wanted -= own;
        if (own == 0) continue;
        int taken = 0;
        for (const LifeStory& other : story_.lives) {
          if (other.start <= life.start && life.start < other.end)
            taken += SlotsOf(other, resource);
        }
        Expect(taken <= resource.slots, "slots were over-booked");
      }
      Expect(wanted == 0, "a process was not told its slots");
    }
  }

  void EachLifeIsCleanedUpOnce() {
    for (const LifeStory& life : story_.lives) {
      const Binary& binary = record_.catalog.binaries[life.request.binary];
      Expect(life.releases == 1, "a life was not released");
      Expect(life.clean_ups ==
                     (life.provisioned && binary.has_down_hook ? 1 : 0) ||
                 (life.corrupted && life.clean_ups == 0),
             "a life was not cleaned up exactly once");
    }
  }

  bool PhasesAreSound() const {
    return std::all_of(
        world_.phases.begin(), world_.phases.end(), [](const auto& entry) {
          return std::all_of(
              entry.second.begin(), entry.second.end(),
              [](const Deed& deed) { return deed.act == Act::kPass; });
        });
  }

  // Tests may do anything, so long as first attempts crash within the budget,
  // and uncounted runs go well.
  bool IsFaultless() const {
    if (std::any_of(
            story_.bodies.begin(), story_.bodies.end(), [](const Body& body) {
              return body.uncounted && body.outcome != Outcome::kPassed &&
                     body.outcome != Outcome::kSkipped;
            }))
      return false;
    const auto crashes = std::count_if(
        record_.results.begin(), record_.results.end(),
        [](const TestResult& result) {
          return !result.attempts.empty() &&
                 result.attempts.front().outcome == Outcome::kCrashed;
        });
    return story_.faults == 0 && PhasesAreSound() &&
           world_.most_processes > 0 &&
           crashes <= (world_.plan.in_process ? 0 : world_.plan.max_restarts);
  }

  void NothingIsLost() {
    Expect(record_.counts[Verdict::kLost] == 0, "lost without a fault");
    const bool cut_short = !record_.interrupted_by.empty() ||
                           record_.elapsed >= world_.plan.run_timeout;
    Expect(record_.errors.empty() || cut_short, "an error without a fault");
    if (MayBeCancelled()) return;
    for (const TestResult& result : record_.results) {
      const bool is_final =
          IsOfWholeEntry(result.test) || result.verdict < Verdict::kFailed ||
          result.attempts.empty() ||
          result.attempts.back().outcome == Outcome::kSkipped ||
          result.attempts.size() >
              static_cast<size_t>(PolicyOf(result.test).reruns);
      Expect(is_final || !world_.record.settings.rerun_on.empty(),
             "denied a rerun", result.test);
    }
  }

  const World& world_;
  const Story& story_;
  const RunRecord& record_;
  std::map<std::pair<int64_t, TestId>, Bodies> bodies_;
  std::vector<std::string> findings_;
};

}  // namespace

std::vector<std::string> Breaches(const World& world, const Story& story) {
  return Audit(world, story).Findings();
}

}  // namespace gtest_parallel::internal
