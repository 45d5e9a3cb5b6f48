#include "gtest_parallel/schedule/backlog.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "gtest_parallel/schedule/grouping.h"

namespace gtest_parallel::internal {

void Backlog::Weigh(Lanes::iterator lane, Duration change) {
  const Needs& needs = lane->first;
  const BinaryPolicy& policy = plan_.For(needs.binary);
  const bool in_order = plan_.workers == 1 || needs.serial;
  const double cost = plan_.failed_last_time.count(needs.binary) > 0
                          ? std::numeric_limits<double>::infinity()
                          : policy.cost;
  const auto rank = [&] {
    return Rank{{cost, policy.is_awaited && !in_order,
                 needs.IsGuarded() || !needs.equipment.uses.empty()},
                lane->second.urgency,
                &needs};
  };
  const Rank old = rank();
  const std::deque<Unit>& units = lane->second.units;
  lane->second.weight += change;
  if (plan_.quickest_first && !needs.serial && !units.empty()) {
    lane->second.urgency = -units.front().weight;
  } else if (!in_order) {
    lane->second.urgency = lane->second.weight;
  }
  if (!needs.serial) parallel_weight_ += change;
  for (std::set<Rank>* ranks : {&ranks_, &ranks_by_binary_[needs.binary]}) {
    ranks->erase(old);
    if (!lane->second.units.empty()) ranks->insert(rank());
  }
}

const std::set<Backlog::Rank>& Backlog::RanksOf(BinaryId binary) const {
  static const auto& none = *new std::set<Rank>;
  const auto ranks = ranks_by_binary_.find(binary);
  return ranks == ranks_by_binary_.end() ? none : ranks->second;
}

void Backlog::PushBack(std::vector<Unit> units) {
  for (Unit& unit : units) {
    const auto lane = lanes_.try_emplace(unit.needs).first;
    Weigh(lane, lane->second.units.emplace_back(std::move(unit)).weight);
  }
}

void Backlog::PushFront(std::vector<Unit> units) {
  for (auto unit = units.rbegin(); unit != units.rend(); ++unit) {
    const auto lane = lanes_.try_emplace(unit->needs).first;
    Weigh(lane, lane->second.units.emplace_front(std::move(*unit)).weight);
  }
}

void Backlog::Delay(std::vector<Unit> units, Duration due) {
  for (Unit& unit : units) delayed_.emplace(due, std::move(unit));
}

void Backlog::ReleaseDue(Duration now) {
  std::vector<Unit> due;
  while (NextDue() <= now)
    due.push_back(std::move(delayed_.extract(delayed_.begin()).mapped()));
  PushFront(std::move(due));
}

bool Backlog::HasParallelWork() const {
  return parallel_weight_ > Duration() ||
         std::any_of(delayed_.begin(), delayed_.end(), [](const auto& entry) {
           return !entry.second.needs.serial;
         });
}

bool Backlog::HasWorkOf(BinaryId binary) const {
  return !RanksOf(binary).empty() ||
         std::any_of(delayed_.begin(), delayed_.end(), [&](const auto& entry) {
           return entry.second.needs.binary == binary;
         });
}

// If the first suite is to be divided, and none knows its slow tests: puts them
// in the order of their places' bits reversed. Of 8 neighbours, one then lies
// in each eighth.
void Backlog::Mix(std::deque<Unit>& units, const Portion& portion) const {
  const Unit& first = units.front();
  const SuiteId suite = catalog_.tests[first.tests.front()].suite;
  std::vector<TestId> tests;
  Duration weight{};
  auto end = units.begin();
  for (; end != units.end() && tests.size() < 4 * kMostTestsPerUnit; ++end) {
    if (end->is_mixed || end->whole || end->NeedsFreshProcess() ||
        end->iteration != first.iteration || end->purpose != first.purpose ||
        end->has_locks != first.has_locks ||
        catalog_.tests[end->tests.front()].suite != suite ||
        estimates_.Knows(end->tests.front()))
      break;
    tests.insert(tests.end(), end->tests.begin(), end->tests.end());
    weight += end->weight;
  }
  if (tests.empty() || weight - weight / 3 <= portion.weight) return;

  std::vector<size_t> places = {0};
  while (places.size() < tests.size()) {
    for (size_t& place : places) place *= 2;
    for (size_t index = 0, size = places.size(); index < size; ++index)
      places.push_back(places[index] + 1);
  }
  Unit mixed = first.EmptyCopy();
  mixed.is_mixed = true;
  mixed.weight = weight;
  for (const size_t place : places) {
    if (place < tests.size()) mixed.tests.push_back(tests[place]);
  }
  units.erase(units.begin(), end);
  units.push_front(std::move(mixed));
}

void Backlog::MoveTests(Unit& from, Unit& to, const Portion& portion) const {
  // A suite that nearly fits is not worth a second set-up.
  const bool divide =
      portion.divide_suites && from.weight - from.weight / 3 > portion.weight;
  auto next = from.tests.begin();
  for (; next != from.tests.end(); ++next) {
    const Duration weight = estimates_.Weight(*next);
    const bool full = to.tests.size() >= portion.tests ||
                      (divide && to.weight + weight > portion.weight);
    if (full && !from.whole && !to.tests.empty()) break;
    to.tests.push_back(*next);
    to.weight += weight;
    from.weight -= weight;
  }
  from.tests.erase(from.tests.begin(), next);
}

void Backlog::Deal(std::deque<Unit>& units, size_t hands) const {
  // Each that gets a part of a suite pays for its set-up.
  const size_t parts = std::min<size_t>(hands, 4);
  std::deque<Unit> dealt(hands, units.front().EmptyCopy());
  size_t first = 0;
  for (const Unit& unit : units) {
    for (size_t index = 0; index < unit.tests.size(); ++index) {
      Unit& hand = dealt[(first + index % parts) % hands];
      hand.tests.push_back(unit.tests[index]);
      hand.weight += estimates_.Weight(unit.tests[index]);
      hand.has_locks = hand.has_locks || unit.has_locks;
      hand.whole = true;
    }
    first += std::min(parts, unit.tests.size());
  }
  while (dealt.back().tests.empty()) dealt.pop_back();
  units = std::move(dealt);
}

Unit Backlog::Take(const Needs& needs, const Portion& portion) {
  const auto entry = lanes_.find(needs);
  std::deque<Unit>& units = entry->second.units;
  if (portion.hands > 1) Deal(units, portion.hands);
  if (portion.divide_suites) Mix(units, portion);
  const bool is_mixed = units.front().is_mixed;
  Unit taken = units.front().EmptyCopy();
  // A batch runs in GoogleTest's order, whichever of its tests is urgent.
  const auto is_urgent = [&](const Unit& unit) {
    return plan_.failed_last_time.count(needs.binary) > 0 &&
           plan_.hints.failed[unit.tests.front()];
  };
  const auto can_join = [&](const Unit& next) {
    const bool alike =
        next.iteration == taken.iteration && next.purpose == taken.purpose &&
        is_urgent(next) == is_urgent(taken) &&
        (portion.is_batch || (next.death_tests == taken.death_tests &&
                              next.has_locks == taken.has_locks));
    const bool plain = !next.whole && !taken.whole &&
                       !next.NeedsFreshProcess() && !taken.NeedsFreshProcess();
    return alike && plain && taken.weight + next.weight <= portion.weight;
  };
  do {
    MoveTests(units.front(), taken, portion);
    if (!units.front().tests.empty()) break;
    units.pop_front();
  } while (!units.empty() && can_join(units.front()));
  if (is_mixed) std::sort(taken.tests.begin(), taken.tests.end());
  Weigh(entry, -taken.weight);
  if (units.empty()) lanes_.erase(entry);
  return taken;
}

std::vector<Unit> Backlog::Extract(
    const std::function<bool(const Unit&)>& wanted) {
  std::vector<Unit> extracted;
  std::vector<Unit> kept;
  ranks_.clear();
  ranks_by_binary_.clear();
  for (auto& [needs, lane] : std::exchange(lanes_, {})) {
    for (Unit& unit : lane.units)
      (wanted(unit) ? extracted : kept).push_back(std::move(unit));
  }
  parallel_weight_ = {};
  PushBack(std::move(kept));
  for (auto entry = delayed_.begin(); entry != delayed_.end();) {
    const auto current = entry++;
    if (wanted(current->second))
      extracted.push_back(std::move(delayed_.extract(current).mapped()));
  }
  return extracted;
}

}  // namespace gtest_parallel::internal
