#include "gtest_parallel/programs/tree_listing.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/coordinator/collection.h"
#include "gtest_parallel/coordinator/planning.h"
#include "gtest_parallel/discovery/ctest/groups.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/protocol/variables.h"

namespace gtest_parallel::internal {
namespace {

// A binary to be.
struct Piece {
  std::vector<size_t> members;
  std::string name;
  Target target;
  Finding finding;
};

// Makes each name that is taken already "name #2", and so on.
class UniqueNames {
 public:
  std::string Take(const std::string& name) {
    const int uses = ++uses_[name];
    return uses == 1 ? name : Take(absl::StrCat(name, " #", uses));
  }

 private:
  std::unordered_map<std::string, int> uses_;
};

class TreeListing {
 public:
  TreeListing(const TreeRequest& request, Job& job)
      : request_(request),
        entries_(request.entries),
        job_(job),
        maker_({job.settings, WorkersOf(job), job.launcher, job.variables,
                request.preset, request.tree.DefaultTimeout()}) {}

  // Leaves in the job the targets that are to be listed.
  void Sort() {
    UniqueNames names;
    for (const auto& entry : entries_)
      entry_names_.push_back(names.Take(entry->name));
    for (EntryGroup& group : GroupEntries(entries_)) {
      std::vector<size_t>& members = group.members;
      const std::string name = members.size() == 1
                                   ? entry_names_[members.front()]
                                   : names.Take(group.name);
      members.erase(std::remove_if(members.begin(), members.end(),
                                   [&](size_t index) {
                                     return !IsChosen(request_.choices[index]);
                                   }),
                    members.end());
      const bool may_run =
          std::any_of(members.begin(), members.end(), [&](size_t index) {
            return !entries_[index]->disabled || job_.flags.also_run_disabled;
          });
      std::optional<Target> target =
          may_run && group.is_worth_listing
              ? maker_.AsTests(*entries_[members.front()])
              : std::nullopt;
      if (target) {
        target->gtest_flags.insert(target->gtest_flags.end(),
                                   request_.gtest_flags.begin(),
                                   request_.gtest_flags.end());
        job_.targets.push_back(*std::move(target));
        Piece& piece = listed_.emplace_back();
        piece.members = members;
        piece.name = name;
      } else {
        for (const size_t index : members) AddCommand(index);
      }
    }
  }

  absl::Status Assemble(Listing& listing) {
    for (size_t i = 0; i < listed_.size(); ++i) {
      listed_[i].target = std::move(job_.targets[i]);
      listed_[i].finding = std::move(listing.FindingOf(i));
      AddListed(std::move(listed_[i]));
    }
    job_.targets.clear();
    std::sort(pieces_.begin(), pieces_.end(),
              [](const Piece& a, const Piece& b) {
                return a.members.front() < b.members.front();
              });
    Order();
    for (Piece& piece : pieces_) {
      if (absl::Status status = Enter(piece); !status.ok()) return status;
    }
    SelectFixtures(job_.targets, job_.catalog);
    job_.tree->tests_in_all_shards = static_cast<uint64_t>(runnable_);
    return absl::OkStatus();
  }

 private:
  void AddCommand(size_t index) {
    const Entry& entry = *entries_[index];
    Piece piece = {{index}, entry_names_[index], maker_.AsCommand(entry), {}};
    piece.target.driver = job_.tree->entry_driver;
    piece.target.driver->TakeUnlisted(piece.name, piece.finding);
    piece.finding.catalog.binaries.front().abilities = kEntryCommand;
    Test& test = piece.finding.catalog.tests.front();
    test.entry = entries_[index];
    test.selection =
        entry.disabled ? Selection::kDisabled : Selection::kSelected;
    if (request_.choices[index] == Choice::kAsFixture)
      test.selection = Selection::kExcluded;
    if (!entry.properties->depends.empty())
      piece.target.find_command = [&tree = request_.tree](const Entry& late) {
        return tree.CommandOf(late);
      };
    pieces_.push_back(std::move(piece));
  }

  // An entry is a command after all if it has no test to run, or one that is
  // another entry's.
  void AddListed(Piece piece) {
    Catalog& catalog = piece.finding.catalog;
    const bool is_listed = piece.target.driver && piece.finding.error.empty() &&
                           piece.finding.processes == 1;
    std::unordered_multimap<std::string, TestId> by_name;
    for (TestId test = 0; test < catalog.tests.size() && is_listed; ++test) {
      catalog.tests[test].selection = Selection::kExcluded;
      by_name.emplace(catalog.FullName(test), test);
    }
    for (const size_t index : std::exchange(piece.members, {})) {
      if (Claim(entries_[index], by_name, piece)) {
        piece.members.push_back(index);
      } else {
        AddCommand(index);
      }
    }
    if (piece.members.empty()) return;
    // Under CTest, a whole binary with our main shares its tests out just so.
    piece.target.policy.has_trials =
        catalog.binaries.front().abilities.is_stock ||
        FilterOf(*entries_[piece.members.front()]);
    pieces_.push_back(std::move(piece));
  }

