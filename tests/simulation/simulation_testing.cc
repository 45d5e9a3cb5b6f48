#include "tests/simulation/simulation_testing.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <iterator>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "gtest_parallel/supervise/run.h"
#include "tests/simulation/process_testing.h"

namespace gtest_parallel::internal {
namespace {

using Stopwatch = std::chrono::steady_clock;

std::string Describe(const Event& event) {
  constexpr std::array<const char*, std::variant_size_v<Event>> kNames = {
      "Collected",      "PhaseEntered",     "EnvironmentsSetUp",
      "LeaseWanted",    "TestStarted",      "PartRecorded",
      "SubtestStarted", "SubtestEnded",     "PropertyRecorded",
      "TestFinished",   "HookReturned",     "Misbehaved",
      "FailFastSet",    "TestLeft",         "OutputOverflowed",
      "NotStarted",     "Exited",           "StillRunning",
      "LimitReplaced",  "InnerTestStarted", "EntryPrinted"};
  std::string detail;
  if (const auto* entered = std::get_if<PhaseEntered>(&event))
    detail = PhaseName(entered->phase, absl::StrCat(entered->suite));
  if (const auto* started = std::get_if<TestStarted>(&event))
    detail = absl::StrCat(started->test);
  if (const auto* inner = std::get_if<InnerTestStarted>(&event))
    detail = inner->name;
  if (const auto* exited = std::get_if<Exited>(&event))
    detail = exited->status.Describe();
  return absl::StrCat(kNames[event.index()], " ", detail);
}

// In a graph a run learns of tests in its own order, and numbers them so. This
// turns its ids into the world's, and back. Elsewhere they are the same.
class Numbering {
 public:
  Numbering(const World& world, const Catalog& runs)
      : world_(world), runs_(runs) {}

  TestId InWorld(TestId test) const {
    return Find(runs_, test, world_.record.catalog);
  }

  void ToRun(Event& event) const {
    if (auto* started = std::get_if<TestStarted>(&event)) ToRun(started->test);
    if (auto* left = std::get_if<TestLeft>(&event)) ToRun(left->test);
    if (auto* ended = std::get_if<TestFinished>(&event)) ToRun(ended->test);
    if (auto* entered = std::get_if<PhaseEntered>(&event);
        entered != nullptr && IsSuitePhase(entered->phase))
      SuiteToRun(entered->suite);
    if (auto* collected = std::get_if<Collected>(&event)) {
      for (SuiteId& suite : collected->shifted_suites) SuiteToRun(suite);
    }
  }

  // Gives the tests that have just been listed their policies and hints.
  void Extend(Plan& plan) const {
    if (!world_.plan.HasOrder()) return;
    const Hints& hints = world_.plan.hints;
    plan.policies.by_test.clear();
    plan.hints = {};
    for (TestId id = 0; id < runs_.tests.size(); ++id) {
      const TestId test = InWorld(id);
      plan.policies.by_test.push_back(world_.plan.policies.by_test[test]);
      if (hints.durations.empty()) continue;
      plan.hints.durations.push_back(hints.durations[test]);
      plan.hints.failed.push_back(hints.failed[test]);
    }
  }

  void ToWorld(RunRecord& record) const {
    if (!world_.plan.HasOrder()) return;
    Catalog catalog = world_.record.catalog;
    for (TestId id = 0; id < runs_.tests.size(); ++id)
      catalog.tests[InWorld(id)].selection = runs_.tests[id].selection;
    for (TestResult& result : record.results)
      result.test = InWorld(result.test);
    record.catalog = std::move(catalog);
  }

 private:
  // In a graph no two tests have one name.
  TestId Find(const Catalog& from, TestId test, const Catalog& to) const {
    if (!world_.plan.HasOrder()) return test;
    TestId found = 0;
    while (to.tests.at(found).name != from.tests[test].name ||
           to.SuiteOf(found).name != from.SuiteOf(test).name)
      ++found;
    return found;
  }
  void ToRun(TestId& test) const {
    test = Find(world_.record.catalog, test, runs_);
  }
  void SuiteToRun(SuiteId& suite) const {
    TestId first = world_.record.catalog.suites[suite].first;
    ToRun(first);
    suite = runs_.tests[first].suite;
  }

