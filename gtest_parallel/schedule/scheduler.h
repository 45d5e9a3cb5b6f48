// Decides which worker runs what. The aim is to end as near to total work over
// workers as the rules allow, while a test costs no round trip and a suite's
// set-up is seldom paid twice. The whole policy, and where it lies:
//
// Units (grouping.h). Tests that wait or are leased together make a unit. Rules
// decide which must stay together, and what a unit needs: locks, CPUs, the
// serial phase, a process of its own. With a history, notable tests get units
// of their own, and death tests, recent failures and the longest go first.
//
// Lanes (backlog.h). Units with the same needs wait in one lane, so a search
// for work never scans past work that cannot run. Serial lanes open when all
// else is done. Among the lanes that a free worker could take, those that a
// build tree ranks higher come first; then guarded ones, as they can least be
// made up for later; then those that need no new process; then the binary with
// the most left.
//
// Leases (portion.h). Work is assigned to a slot (slot.h) first, and a process
// is then started or reused for it. A lasting worker takes whole suites, up to
// a small share of what is left. That is safe however wrong the estimates
// (estimates.h) are, since the unstarted tail of its lease can be taken back. A
// batch cannot, and pays a start-up, so batches shrink as the run goes on, down
// to the size at which starting would cost more than sharing gains.
//
// Slow tests tend to stand together. So where a suite of unknown times is
// divided, each batch gets tests from all over it.
//
// The last batches have nothing after them to even them out. So if nothing is
// known of their suites, and set-ups have been cheap, each suite is dealt out
// among them.
//
// A binary whose first process has stood by (Binary::load_time) gets a second
// only when its tests seem, or prove, to take longer than starting one.
//
// While binaries are still being listed, those are taken to be like the ones so
// far, nothing is shared, and the serial phase waits.
//
// Entries are forked from a start-up that each worker pays once. So a worker
// keeps to its binary, and then takes one that no other has, unless an entry
// waits that is long enough to lengthen the run.
//
// Resources (bookings.h). Their slots are booked as a process starts, and freed
// when its last hook has ended. So one that holds any never waits idle.
//
// Sharing (sharing.h). A worker that finds the lanes empty takes over the tail
// of a busy one's lease, if the later of the two then ends sooner, counting the
// start-up and the set-ups that the move would repeat.

#ifndef GTEST_PARALLEL_SCHEDULE_SCHEDULER_H_
#define GTEST_PARALLEL_SCHEDULE_SCHEDULER_H_

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gtest_parallel/schedule/backlog.h"
#include "gtest_parallel/schedule/bookings.h"
#include "gtest_parallel/schedule/grouping.h"
#include "gtest_parallel/schedule/pool.h"
#include "gtest_parallel/schedule/slot.h"

namespace gtest_parallel::internal {

class Scheduler {
 public:
  Scheduler(const Catalog& catalog, const Plan& plan,
            const Estimates& estimates, Pool& pool);

  Slot& SlotOf(int worker) { return slots_[static_cast<size_t>(worker)]; }
  const Slot& SlotOf(int worker) const {
    return slots_[static_cast<size_t>(worker)];
  }
  template <typename Predicate>
  bool AnySlot(const Predicate& holds) const {
    return std::any_of(slots_.begin(), slots_.end(), holds);
  }
  const Backlog& backlog() const { return backlog_; }
  Grouping& grouping() { return grouping_; }
  Bookings& bookings() { return bookings_; }
  // Takes the run's resources from a file that an entry has written. Only the
  // first call counts, and nothing is booked before it.
  void AdoptResources(const std::string& file) {
    if (!std::exchange(has_adopted_resources_, true))
      bookings_ = Bookings(pool_.ResourcesIn(file));
  }
  bool HooksAreRunning() const {
    return AnySlot([](const Slot& slot) { return slot.hooks_running > 0; });
  }

