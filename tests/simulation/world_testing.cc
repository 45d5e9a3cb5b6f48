#include "tests/simulation/world_testing.h"

#include <algorithm>
#include <initializer_list>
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
  bool in_process_ = false;
  bool hangs_ = false;  // Limits are set, so things may hang.
  int misbehaviour_ = 1;
  int rule_odds_ = 1;
};

}  // namespace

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