  const World& world_;
  const Catalog& runs_;
};

// Stands on both sides of the core, and holds it to the contracts in pool.h and
// reporter.h.
class Simulation : public Pool, public Reporter {
 public:
  Simulation(const World& world, bool with_log)
      : world_(world),
        with_log_(with_log),
        machine_(world),
        story_(machine_.story),
        numbering_(world, story_.record.catalog),
        plan_(world.plan),
        in_test_(static_cast<size_t>(world.plan.workers)) {
    story_.record = world.record;
    if (world.listing_time || world.plan.HasOrder()) {
      Catalog& catalog = story_.record.catalog = {};
      catalog.binaries = world.record.catalog.binaries;
      for (BinaryId id = 0; id < catalog.binaries.size(); ++id) {
        catalog.binaries[id].is_listed = false;
        if (!world.listing_time ||
            (world.plan.HasOrder() ? world.plan.For(id).IsFirst() && id % 2 == 0
                                   : id == 0)) {
          catalog.Fill(id, world.ListingOf(id));
        } else {
          ++story_.record.unlisted;
        }
      }
    }
    machine_.runs_of_test.resize(world.record.catalog.tests.size());
  }

  Story Tell() && {
    const Stopwatch::time_point began = Stopwatch::now();
    numbering_.Extend(plan_);
    for (Policy& policy : plan_.policies.distinct)
      policy.rerun_on = world_.record.settings.rerun_on;
    Run run(story_.record, plan_, *this, *this);
    in_core_ = Stopwatch::now() - began;
    Connect(run);
    Loop(run);
    is_closing_ = true;
    InCore([&] { run.Close(machine_.Now()); });
    numbering_.ToWorld(story_.record);
    SortByBinary(story_.record);
    MarkUncountedBodies();
    story_.core_share =
        ToSeconds(in_core_) / ToSeconds(Stopwatch::now() - began);
    Expect(settled_ == story_.record.counts.selected,
           "the reporter missed a verdict");
    Expect(iterations_ > 0 || world_.record.repeat == 0, "no iteration began");
    Expect(std::count(in_test_.begin(), in_test_.end(), true) == 0,
           "a worker never left its test");
    return std::move(story_);
  }

  std::string NewUuid(BinaryId /*binary*/) override {
    return absl::StrCat(++uuids_);
  }

  void Start(const StartRequest& request) override {
    Log("start ", request.process, " as gw", request.worker, ", binary ",
        request.binary, ", stage ", static_cast<int>(request.stage));
    const auto [held, is_new] = held_.try_emplace(
        request.process,
        Held{static_cast<uint32_t>(story_.lives.size()), nullptr});
    if (is_new) {
      LifeStory& life = story_.lives.emplace_back();
      life.request = request;
      life.requested = machine_.now;
      life.iteration = iterations_ - 1;
    }
    Expect(is_new || held->second.process->is_over(), "two stages overlap");
    held->second.process =
        &processes_.emplace_back(machine_, request, held->second.life);
  }

  void Give(ProcessId process, const Lease& given) override {
    Lease lease = given;
    for (TestId& test : lease.tests) test = numbering_.InWorld(test);
    if (with_log_)
      Log("give ", process, ": ", absl::StrJoin(lease.tests, " "), " ",
          lease.filter);
    ++story_.leases;
    Expect(Live(process).wants_lease(), "a lease that was not asked for");
    Expect(!lease.tests.empty(), "an empty lease");
    if (!lease.tests.empty()) Live(process).Give(lease);
  }

  void Dismiss(ProcessId process) override {
    Log("dismiss ", process);
    Expect(Live(process).wants_lease(), "a dismissal that was not asked for");
    Live(process).Dismiss();
  }

  size_t TakeBack(ProcessId process, size_t keep) override {
    Expect(Live(process).driver() == Main::kLasting, "a batch was cut");
    const size_t kept = Live(process).TakeBack(keep);
    Log("cut ", process, " to ", keep, "; it keeps ", kept);
    return kept;
  }

  void Stop(ProcessId process, Force force) override {
    Log("stop ", process, " with force ", static_cast<int>(force));
    Live(process).Stop(force);
  }

