#include "gtest_parallel/schedule/grouping.h"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

namespace gtest_parallel::internal {
namespace {

enum KeyKind : int {
  kTogether,
  kShiftedSuite,
  kIsolatedSuite,
  kIsolatedSerialSuite,
  kIsolatedTest,
  kIsolatedBinary
};

}  // namespace

Grouping::Grouping(const Catalog& catalog, const Plan& plan,
                   const Estimates& estimates)
    : catalog_(catalog),
      plan_(plan),
      estimates_(estimates),
      groups_(plan.order ? TogetherGroups()
                         : TogetherGroups(catalog, plan.policies)),
      finished_(catalog.tests.size()) {}

bool Grouping::ForgetHost(int worker) {
  bool hosted = false;
  for (auto& [suite, host] : whole_suites_) {
    if (host != worker) continue;
    host.reset();
    hosted = true;
  }
  return hosted;
}

std::optional<Grouping::Key> Grouping::KeyOf(TestId test) const {
  if (plan_.in_process) return std::nullopt;
  const Policy& policy = plan_.policies.For(test);
  const SuiteId suite = catalog_.tests[test].suite;
  if (catalog_.tests[test].way == Way::kAsEntry)
    return Key(kIsolatedTest, test);
  if (policy.together) return Key(kTogether, *policy.together);
  if (IsKeptWhole(suite)) return Key(kShiftedSuite, suite);
  // Whatever a quarantined test does to its process, it does to no other test.
  if (policy.isolation == Isolation::kTest || policy.IsQuarantined())
    return Key(kIsolatedTest, test);
  if (policy.isolation == Isolation::kSuite)
    return Key(policy.serial ? kIsolatedSerialSuite : kIsolatedSuite, suite);
  if (policy.isolation == Isolation::kEntry) return Key(kIsolatedBinary, 0);
  return std::nullopt;
}

void Grouping::Constrain(Unit& unit, TestId test) const {
  const Policy& policy = plan_.policies.For(test);
  Needs& needs = unit.needs;
  unit.has_locks = unit.has_locks || !policy.locks.empty();
  if (plan_.in_process) {
    // The one process runs all; and a batch or a replay, in its own order.
    needs.serial = policy.serial && !plan_.order &&
                   !catalog_.BinaryOf(test).abilities.is_batch;
    return;
  }
  unit.own_process = unit.own_process ||
                     policy.isolation != Isolation::kWorker ||
                     policy.IsQuarantined();
  needs.serial = needs.serial || policy.serial;
  needs.equipment.Cover(policy.equipment);
  // Nothing runs beside a serial test, or beside the only worker.
  if (needs.serial || plan_.workers == 1) {
    needs = {needs.binary, needs.serial, {}, 1, std::nullopt, needs.equipment};
    return;
  }
  needs.cpus = std::max(needs.cpus, std::min(policy.cpus, plan_.workers));
  for (const std::string& lock : policy.locks) InsertLock(lock, needs.locks);
  const auto kept = whole_suites_.find(catalog_.tests[test].suite);
  // A rerun gets a fresh process, so one worker is as good as another.
  if (kept != whole_suites_.end() && unit.attempt == 1)
    needs.host = kept->second;
}

std::vector<Unit> Grouping::Group(const Request& request) const {
  std::vector<Unit> units;
  std::map<Key, size_t> whole_units;
  // Whether `test` can join the last unit: a plain run of one suite's tests.
  const auto continues_run = [&](TestId test) {
    if (units.empty() || units.back().whole ||
        units.back().tests.size() == kMostTestsPerUnit)
      return false;
    const TestId previous = units.back().tests.back();
    return catalog_.tests[previous].suite == catalog_.tests[test].suite &&
           &plan_.policies.For(previous) == &plan_.policies.For(test);
  };
  for (const TestId test : request.tests) {
    const std::optional<Key> key = KeyOf(test);
    size_t index = units.size();
    if (key) {
      index = whole_units.emplace(*key, index).first->second;
    } else if (continues_run(test)) {
      --index;
    }
    if (index == units.size()) {
      Unit& unit = units.emplace_back();
      unit.needs.binary = catalog_.SuiteOf(test).binary;
      unit.iteration = request.iteration;
      unit.attempt = request.attempt;
      unit.purpose = request.purpose;
      unit.runs_entry = catalog_.tests[test].way == Way::kAsEntry;
      unit.whole = key.has_value();
      unit.death_tests = IsDeathTestSuite(catalog_.SuiteOf(test).name);
    }
    Unit& unit = units[index];
    if (key || unit.tests.empty()) Constrain(unit, test);
    unit.tests.push_back(test);
    unit.weight += estimates_.Weight(test);
  }
  for (const auto& [key, index] : whole_units) StartFromTheTop(units[index]);
  return units;
}

void Grouping::StartFromTheTop(Unit& unit) const {
  const std::vector<TestId>* const group = groups_.Of(unit.tests.front());
  if (group == nullptr) return;
  std::set<TestId> wanted(unit.tests.begin(), unit.tests.end());
  unit.tests.clear();
  for (auto next = group->begin(); !wanted.empty(); ++next) {
    if (wanted.erase(*next) == 0) {
      if (!finished_[*next]) continue;
      Constrain(unit, *next);
      unit.lead_in.push_back(*next);
      unit.weight += estimates_.Weight(*next);
    }
    unit.tests.push_back(*next);
  }
  std::sort(unit.lead_in.begin(), unit.lead_in.end());
}

bool Grouping::FailedRecently(TestId test) const {
  return !plan_.hints.failed.empty() && plan_.hints.failed[test];
}

void Grouping::Prioritise(std::vector<Unit>& units) const {
  const Duration total = std::accumulate(
      units.begin(), units.end(), Duration(),
      [](Duration sum, const Unit& unit) { return sum + unit.weight; });
  // A test that started last could lengthen the run by more than 1%.
  const Duration long_test = std::max<Duration>(total / (100 * plan_.workers),
                                                std::chrono::milliseconds(2));
  std::vector<Unit> notable;
  for (Unit& unit : units) {
    if (unit.whole || unit.needs.serial || unit.needs.IsGuarded() ||
        unit.tests.size() == 1)
      continue;
    // A test that leaves its suite pays for the set-up again.
    const Duration overhead =
        estimates_.Overhead(catalog_.tests[unit.tests.front()].suite);
    const auto leaves = [&](TestId test) {
      const Duration weight = estimates_.Weight(test);
      const bool wanted = FailedRecently(test)
                              ? overhead < long_test
                              : weight >= long_test && weight > 10 * overhead;
      if (!wanted) return false;
      Unit& alone = notable.emplace_back(unit.EmptyCopy());
      alone.tests = {test};
      alone.weight = weight;
      unit.weight -= weight;
      return true;
    };
    unit.tests.erase(
        std::remove_if(unit.tests.begin(), unit.tests.end(), leaves),
        unit.tests.end());
  }
  units.insert(units.end(), std::make_move_iterator(notable.begin()),
               std::make_move_iterator(notable.end()));

  // Lower ranks first. Serial tests keep their order, as nothing overlaps them.
  std::vector<std::tuple<bool, bool, Duration, size_t>> ranks;
  for (size_t index = 0; index < units.size(); ++index) {
    const Unit& unit = units[index];
    if (unit.tests.empty()) continue;
    const bool failed =
        std::any_of(unit.tests.begin(), unit.tests.end(),
                    [&](TestId test) { return FailedRecently(test); });
    const Duration length =
        unit.weight +
        estimates_.Overhead(catalog_.tests[unit.tests.front()].suite);
    // A unit that can be divided is as urgent as its longest test, at most.
    const Duration urgency =
        unit.whole || unit.tests.size() == 1
            ? length
            : std::min(length, long_test + length - unit.weight);
    ranks.emplace_back(!unit.death_tests, !failed || unit.needs.serial,
                       unit.needs.serial      ? Duration()
                       : plan_.quickest_first ? length
                       : length < long_test   ? Duration()
                                              : -urgency,
                       index);
  }
  std::sort(ranks.begin(), ranks.end());
  std::vector<Unit> ordered;
  ordered.reserve(ranks.size());
  for (const auto& rank : ranks)
    ordered.push_back(std::move(units[std::get<size_t>(rank)]));
  units = std::move(ordered);
}

}  // namespace gtest_parallel::internal
