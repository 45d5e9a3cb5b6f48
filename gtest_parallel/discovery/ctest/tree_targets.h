#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_TREE_TARGETS_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_TREE_TARGETS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "gtest_parallel/bridge/terms.h"
#include "gtest_parallel/config/rule_matcher.h"
#include "gtest_parallel/discovery/ctest/entry_targets.h"
#include "gtest_parallel/discovery/ctest/groups.h"
#include "gtest_parallel/discovery/ctest/selection.h"
#include "gtest_parallel/model/filter.h"

namespace gtest_parallel::internal {

// Makes the graph of targets that a build tree's chosen entries come to, and
// chooses the tests of each.
//
// By default an entry is one test that its own command runs, and nothing is
// listed. A GoogleTest binary is listed only where its tests are to share our
// processes, or where a filter or a rule may tell them apart by their names.
class TreeTargets {
 public:
  struct Wishes {
    EntryTargets::Surroundings surroundings;
    GoogleTestFlags flags;
    Shard shard;
    std::vector<std::string> gtest_flags;  // For each GoogleTest binary.
    bool is_random = false;                // --schedule-random.
    int cpus = 1;
    Target::CommandFinder find_command;
  };

  // The entries and the choices must outlive it, and it the targets.
  TreeTargets(const Entries& entries, const std::vector<Choice>& choices,
              Wishes wishes);

  std::vector<Target> TakeTargets() { return std::move(targets_); }
  // With no job count, entries run one at a time. So only one whose tests are
  // spread has a use for more than one worker.
  bool WantsWorkers() const { return wants_workers_; }
  // Whether all must be listed before any runs.
  bool ListsAtOnce() const;
  // Of the tests that have been arranged so far, in any shard.
  uint64_t tests_in_all_shards() const { return runnable_; }
  // By BinaryId: whether --parallel_isolation=worker would have it share.
  std::vector<bool> CouldShare() const;
  std::vector<const Entry*> EntriesOf(BinaryId binary) const;

 private:
  struct Piece {
    EntryGroup group;
    Binary binary;
    bool is_googletest = false;
    bool could_share = false;
    bool wants_to_share = false;
  };

  void AddPiece(EntryGroup group);
  bool NamesTests(const Piece& piece) const;
  void Order();
  void GiveTurns(const Relations& relations, const std::vector<double>& costs,
                 const std::vector<std::optional<BinaryId>>& binaries);

  Catalog Arrange(const Piece& piece, const Target& target,
                  std::optional<Listed> listed);
  // False if the listing does not show which tests the entry runs.
  bool Claim(size_t index, const Target& target, Listed& listed,
             const std::unordered_multimap<std::string, TestId>& by_name,
             std::vector<TestId>& tests) const;
  void AddEntryTest(size_t index, const Piece& piece, bool is_wanted,
                    Catalog& catalog) const;
  void TakeShard(bool is_in_an_order, Catalog& catalog);

  const Entries& entries_;
  const std::vector<Choice>& choices_;
  const Wishes wishes_;
  const Settings& settings_ = wishes_.surroundings.settings;
  const EntryTargets maker_{wishes_.surroundings};
  const Filter filter_{wishes_.flags.filter, settings_.entry_names.get()};
  const RuleMatcher users_rules_{settings_};
  std::vector<std::string> names_;  // Of the entries, made unique.
  std::vector<Piece> pieces_;       // By BinaryId.
  std::vector<Target> targets_;
  bool wants_workers_ = false;
  uint64_t runnable_ = 0;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_TREE_TARGETS_H_
