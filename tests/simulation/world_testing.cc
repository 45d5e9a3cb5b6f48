#include "tests/simulation/world_testing.h"

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <numeric>
#include <random>

#include "absl/strings/str_cat.h"

namespace gtest_parallel::internal {
namespace {

constexpr Duration kTimeout = 100ms;

// Each world leaves most features out, so that those it has meet often. The
// standard distributions are avoided, as they differ between libraries.
class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  World Generate() && {
    in_process_ = OneIn(25);
    hangs_ = !in_process_ && OneIn(2);
    misbehaviour_ = Pick({1000, 10, 4, 2});
    rule_odds_ = Pick({1000, 6, 2});
    ChooseSettings();
    const int binaries = in_process_ ? 1 : Pick({1, 1, 1, 2, 3});
    for (int i = 0; i < binaries; ++i) {
      if (i > 0) world_.AddBinary();
      FillBinary(static_cast<BinaryId>(i));
    }
    if (OneIn(3)) AddHistory();
    if (!in_process_ && OneIn(2)) AddFaults();
    if (!in_process_ && OneIn(10)) world_.most_processes = 1 + Below(3);
    return std::move(world_);
  }

  World GenerateGraph() && {
    hangs_ = !OneIn(3);
    misbehaviour_ = Pick({1000, 10, 4, 2});
    rule_odds_ = Pick({1000, 6, 2});
    ChooseSettings();
    world_.record.repeat = Pick({1, 1, 1, 2});
    world_.plan.binaries.resize(static_cast<size_t>(1 + Below(5)));
    for (BinaryId id = 0; id < world_.plan.binaries.size(); ++id) {
      if (id > 0) world_.AddBinary();
      world_.plan.binaries[id].is_of_entries = true;
      OneIn(3) ? FillWithOneSharedEntry(id) : FillWithEntries(id);
    }
    AddOrder();
    if (OneIn(3)) AddHistory();
    if (OneIn(3)) AddFaults();
    if (OneIn(2)) world_.listing_time = 3ms * Below(11);
    return std::move(world_);
  }