  // Takes in a binary that has been listed during the run, and learns how many
  // are being listed now.
  void Admit(BinaryId binary) { grouping_.Admit(binary); }
  void Expect(size_t unlisted) { unlisted_ = unlisted; }
  // So many CPUs are the listing's. False if that is no news.
  bool SetCpusAside(int cpus) {
    return std::exchange(cpus_aside_, cpus) != cpus;
  }
  // Those that neither the listing nor any slot is using.
  int FreeCpus() const;

  void Queue(const Request& request);
  // Puts tests that never started at the head of the queue.
  void Requeue(const Unit& unit);
  void ReleaseDue(Duration now) { backlog_.ReleaseDue(now); }

  // Finds a unit for a slot that has none: from the queue, or from another
  // lease.
  bool AssignQueued(int worker, Duration now);
  bool AssignShared(int worker, Duration now);
  // Whether the process can run `unit`, or must make way for a new process.
  bool Fits(const SlotProcess& process, const Unit& unit) const;
  // Whether work that the slot's idle process could run may yet turn up.
  bool MayBeNeeded(int worker) const;
  // Whether a free worker may find work later, though nothing else happens.
  bool IsWorthTryingAgain(Duration now) const;

  // False if the slot's lease holds no such test to start next.
  bool NoteStart(int worker, TestId test);
  // Takes back what the slot has not claimed; nothing, from a batch under way.
  Unit TakeBack(int worker);
  // Empties the slot of its unit, and returns the tests that never started.
  Unit Vacate(int worker);

  // Takes the suite's unclaimed tests out of the queue and of the leases, from
  // the units that `may_divide` picks. Returns one unit for each iteration.
  std::vector<Unit> Recall(SuiteId suite,
                           const std::function<bool(const Unit&)>& may_divide);
  // From now on one process runs all of the suite; `host`'s, if it has begun
  // to.
  void KeepWhole(SuiteId suite, std::optional<int> host);
  bool IsKeptWhole(SuiteId suite) const { return grouping_.IsKeptWhole(suite); }
  // Takes the queued units of one binary, or of all.
  std::vector<Unit> Drain(std::optional<BinaryId> binary);

  // The slot runs no more tests: of `binary`, or at all.
  void Retire(int worker, std::optional<BinaryId> binary);
  // Whether new processes may be started for the binary.
  void AllowStarts(BinaryId binary, bool allowed) {
    starts_allowed_[binary] = allowed;
  }
  bool CanAnySlotRun(BinaryId binary) const;

 private:
  bool CanRun(const Slot& slot, BinaryId binary) const;
  int CpusOf(const Needs& needs) const {
    return needs.serial ? plan_.workers : needs.cpus;
  }
  // Whether its process has what the unit needs, or a new one could get it.
  bool CanEquip(int worker, const Needs& needs) const;
  bool CanTake(int worker, const Needs& needs) const;
  bool MayFinishAlone(const Slot& slot, Duration now) const;
  bool IsLeftToAnother(int worker, const Needs& needs, Duration now) const;
  std::optional<int> SerialHost(BinaryId binary) const;
  const Backlog::Rank* WithFewestStartUps(int worker,
                                          const Backlog::Rank& best) const;
  bool IsShareable(const Slot& slot) const;
  bool IsFirstSerialLane(const Needs& needs) const;
  bool Share(int from, int worker, Duration now);
  // Cuts the lease to `keep` tests, or as few as can be, and returns how many.
  size_t Shorten(const Slot& slot, size_t keep);
  Unit CutTail(Slot& slot, size_t keep);
  void Assign(int worker, Unit unit);

  const Catalog& catalog_;
  const Plan& plan_;
  const Estimates& estimates_;
  Pool& pool_;
  Grouping grouping_;
  Backlog backlog_;
  Bookings bookings_;
  bool has_adopted_resources_ = false;
  std::vector<Slot> slots_;
  std::vector<bool> starts_allowed_;  // By BinaryId.
  std::vector<bool> has_begun_;  // Likewise: some unit of it has been assigned.
  std::set<std::string> held_locks_;
  int cpus_in_use_ = 0;
  int cpus_aside_ = 0;
  size_t unlisted_ = 0;
  Duration added_weight_{};
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SCHEDULE_SCHEDULER_H_