  void Release(ProcessId process) override {
    const Held held = held_.extract(process).mapped();
    Expect(held.process->is_over(), "a live process was released");
    ++story_.lives[held.life].releases;
    story_.lives[held.life].released = machine_.now;
  }

  void IterationStarted(int64_t iteration, int /*seed*/) override {
    Expect(iteration == iterations_++, "an iteration began out of turn");
  }

  void TestStarted(int worker, TestId /*test*/) override {
    Expect(!in_test_[static_cast<size_t>(worker)], "a worker ran two tests");
    in_test_[static_cast<size_t>(worker)] = true;
  }

  void WorkerLeftTest(int worker) override {
    Expect(in_test_[static_cast<size_t>(worker)], "a worker left no test");
    in_test_[static_cast<size_t>(worker)] = false;
  }

  void TestSettled(const TestResult& result, bool /*new_attempt*/) override {
    const TestId test = numbering_.InWorld(result.test);
    Log("test ", test, " of iteration ", result.iteration, ": ",
        Name(result.verdict), " ", result.reason);
    Expect(result.iteration < iterations_, "a verdict before its iteration");
    ++settled_;
    settled_before_[{result.iteration, test}] = story_.bodies.size();
  }

  void ErrorRecorded(const RunError& error) override {
    Log("error in ", error.phase, ": ", error.message);
    if (!is_closing_)
      story_.error_iterations.emplace(error.binary, iterations_ - 1);
  }

  void Noticed(absl::string_view line) override {
    story_.notices.emplace_back(machine_.now, line);
  }

 private:
  struct Held {
    uint32_t life = 0;
    SimulatedProcess* process = nullptr;
  };

  template <typename... Pieces>
  void Log(const Pieces&... pieces) {
    if (!with_log_) return;
    absl::StrAppend(&story_.log, machine_.now.count() / 1000, "us ", pieces...,
                    "\n");
  }

  void Expect(bool holds, const char* breach) {
    if (!holds) story_.breaches.emplace_back(breach);
  }

  SimulatedProcess& Live(ProcessId process) {
    SimulatedProcess& live = *held_.at(process).process;
    Expect(!live.is_over(), "an action on a process that is over");
    return live;
  }

  template <typename Call>
  void InCore(const Call& call) {
    const Stopwatch::time_point began = Stopwatch::now();
    call();
    in_core_ += Stopwatch::now() - began;
  }

  // Only a test that has its verdict, or is in a group, may run uncounted.
  void MarkUncountedBodies() {
    std::set<std::tuple<ProcessId, uint32_t, TestId>> attempts;
    for (const TestResult& result : story_.record.results) {
      for (const Attempt& attempt : result.attempts)
        attempts.emplace(attempt.process, attempt.tests_before, result.test);
    }
    std::vector<uint32_t> run_in_life(story_.lives.size());
    for (size_t index = 0; index < story_.bodies.size(); ++index) {
      Body& body = story_.bodies[index];
      const auto settled = settled_before_.find({body.iteration, body.test});
      const bool is_attempt =
          attempts.count({story_.lives[body.life].request.process,
                          run_in_life[body.life]++, body.test}) > 0;
      body.uncounted =
          !is_attempt && !story_.lives[body.life].request.runs_entry &&
          ((settled != settled_before_.end() && settled->second <= index) ||
           world_.plan.policies.For(body.test).together);
    }
  }

  void Connect(Run& run) {
    machine_.deliver = [this, &run](ProcessId process, Heard heard) {
      if (with_log_) Log("  ", process, " says ", Describe(heard.event));
      ++story_.events;
      numbering_.ToRun(heard.event);
      woken_ = true;
      InCore([&] { run.Hear(process, std::move(heard), machine_.Now()); });
    };
    machine_.interrupt = [this, &run](const char* signal) {
      machine_.After({}, [this, &run, signal] {
        Log(signal);
        woken_ = true;
        run.Interrupt({signal, true, true}, machine_.Now());
      });
    };
    if (world_.sigint_at != kNever)
      machine_.After(world_.sigint_at,
                     [this] { machine_.interrupt("SIGINT"); });
  }

  void RunAgenda(Duration until, bool stop_if_woken) {
    auto& agenda = machine_.agenda;
    while (!agenda.empty() && agenda.begin()->first <= until &&
           !(stop_if_woken && woken_)) {
      const auto next = agenda.extract(agenda.begin());
      machine_.now = next.key();
      next.mapped()();
    }
  }

