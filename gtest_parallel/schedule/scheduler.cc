#include "gtest_parallel/schedule/scheduler.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "gtest_parallel/schedule/portion.h"
#include "gtest_parallel/schedule/sharing.h"

namespace gtest_parallel::internal {
namespace {

bool Holds(const Catalog& catalog, const Unit& unit, SuiteId suite) {
  return std::any_of(unit.tests.begin(), unit.tests.end(), [&](TestId test) {
    return catalog.tests[test].suite == suite;
  });
}

}  // namespace

Scheduler::Scheduler(const Catalog& catalog, const Plan& plan,
                     const Estimates& estimates, Pool& pool)
    : catalog_(catalog),
      plan_(plan),
      estimates_(estimates),
      pool_(pool),
      grouping_(catalog, plan, estimates),
      backlog_(catalog, plan, estimates),
      bookings_(plan.resources.value_or(std::vector<Resource>())),
      slots_(static_cast<size_t>(plan.workers)),
      starts_allowed_(catalog.binaries.size(), true),
      has_begun_(catalog.binaries.size()) {}

int Scheduler::FreeCpus() const {
  int free = plan_.workers - cpus_in_use_ - cpus_aside_;
  for (const Slot& slot : slots_) {
    // A process that is on its way out may still hold what another would need.
    const bool is_leaving =
        slot.process ? !slot.process->wants_lease : slot.hooks_running > 0;
    if (!slot.unit && is_leaving) --free;
  }
  return free;
}

void Scheduler::Queue(const Request& request) {
  std::vector<Unit> units = grouping_.Group(request);
  if (request.due) return backlog_.Delay(std::move(units), *request.due);
  if (request.prioritise) grouping_.Prioritise(units);
  for (const Unit& unit : units)
    added_weight_ = Later(added_weight_, unit.weight);
  backlog_.PushBack(std::move(units));
}

void Scheduler::Requeue(const Unit& unit) {
  backlog_.PushFront(grouping_.Group(
      {unit.OwnTests(), unit.iteration, unit.attempt, unit.purpose}));
}

bool Scheduler::CanRun(const Slot& slot, BinaryId binary) const {
  return slot.CanRun(binary) &&
         (starts_allowed_[binary] ||
          (slot.process && slot.process->binary == binary));
}

bool Scheduler::CanAnySlotRun(BinaryId binary) const {
  return AnySlot([&](const Slot& slot) { return CanRun(slot, binary); });
}

std::optional<int> Scheduler::SerialHost(BinaryId binary) const {
  std::optional<int> replacement;
  for (int worker = 0; worker < plan_.workers; ++worker) {
    const Slot& slot = SlotOf(worker);
    if (!CanRun(slot, binary)) continue;
    if (!slot.has_crashed) return worker;
    if (!replacement) replacement = worker;
  }
  return replacement;
}

bool Scheduler::CanEquip(int worker, const Needs& needs) const {
  const std::optional<SlotProcess>& process = SlotOf(worker).process;
  return needs.equipment.uses.empty() ||
         (process && process->binary == needs.binary &&
          process->equipment == needs.equipment) ||
         bookings_.Find(needs.equipment.uses);
}

bool Scheduler::CanTake(int worker, const Needs& needs) const {
  if (!CanRun(SlotOf(worker), needs.binary) || !CanEquip(worker, needs) ||
      cpus_in_use_ + cpus_aside_ + CpusOf(needs) > plan_.workers ||
      needs.host.value_or(worker) != worker)
    return false;
  if (!needs.serial) {
    return std::none_of(
        needs.locks.begin(), needs.locks.end(),
        [&](const std::string& lock) { return held_locks_.count(lock) > 0; });
  }
  // Other processes must be gone: their Environments and suites are still set
  // up, and may hold the very thing that the test is serial for.
  const auto processes =
      std::count_if(slots_.begin(), slots_.end(),
                    [](const Slot& slot) { return slot.process.has_value(); });
  return unlisted_ == 0 && !backlog_.HasParallelWork() &&
         processes == (SlotOf(worker).process ? 1 : 0) &&
         SerialHost(needs.binary) == worker;
}

bool Scheduler::MayFinishAlone(const Slot& slot, Duration now) const {
  const std::optional<SlotProcess>& process = slot.process;
  return process && process->lasting && !process->spent && !process->leaving &&
         now - process->started < catalog_.binaries[process->binary].load_time;
}

bool Scheduler::IsLeftToAnother(int worker, const Needs& needs,
                                Duration now) const {
  if (const std::optional<int> first =
          catalog_.binaries[needs.binary].first_worker;
      first && *first != worker && *first < plan_.workers &&
      !has_begun_[needs.binary] && !SlotOf(*first).unit &&
      CanTake(*first, needs))
    return true;
  const Duration load_time = catalog_.binaries[needs.binary].load_time;
  const std::optional<SlotProcess>& own = SlotOf(worker).process;
  return load_time > Duration() && !needs.host &&
         !(own && own->binary == needs.binary) &&
         backlog_.lanes().at(needs).weight < load_time &&
         AnySlot([&](const Slot& slot) {
           return MayFinishAlone(slot, now) &&
                  slot.process->binary == needs.binary;
         });
}

const Backlog::Rank* Scheduler::WithFewestStartUps(
    int worker, const Backlog::Rank& best) const {
  const Unit& first = backlog_.lanes().at(*best.needs).units.front();
  if (!plan_.forks_entries || !first.runs_entry ||
      first.weight * 4 * plan_.workers > backlog_.ParallelWeight())
    return &best;
  const auto is_as_good = [&](const Backlog::Rank& rank) {
    return rank.urgency == best.urgency && CanTake(worker, *rank.needs) &&
           backlog_.lanes().at(*rank.needs).units.front().runs_entry;
  };
  if (const std::optional<BinaryId> last = SlotOf(worker).last_binary) {
    for (const Backlog::Rank& rank : backlog_.RanksOf(*last)) {
      if (is_as_good(rank)) return &rank;
    }
  }
  int looked = 0;
  for (const Backlog::Rank& rank : backlog_.ranks()) {
    if (++looked > plan_.workers) break;
    if (is_as_good(rank) && !AnySlot([&](const Slot& slot) {
          return slot.last_binary == rank.needs->binary;
        }))
      return &rank;
  }
  return &best;
}

bool Scheduler::AssignQueued(int worker, Duration now) {
  const std::optional<SlotProcess>& process = SlotOf(worker).process;
  const auto first_of = [&](const std::set<Backlog::Rank>& ranks) {
    const auto found = std::find_if(
        ranks.begin(), ranks.end(), [&](const Backlog::Rank& rank) {
          return CanTake(worker, *rank.needs) &&
                 !IsLeftToAnother(worker, *rank.needs, now);
        });
    return found == ranks.end() ? nullptr : &*found;
  };
  const Backlog::Rank* best = first_of(backlog_.ranks());
  if (best == nullptr) return false;
  if (process) {
    // It needs no new process.
    const Backlog::Rank* const own =
        first_of(backlog_.RanksOf(process->binary));
    if (own != nullptr && own->urgency == best->urgency) best = own;
  } else if (plan_.workers > 1) {
    best = WithFewestStartUps(worker, *best);
  }
  const Needs needs = *best->needs;
  const Duration coming =
      FromSeconds(ToSeconds(added_weight_) * static_cast<double>(unlisted_) /
                  static_cast<double>(std::max<size_t>(
                      catalog_.binaries.size() - unlisted_, 1)));
  Assign(worker, backlog_.Take(needs, PortionFor(needs, backlog_, coming,
                                                 catalog_, plan_, estimates_)));
  return true;
}

void Scheduler::Assign(int worker, Unit unit) {
  held_locks_.insert(unit.needs.locks.begin(), unit.needs.locks.end());
  cpus_in_use_ += CpusOf(unit.needs);
  has_begun_[unit.needs.binary] = true;
  SlotOf(worker).last_binary = unit.needs.binary;
  SlotOf(worker).unit = std::move(unit);
}

Unit Scheduler::Vacate(int worker) {
  Slot& slot = SlotOf(worker);
  if (!slot.unit) return {};
  Unit rest = CutTail(slot, slot.started);
  for (const std::string& lock : rest.needs.locks) held_locks_.erase(lock);
  cpus_in_use_ -= CpusOf(rest.needs);
  slot.unit.reset();
  slot.given = false;
  slot.started = 0;
  return rest;
}

Unit Scheduler::CutTail(Slot& slot, size_t keep) {
  std::vector<TestId>& tests = slot.unit->tests;
  Unit tail = slot.unit->EmptyCopy();
  tail.tests.assign(tests.begin() + static_cast<ptrdiff_t>(keep), tests.end());
  tests.resize(keep);
  for (const TestId test : tail.tests) tail.weight += estimates_.Weight(test);
  slot.unit->weight -= tail.weight;
  return tail;
}

Unit Scheduler::TakeBack(int worker) {
  Slot& slot = SlotOf(worker);
  if (!slot.given) return Vacate(worker);
  return CutTail(slot, Shorten(slot, slot.started));
}

size_t Scheduler::Shorten(const Slot& slot, size_t keep) {
  const size_t all = slot.unit->tests.size();
  if (!slot.given || keep == all) return keep;
  return slot.process->lasting
             ? std::clamp(pool_.TakeBack(slot.process->id, keep), keep, all)
             : all;
}

bool Scheduler::NoteStart(int worker, TestId test) {
  Slot& slot = SlotOf(worker);
  if (!slot.given || slot.Unstarted() == 0) return false;
  // A batch runs in GoogleTest's order, which need not be the lease's.
  const auto next =
      slot.unit->tests.begin() + static_cast<ptrdiff_t>(slot.started);
  const auto end = slot.process->lasting ? next + 1 : slot.unit->tests.end();
  const auto found = std::find(next, end, test);
  if (found == end) return false;
  std::iter_swap(next, found);
  ++slot.started;
  slot.unit->weight -= estimates_.Weight(test);
  return true;
}

bool Scheduler::Fits(const SlotProcess& process, const Unit& unit) const {
  if (plan_.in_process) return true;
  if (process.spent || process.binary != unit.needs.binary ||
      process.runs_entry != unit.runs_entry ||
      !(process.equipment == unit.needs.equipment))
    return false;
  if (plan_.process_per_iteration && process.iteration != unit.iteration)
    return false;
  // Threads that ordinary tests leave behind make death tests unsafe. Stock
  // GoogleTest takes that risk from the second iteration on.
  const bool death_tests_first =
      unit.death_tests && unit.iteration == process.iteration && !plan_.order;
  return !(unit.NeedsFreshProcess() && process.had_lease) &&
         !(death_tests_first && process.ran_ordinary_tests);
}

bool Scheduler::IsShareable(const Slot& slot) const {
  // A given order is an experiment: each group stays in its own process.
  if (unlisted_ > 0 || slot.Unstarted() == 0 || slot.unit->needs.serial ||
      slot.unit->needs.host || plan_.order)
    return false;
  return !slot.given || (slot.process->lasting && !slot.unit->whole &&
                         !slot.unit->needs.IsGuarded());
}

bool Scheduler::IsWorthTryingAgain(Duration now) const {
  return AnySlot([&](const Slot& slot) {
    return IsShareable(slot) || MayFinishAlone(slot, now);
  });
}

bool Scheduler::AssignShared(int worker, Duration now) {
  constexpr size_t kMostTries = 8;
  std::vector<std::pair<Duration, int>> candidates;
  for (int other = 0; other < plan_.workers; ++other) {
    const Slot& slot = SlotOf(other);
    if (!IsShareable(slot) ||
        !CanRun(SlotOf(worker), slot.unit->needs.binary) ||
        !CanEquip(worker, slot.unit->needs))
      continue;
    const Duration busy_for =
        slot.process ? now - slot.process->busy_since : Duration();
    candidates.emplace_back(
        -busy_for - estimates_.Time(slot.unit->needs.binary, slot.unit->weight),
        other);
  }
  const auto last = candidates.begin() + static_cast<ptrdiff_t>(std::min(
                                             kMostTries, candidates.size()));
  std::partial_sort(candidates.begin(), last, candidates.end());
  return std::any_of(candidates.begin(), last, [&](const auto& candidate) {
    return Share(candidate.second, worker, now);
  });
}

bool Scheduler::Share(int from, int worker, Duration now) {
  Slot& busy = SlotOf(from);
  const std::optional<SlotProcess>& process = SlotOf(worker).process;
  const bool ready = process && Fits(*process, *busy.unit);
  if (!process && IsStalledAtStart(busy, estimates_, now)) {
    Assign(worker, Vacate(from));
    return true;
  }
  if (busy.unit->whole || busy.unit->needs.IsGuarded()) {
    // It waits for a process, and here is one.
    if (ready) Assign(worker, Vacate(from));
    return ready;
  }
  if (cpus_in_use_ == plan_.workers) return false;
  Helper helper;
  helper.has_process = process.has_value();
  helper.start_up =
      ready
          ? Duration()
          : estimates_.StartUp(busy.unit->needs.binary)
                .value_or(catalog_.binaries[busy.unit->needs.binary].load_time);
  helper.suite = ready ? process->suite : std::nullopt;
  size_t keep = TestsToKeep(busy, helper, catalog_, estimates_, now);
  // One process that is starting is as good as another.
  if (!busy.given && !ready) keep = std::max<size_t>(keep, 1);
  keep = Shorten(busy, keep);
  if (keep == busy.unit->tests.size()) return false;
  Assign(worker, keep == 0 && !busy.given ? Vacate(from) : CutTail(busy, keep));
  return true;
}

bool Scheduler::MayBeNeeded(int worker) const {
  const Equipment& equipment = SlotOf(worker).process->equipment;
  if (!equipment.uses.empty()) return false;
  const BinaryId binary = SlotOf(worker).process->binary;
  const std::set<Backlog::Rank>& ranks = backlog_.RanksOf(binary);
  const auto queued = [&](const Backlog::Rank& rank) {
    const Needs& needs = *rank.needs;
    return (needs.serial ? unlisted_ == 0 && SerialHost(binary) == worker &&
                               IsFirstSerialLane(needs)
                         : needs.host.value_or(worker) == worker);
  };
  const auto shareable = [&](const Slot& slot) {
    return IsShareable(slot) && slot.unit->needs.binary == binary &&
           slot.unit->needs.equipment == equipment &&
           !slot.unit->NeedsFreshProcess();
  };
  return std::any_of(ranks.begin(), ranks.end(), queued) || AnySlot(shareable);
}

bool Scheduler::IsFirstSerialLane(const Needs& needs) const {
  // Two hosts that each waited for the other to go would wait for ever.
  const auto& lanes = backlog_.lanes();
  return std::find_if(lanes.begin(), lanes.end(), [](const auto& entry) {
           return entry.first.serial;
         })->first == needs;
}

std::vector<Unit> Scheduler::Recall(
    SuiteId suite, const std::function<bool(const Unit&)>& may_divide) {
  const auto wanted = [&](const Unit& unit) {
    return !unit.runs_entry && may_divide(unit) && Holds(catalog_, unit, suite);
  };
  for (int worker = 0; worker < plan_.workers; ++worker) {
    const Slot& slot = SlotOf(worker);
    if (slot.unit && wanted(*slot.unit)) Requeue(TakeBack(worker));
  }
  std::map<int64_t, Unit> by_iteration;
  for (Unit& unit : backlog_.Extract(wanted)) {
    unit.tests = unit.OwnTests();
    unit.lead_in.clear();
    const auto others = std::stable_partition(
        unit.tests.begin(), unit.tests.end(),
        [&](TestId test) { return catalog_.tests[test].suite == suite; });
    Unit& found = by_iteration.try_emplace(unit.iteration, unit.EmptyCopy())
                      .first->second;
    found.tests.insert(found.tests.end(), unit.tests.begin(), others);
    unit.tests.erase(unit.tests.begin(), others);
    Requeue(unit);
  }
  std::vector<Unit> units;
  units.reserve(by_iteration.size());
  for (auto& [iteration, unit] : by_iteration) units.push_back(std::move(unit));
  return units;
}

void Scheduler::KeepWhole(SuiteId suite, std::optional<int> host) {
  // Reruns keep their delays, and a `together` rule keeps its group.
  std::vector<Unit> units = Recall(suite, [&](const Unit& unit) {
    return unit.attempt == 1 && !unit.tests.empty() &&
           !plan_.policies.For(unit.tests.front()).together;
  });
  for (int worker = 0; worker < plan_.workers; ++worker) {
    if (SlotOf(worker).unit && Holds(catalog_, *SlotOf(worker).unit, suite))
      host = worker;
  }
  if (host && !SlotOf(*host).CanRun(catalog_.suites[suite].binary))
    host.reset();
  grouping_.KeepWhole(suite, host);
  for (Unit& unit : units) {
    std::sort(unit.tests.begin(), unit.tests.end());
    Requeue(unit);
  }
}

std::vector<Unit> Scheduler::Drain(std::optional<BinaryId> binary) {
  if (binary && !backlog_.HasWorkOf(*binary)) return {};
  return backlog_.Extract([&](const Unit& unit) {
    return binary.value_or(unit.needs.binary) == unit.needs.binary;
  });
}

void Scheduler::Retire(int worker, std::optional<BinaryId> binary) {
  if (binary) {
    SlotOf(worker).retired_from.insert(*binary);
  } else {
    SlotOf(worker).retired = true;
  }
  if (!grouping_.ForgetHost(worker)) return;
  for (const Unit& unit : backlog_.Extract(
           [&](const Unit& queued) { return queued.needs.host == worker; }))
    Requeue(unit);
}

}  // namespace gtest_parallel::internal
