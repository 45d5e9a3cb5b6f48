// The units that no worker holds. Those with the same needs wait in one lane,
// so finding work that can run never scans past work that cannot.

#ifndef GTEST_PARALLEL_SCHEDULE_BACKLOG_H_
#define GTEST_PARALLEL_SCHEDULE_BACKLOG_H_

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/time.h"
#include "gtest_parallel/schedule/estimates.h"
#include "gtest_parallel/schedule/plan.h"
#include "gtest_parallel/schedule/unit.h"

namespace gtest_parallel::internal {

class Backlog {
 public:
  struct Lane {
    std::deque<Unit> units;  // Never empty.
    Duration weight{};
    Duration urgency{};  // The weight of its Rank.
  };
  using Lanes = std::map<Needs, Lane>;

  // How much one lease may take from a lane. It always gets at least one test.
  struct Portion {
    Duration weight = kNever;
    size_t tests = 1;
    // Whether to stop within a suite to keep to `weight`.
    bool divide_suites = false;
    // Then unlike units may share it, since each lease costs a process.
    bool is_batch = false;
    // If above 1, the lane is first dealt out into so many whole units.
    size_t hands = 1;
  };

  // How much a lane should start first, whichever worker asks: by its cost, by
  // being awaited, by being guarded, and by its weight.
  struct Rank {
    std::tuple<double, bool, bool> urgency;
    Duration weight{};
    const Needs* needs = nullptr;

    // The highest first.
    bool operator<(const Rank& other) const {
      return std::tie(other.urgency, other.weight, *needs) <
             std::tie(urgency, weight, *other.needs);
    }
  };

  Backlog(const Catalog& catalog, const Plan& plan, const Estimates& estimates)
      : catalog_(catalog), plan_(plan), estimates_(estimates) {}

  void PushBack(std::vector<Unit> units);
  void PushFront(std::vector<Unit> units);
  // Holds the units until ReleaseDue reaches `due`.
  void Delay(std::vector<Unit> units, Duration due);
  void ReleaseDue(Duration now);
  Duration NextDue() const {
    return delayed_.empty() ? kNever : delayed_.begin()->first;
  }

  const Lanes& lanes() const { return lanes_; }
  // Of all lanes, and of one binary's.
  const std::set<Rank>& ranks() const { return ranks_; }
  const std::set<Rank>& RanksOf(BinaryId binary) const;
  // Of all that waits in a lane outside the serial phase.
  Duration ParallelWeight() const { return parallel_weight_; }
  bool HasParallelWork() const;
  bool HasWorkOf(BinaryId binary) const;
  bool IsEmpty() const { return lanes_.empty() && delayed_.empty(); }

  Unit Take(const Needs& needs, const Portion& portion);
  // Removes and returns the units, delayed ones too, that `wanted` picks.
  std::vector<Unit> Extract(const std::function<bool(const Unit&)>& wanted);

 private:
  // Takes the lane out of the ranks, and puts it back unless it is empty.
  void Weigh(Lanes::iterator lane, Duration change);
  void Deal(std::deque<Unit>& units, size_t hands) const;
  void Mix(std::deque<Unit>& units, const Portion& portion) const;
  void MoveTests(Unit& from, Unit& to, const Portion& portion) const;

  const Catalog& catalog_;
  const Plan& plan_;
  const Estimates& estimates_;
  Lanes lanes_;
  std::set<Rank> ranks_;
  std::map<BinaryId, std::set<Rank>> ranks_by_binary_;
  Duration parallel_weight_{};
  std::multimap<Duration, Unit> delayed_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SCHEDULE_BACKLOG_H_