 private:
  int Below(int bound) {
    return static_cast<int>(random_() % static_cast<uint64_t>(bound));
  }
  bool OneIn(int odds) { return Below(odds) == 0; }
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(static_cast<int>(choices.size()))];
  }

  void ChooseSettings() {
    Plan& plan = world_.plan;
    RunRecord& record = world_.record;
    plan.in_process = in_process_;
    plan.workers = in_process_ ? 1 : Pick({1, 2, 2, 3, 4, 6});
    plan.fail_fast = OneIn(10);
    plan.process_per_iteration = OneIn(6);
    plan.max_restarts = Pick<int64_t>({0, 1, 4, 4, INT64_MAX, INT64_MAX});
    world_.record.settings.rerun_delay = Pick<Duration>({0ms, 0ms, 7ms, 2s});
    if (OneIn(30)) world_.record.settings.rerun_on = "is not";
    if (hangs_) {
      plan.setup_timeout = 1s;
      world_.policy().timeout = kTimeout;
    }
    if (!in_process_) world_.policy().reruns = Pick({0, 0, 1, 2});
    if (OneIn(10)) world_.policy().isolation = PickIsolation();
    record.repeat = Pick({1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 0});
    record.shuffled = OneIn(4);
    record.seed = 1 + Below(99999);
    record.fail_on_flaky = OneIn(4);
    world_.start_up = Pick<Duration>({100us, 5ms, 5ms, 60ms});
    world_.lateness = Pick<Duration>({1ms, 300ms, 1500ms});
    world_.sloth = Pick<Duration>({0us, 0us, 70us, 9ms});
    if (in_process_) return;
    if (OneIn(3))
      plan.resources = {{"gpus", "0", 2}, {"gpus", "1", 1}, {"chips", "0", 1}};
    if (OneIn(15)) plan.run_timeout = Below(300000) * 1us;
    if (OneIn(50)) {
      record.repeat = -1;
      world_.sigint_at = Below(40000) * 1us;
    }
  }

  Isolation PickIsolation() {
    return Pick({Isolation::kSuite, Isolation::kTest});
  }

  Act PickDeath() {
    return hangs_ ? Pick({Act::kCrash, Act::kExit, Act::kHang, Act::kHangDeaf,
                          Act::kFlood, Act::kThrow})
                  : Pick({Act::kCrash, Act::kExit, Act::kThrow});
  }

  Script PickTestScript() {
    Script script(static_cast<size_t>(Pick({1, 1, 2, 3})));
    for (Deed& deed : script) {
      deed.takes = Pick<Duration>({0us, 20us, 1ms, 1ms, 8ms, 40ms});
      if (!OneIn(misbehaviour_)) continue;
      if (hangs_ && OneIn(4)) {
        // It ends as the core learns of its limit, or as a signal arrives.
        deed.takes = kTimeout + Pick<Duration>({0ms, 0ms, 200ms}) +
                     (Below(9) - 2) * 25us;
      } else {
        deed.act = (in_process_ && !OneIn(5)) || OneIn(2)
                       ? Pick({Act::kFail, Act::kFail, Act::kSkip})
                       : PickDeath();
      }
    }
    return script;
  }

  void MaybeScript(Phase phase, uint32_t owner, bool troubled) {
    if (!OneIn(4)) return;
    Script& script = world_.In(phase, owner);
    script.resize(static_cast<size_t>(Pick({1, 2, 3})));
    const bool sets_up =
        phase == Phase::kEnvironmentSetUp || phase == Phase::kSuiteSetUp;
    for (Deed& deed : script) {
      deed.takes = Pick<Duration>({0ms, 2ms, 30ms});
      if (!troubled || OneIn(2)) continue;
      deed.act = in_process_ || OneIn(3) ? Act::kFail : PickDeath();
      if (sets_up && OneIn(4)) deed.act = Act::kSkip;
    }
  }

  void AddRule(TestId first, int count, BinaryId binary) {
    Policy& policy = world_.Rule(first, count);
    policy.serial = OneIn(4);
    for (const char* lock : {"a", "b"}) {
      if (OneIn(4)) policy.locks.emplace_back(lock);
    }
    if (OneIn(5)) policy.cpus = Pick({2, 3, 64});
    if (OneIn(5)) policy.together = 2 * binary + Pick({0U, 1U});
    if (OneIn(6)) policy.isolation = PickIsolation();
    if (OneIn(6) && !in_process_) policy.reruns = Below(4);
    policy.xfail = OneIn(8);
    if (OneIn(10)) policy.skip_source = "a rule";
    if (OneIn(8)) policy.quarantine_source = "a rule";
    if (in_process_) return;
    policy.equipment.has_private_network = OneIn(8);
    if (!world_.plan.resources || OneIn(3)) return;
    policy.equipment.uses =
        Pick<ResourceGroups>({{{{"gpus", 1}}},
                              {{{"gpus", 2}}},
                              {{{"gpus", 1}}, {{"gpus", 1}}},
                              {{{"gpus", 1}, {"chips", 1}}}});
  }

  void AddSuite(BinaryId binary, const std::string& name, bool troubled) {
    const auto suite =
        static_cast<SuiteId>(world_.record.catalog.suites.size());
    for (int runs = 1 + Below(3); runs > 0; --runs) {
      const int count = OneIn(60) ? 25 : Pick({1, 1, 1, 2, 4});
      const TestId first = world_.Add(name, PickTestScript(), count);
      if (OneIn(rule_odds_)) AddRule(first, count, binary);
      if (OneIn(12))
        world_.record.catalog.tests[first].selection = Selection::kExcluded;
    }
    MaybeScript(Phase::kSuiteSetUp, suite, troubled);
    MaybeScript(Phase::kSuiteTearDown, suite, troubled);
    if (OneIn(20)) world_.shifted_suites.push_back(suite);
  }

  void FillBinary(BinaryId id) {
    Binary& binary = world_.binary();
    binary.abilities = AbilitiesOf(
        in_process_ ? (world_.record.repeat == 1 && OneIn(3) ? Main::kBatch
                                                             : Main::kLasting)
                    : Pick({Main::kLasting, Main::kLasting, Main::kLasting,
                            Main::kLasting, Main::kBatch, Main::kUnlinked,
                            Main::kUnlinked, Main::kOpaque}));
    if (MainOf(binary) == Main::kOpaque) {
      const TestId test = world_.Add("Program", PickTestScript());
      if (OneIn(rule_odds_)) AddRule(test, 1, id);
      return;
    }
    const bool troubled = OneIn(4);
    if (MainOf(binary) != Main::kUnlinked) {
      binary.has_provision_hook = OneIn(4);
      binary.has_down_hook = binary.has_provision_hook || OneIn(8);
    }
    for (const Phase phase :
         {Phase::kProvisionHook, Phase::kCollection, Phase::kEnvironmentSetUp,
          Phase::kEnvironmentTearDown, Phase::kExit, Phase::kDownHook}) {
      MaybeScript(phase, id, troubled);
    }
    if (OneIn(6)) AddSuite(id, "ADeathTest", troubled);
    for (int suites = Below(3); suites >= 0; --suites)
      AddSuite(id, absl::StrCat("S", suites), troubled);
  }

  // Gives the tests from `first` on to a new entry.
  void AddEntry(TestId first, const std::string& name) {
    const auto entry = std::make_shared<Entry>();
    entry->name = name;
    std::vector<Test>& tests = world_.record.catalog.tests;
    for (TestId test = first; test < tests.size(); ++test)
      tests[test].entry = entry;
    entries_.resize(world_.plan.binaries.size());
    entries_[world_.record.catalog.binaries.size() - 1].push_back(entry.get());
  }

  void FillWithOneSharedEntry(BinaryId id) {
    const auto first = static_cast<TestId>(world_.script_of.size());
    FillBinary(id);
    AddEntry(first, absl::StrCat("shared", id));
  }

  void AddInnerTests(const std::string& name, bool are_listed,
                     const Policy& entrys) {
    for (const char* suite : {"InA", "InB"}) {
      for (int count = 1 + Below(3); count > 0; --count) {
        const TestId id = world_.Add(suite + name, PickTestScript());
        Test& test = world_.record.catalog.tests[id];
        test.way = Way::kInsideEntry;
        test.selection = Selection::kExcluded;
        Policy& policy = world_.Rule(id) = entrys;
        if (!are_listed || !OneIn(rule_odds_)) continue;
        if (OneIn(2)) policy.quarantine_source = "a rule";
        if (OneIn(8)) policy.skip_source = "a rule";
        if (OneIn(3)) policy.reruns = Below(3);
        if (OneIn(8)) policy.xfail = true;
      }
    }
  }

  void FillWithEntries(BinaryId id) {
    world_.binary().abilities = kEntryCommand;
    Duration& limit = world_.plan.binaries[id].entry_limit;
    if (hangs_ && !OneIn(3)) limit = Pick<Duration>({kTimeout, 3 * kTimeout});
    const bool are_listed = !OneIn(3);
    if (!are_listed) world_.unlisted_inside.insert(id);
    MaybeScript(Phase::kExit, id, OneIn(2));
    for (int entries = 1 + Below(3); entries > 0; --entries) {
      const auto first = static_cast<TestId>(world_.script_of.size());
      const std::string name = absl::StrCat("entry", first);
      Policy policy = world_.policy();
      if (limit != kNever) policy.timeout = OneIn(2) ? limit : kTimeout;
      if (OneIn(rule_odds_)) {
        policy.serial = OneIn(4);
        if (OneIn(2)) policy.locks = {"a"};
        if (OneIn(4)) policy.quarantine_source = "a rule";
      }
      const bool is_script = OneIn(3);
      if (!is_script) AddInnerTests(name, are_listed, policy);
      const TestId own = world_.Add(name, PickTestScript());
      world_.Rule(own) = policy;
      Test& test = world_.record.catalog.tests[own];
      test.way = Way::kAsEntry;
      if (!is_script) test.name.clear();
      AddEntry(first, name);
    }
  }

  template <typename T>
  void Shuffle(std::vector<T>& items) {
    for (size_t size = items.size(); size > 1; --size)
      std::swap(items[size - 1], items[random_() % size]);
  }

  void AddOrder() {
    std::vector<BinaryPolicy>& policies = world_.plan.binaries;
    std::vector<BinaryId> order(policies.size());
    std::iota(order.begin(), order.end(), 0);
    Shuffle(order);
    for (size_t later = 0; later < order.size(); ++later) {
      BinaryPolicy& policy = policies[order[later]];
      for (size_t earlier = 0; earlier < later; ++earlier) {
        if (!OneIn(3)) continue;
        policy.after.push_back(order[earlier]);
        policies[order[earlier]].is_awaited = true;
        if (OneIn(2)) policy.set_ups.push_back(order[earlier]);
      }
    }
    if (!OneIn(3)) return;
    std::vector<std::pair<BinaryId, const Entry*>> turns;
    std::vector<std::pair<BinaryId, const Entry*>> last_turns;
    for (const BinaryId id : order) {
      for (const Entry* entry : entries_[id])
        (!policies[id].is_awaited && OneIn(2) ? last_turns : turns)
            .emplace_back(id, entry);
    }
    Shuffle(last_turns);
    turns.insert(turns.end(), last_turns.begin(), last_turns.end());
    for (uint32_t turn = 0; turn < turns.size(); ++turn)
      policies[turns[turn].first].turns[turns[turn].second] = turn;
  }

  // It need have nothing to do with the truth.
  void AddHistory() {
    Hints& hints = world_.plan.hints;
    const auto any_time = [this] {
      return Pick<std::optional<Duration>>(
          {std::nullopt, 0ms, 1ms, 30ms, 5s, kNever});
    };
    const Catalog& catalog = world_.record.catalog;
    for (size_t test = 0; test < catalog.tests.size(); ++test) {
      hints.durations.push_back(any_time());
      hints.failed.push_back(OneIn(6));
    }
    for (size_t suite = 0; suite < catalog.suites.size(); ++suite)
      hints.suite_overheads.push_back(any_time());
  }

  void AddFaults() {
    const int steps =
        40 + 8 * static_cast<int>(world_.record.catalog.tests.size());
    for (int faults = Pick({1, 1, 2, 3, 8}); faults > 0; --faults) {
      const auto fault = static_cast<Fault>(Below(kFaultKinds));
      // With no limit set, these rightly leave the run waiting.
      const bool stalls = fault == Fault::kFreezes ||
                          fault == Fault::kMissing ||
                          fault == Fault::kDuplicate;
      if (hangs_ || !stalls)
        world_.faults[static_cast<uint64_t>(Below(steps))] = fault;
    }
  }

  std::mt19937_64 random_;
  World world_;
  std::vector<std::vector<const Entry*>> entries_;  // By BinaryId.
  bool in_process_ = false;
  bool hangs_ = false;  // Limits are set, so things may hang.
  int misbehaviour_ = 1;
  int rule_odds_ = 1;
};

}  // namespace