  bool Claim(const std::shared_ptr<const Entry>& entry,
             const std::unordered_multimap<std::string, TestId>& by_name,
             Piece& piece) const {
    Catalog& catalog = piece.finding.catalog;
    const Filter filter(
        FilterOf(*entry).value_or(piece.finding.default_filter));
    std::vector<TestId> tests;
    const auto take = [&](auto range) {
      for (auto [next, end] = range; next != end; ++next) {
        if (filter.Matches(next->first)) tests.push_back(next->second);
      }
    };
    if (filter.positive_globs().empty()) {
      for (const std::string& name : filter.positive_names())
        take(by_name.equal_range(name));
    } else {
      take(std::pair(by_name.begin(), by_name.end()));
    }
    const std::vector<std::string>& flags = piece.target.gtest_flags;
    const bool runs_disabled =
        piece.finding.runs_disabled || job_.flags.also_run_disabled ||
        std::count(flags.begin(), flags.end(),
                   "--gtest_also_run_disabled_tests") > 0;
    const auto is_disabled = [&](TestId test) {
      return IsDisabledName(catalog.SuiteOf(test).name,
                            catalog.tests[test].name);
    };
    if (std::all_of(
            tests.begin(), tests.end(),
            [&](TestId test) { return is_disabled(test) && !runs_disabled; }) ||
        std::any_of(tests.begin(), tests.end(), [&](TestId test) {
          return catalog.tests[test].entry != nullptr;
        }))
      return false;
    for (const TestId test : tests) {
      const bool runs = entry->disabled
                            ? is_disabled(test) && job_.flags.also_run_disabled
                            : !is_disabled(test) || runs_disabled;
      catalog.tests[test].entry = entry;
      catalog.tests[test].selection =
          runs ? Selection::kSelected : Selection::kDisabled;
    }
    return true;
  }

  // The entries of a piece wait for the same ones, so it is ordered as they
  // are.
  void Order() {
    const Relations relations(entries_);
    std::vector<std::optional<BinaryId>> binaries(entries_.size());
    for (BinaryId binary = 0; binary < pieces_.size(); ++binary) {
      for (const size_t index : pieces_[binary].members)
        binaries[index] = binary;
    }
    const auto of = [&](const std::vector<size_t>& indices) {
      std::set<BinaryId> found;
      for (const size_t index : indices) {
        if (binaries[index]) found.insert(*binaries[index]);
      }
      return std::vector<BinaryId>(found.begin(), found.end());
    };
    std::mt19937 random(static_cast<uint32_t>(job_.flags.seed));
    for (Piece& piece : pieces_) {
      const EntryProperties& properties =
          *entries_[piece.members.front()]->properties;
      BinaryPolicy& policy = piece.target.policy;
      policy.after = of(relations.DependenciesOf(properties));
      policy.set_ups = of(relations.SetUpsOf(properties));
      policy.clean_ups = of(relations.CleanUpsOf(properties));
      for (const BinaryId before : policy.after) {
        Target& earlier = pieces_[before].target;
        earlier.policy.is_awaited = true;
        // A clean-up waits for every user of its fixture, and needs none's
        // processes.
        earlier.leaves_processes |= !earlier.LinksGoogleTest() &&
                                    (properties.fixtures_cleanup.empty() ||
                                     !entries_[pieces_[before].members.front()]
                                          ->properties->fixtures_setup.empty());
      }
      if (request_.options.is_random)
        policy.cost = static_cast<double>(random());
    }
  }

  // By our own filter, and the shard. An order holds only within one shard.
  void Narrow(Catalog& catalog, bool is_in_an_order) {
    for (TestId id = 0; id < catalog.tests.size(); ++id) {
      Selection& selection = catalog.tests[id].selection;
      if (selection == Selection::kExcluded) continue;
      const bool matches = filter_.Matches(catalog.FullName(id));
      const Shard shard = job_.ShardToCollect();
      const bool is_ours =
          (is_in_an_order ? 0 : runnable_ % shard.total) == shard.index;
      if (matches && selection == Selection::kSelected) ++runnable_;
      if (!matches || !is_ours) selection = Selection::kExcluded;
    }
  }

  absl::Status Enter(Piece& piece) {
    const Entry& entry = *entries_[piece.members.front()];
    Target& target = piece.target;
    if (absl::Status status =
            CompleteBinary(piece.finding, piece.name, target, job_);
        !status.ok())
      return status;
    maker_.AddRules(entry, target);
    // CTest's flag changes the order of entries, and none within one.
    if (request_.options.is_random && target.policy.has_trials &&
        !FilterOf(entry))
      target.rules.push_back(
          {"*", "--schedule-random", std::nullopt, {{"together", "true"}}});
    // Its start-up may need what those before it leave.
    if (!target.policy.after.empty()) target.standby.reset();
    // Entries in an order may pass files on there.
    if (target.policy.IsInAnOrder() &&
        target.variables.count(kTempVariable) == 0) {
      if (const auto own = job_.variables.find(kTempVariable);
          own != job_.variables.end()) {
        target.variables.insert(*own);
      } else {
        target.withheld.insert(kTempVariable);
      }
    }
    Binary& binary = piece.finding.catalog.binaries.front();
    binary.launcher = target.launcher;
    binary.folder = target.folder;
    binary.environment = maker_.EnvironmentOf(entry);
    Narrow(piece.finding.catalog, target.policy.IsInAnOrder());
    job_.catalog.Append(std::move(piece.finding.catalog));
    job_.targets.push_back(std::move(target));
    return absl::OkStatus();
  }

  const TreeRequest& request_;
  const Entries& entries_;
  Job& job_;
  EntryTargets maker_;
  const Filter filter_{job_.flags.filter};
  std::vector<std::string> entry_names_;
  std::vector<Piece> listed_;
  std::vector<Piece> pieces_;
  int64_t runnable_ = 0;
};

}  // namespace

absl::Status ListTree(const TreeRequest& request, Listing& listing, Job& job) {
  TreeListing tree(request, job);
  tree.Sort();
  const absl::Status listed = listing.Await(job.targets.size());
  return listed.ok() ? tree.Assemble(listing) : listed;
}

}  // namespace gtest_parallel::internal