  // Lets the processes run until the core has heard something, or is due.
  bool Wait(Duration due) {
    woken_ = false;
    RunAgenda(due, true);
    if (!woken_ && due == kNever) return false;
    const Duration acts_at =
        (woken_ ? machine_.now : std::max(machine_.now, due)) + world_.sloth;
    RunAgenda(acts_at, false);
    machine_.now = acts_at;
    return true;
  }

  // Gives the run the next binary, once it has left a CPU free for long enough.
  void ListIfThereIsRoom(Run& run) {
    RunRecord& record = story_.record;
    for (const Sequence::Wanted& wanted : run.TakeWanted()) {
      to_list_.push_back(wanted.binary);
      if (wanted.will_run)
        story_.listings.emplace_back(wanted.binary, machine_.now);
    }
    if (to_list_.empty() || is_listing_ || run.FreeCpus() <= 0) return;
    is_listing_ = true;
    run.SetCpusAside(1);
    machine_.After(*world_.listing_time, [this, &run, &record] {
      const BinaryId binary = to_list_.front();
      to_list_.pop_front();
      Log("listed binary ", binary);
      record.catalog.Fill(binary, world_.ListingOf(binary));
      numbering_.Extend(plan_);
      --record.unlisted;
      run.Admit(binary, machine_.Now());
      run.SetCpusAside(0);
      is_listing_ = false;
      woken_ = true;
    });
  }

  void Loop(Run& run) {
    const uint64_t most_rounds =
        50000 + 100 * world_.record.catalog.tests.size();
    while (++story_.rounds < most_rounds) {
      Duration due{};
      InCore([&] { due = run.Advance(machine_.Now()); });
      if (run.IsOver()) return;
      ListIfThereIsRoom(run);
      if (!Wait(due)) break;
    }
    Expect(false, "the run never ends");
  }

  const World& world_;
  const bool with_log_;
  Machine machine_;
  Story& story_;
  const Numbering numbering_;
  Plan plan_;
  std::deque<SimulatedProcess> processes_;
  std::map<ProcessId, Held> held_;
  std::vector<bool> in_test_;  // By worker.
  int uuids_ = 0;
  int64_t iterations_ = 0;
  uint64_t settled_ = 0;
  // How many bodies had begun by then.
  std::map<std::pair<int64_t, TestId>, size_t> settled_before_;
  bool woken_ = false;
  bool is_closing_ = false;
  std::deque<BinaryId> to_list_;
  bool is_listing_ = false;
  Duration in_core_{};
};

}  // namespace

const TestResult& Story::ResultOf(TestId test) const {
  const auto found = std::find_if(
      record.results.begin(), record.results.end(),
      [&](const TestResult& result) { return result.test == test; });
  return record.results.at(static_cast<size_t>(found - record.results.begin()));
}

std::vector<Body> Story::BodiesOf(TestId test) const {
  std::vector<Body> found;
  std::copy_if(bodies.begin(), bodies.end(), std::back_inserter(found),
               [&](const Body& body) { return body.test == test; });
  return found;
}

std::string Story::Tally() const {
  std::vector<std::string> terms;
  for (const Verdict verdict : kAllVerdicts) {
    if (record.counts[verdict] > 0)
      terms.push_back(absl::StrCat(record.counts[verdict], " ", Name(verdict)));
  }
  return absl::StrCat(absl::StrJoin(terms, " + "), ": ", Name(record.status));
}

std::vector<std::string> Story::Errors() const {
  std::vector<std::string> lines;
  for (const RunError& error : record.errors)
    lines.push_back(absl::StrCat(error.phase, ": ", error.message));
  return lines;
}

Story Simulate(const World& world, bool with_log) {
  return Simulation(world, with_log).Tell();
}

Story Play(const World& world) {
  constexpr size_t kLongestLog = 20000;
  Story story = Simulate(world);
  const std::vector<std::string> breaches = Breaches(world, story);
  if (!breaches.empty()) {
    ADD_FAILURE() << breaches.front() << "\n"
                  << Simulate(world, true).log.substr(0, kLongestLog);
  }
  return story;
}

}  // namespace gtest_parallel::internal