std::vector<TestId> World::Inside(TestId entry) const {
  const std::vector<Test>& tests = record.catalog.tests;
  std::vector<TestId> inside;
  for (TestId test = 0; test < tests.size(); ++test) {
    if (tests[test].way == Way::kInsideEntry &&
        tests[test].entry == tests[entry].entry)
      inside.push_back(test);
  }
  return inside;
}

Catalog World::ListingOf(BinaryId binary) const {
  Catalog all = record.catalog.Only(binary);
  if (unlisted_inside.count(binary) == 0) return all;
  Catalog listing;
  listing.binaries = all.binaries;
  for (const Test& test : all.tests) {
    if (test.way != Way::kAsEntry) continue;
    listing.AddSuite(all.suites[test.suite].name, std::nullopt);
    Test& copy = listing.AddTest(test.name, "", 0);
    copy.way = test.way;
    copy.entry = test.entry;
  }
  return listing;
}

World GenerateGraph(uint64_t seed) { return Generator(seed).GenerateGraph(); }

World GenerateWorld(uint64_t seed) {
  World world = Generator(seed).Generate();
  if (world.record.repeat == 1 && !world.plan.in_process && !world.plan.order &&
      seed % 2 == 0)
    world.listing_time = 3ms * (seed % 11);
  for (Binary& binary : world.record.catalog.binaries) {
    if (seed % 3 == 0) binary.load_time = world.start_up;
  }
  return world;
}

}  // namespace gtest_parallel::internal
