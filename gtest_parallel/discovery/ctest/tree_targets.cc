#include "gtest_parallel/discovery/ctest/tree_targets.h"

#include <algorithm>
#include <functional>
#include <random>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/config/policies.h"
#include "gtest_parallel/model/hash.h"

namespace gtest_parallel::internal {
namespace {

bool AnyRule(const Settings& settings,
             const std::function<bool(const Rule&)>& holds) {
  return std::any_of(settings.rules.begin(), settings.rules.end(), holds);
}

bool AsksToShare(const Rule& rule) {
  return std::any_of(rule.keys.begin(), rule.keys.end(), [](const auto& key) {
    return key.first == "isolation" &&
           !absl::EqualsIgnoreCase(key.second, "entry");
  });
}

Rule RuleForAll(const std::string& source, const std::string& key,
                const std::string& value) {
  return {"*", source, std::nullopt, {{key, value}}};
}

}  // namespace

TreeTargets::TreeTargets(const Entries& entries,
                         const std::vector<Choice>& choices, Wishes wishes)
    : entries_(entries), choices_(choices), wishes_(std::move(wishes)) {
  for (EntryGroup& group : GroupEntries(entries_, names_)) {
    std::vector<size_t>& members = group.members;
    members.erase(std::remove_if(
                      members.begin(), members.end(),
                      [&](size_t index) { return !IsChosen(choices_[index]); }),
                  members.end());
    if (!members.empty()) AddPiece(std::move(group));
  }
  Order();
}

bool TreeTargets::ListsAtOnce() const {
  return settings_.explain || !settings_.replay.empty() ||
         wishes_.flags.shard.total > 1 || wishes_.flags.repeat == 0;
}

std::vector<bool> TreeTargets::CouldShare() const {
  std::vector<bool> could;
  could.reserve(pieces_.size());
  for (const Piece& piece : pieces_) could.push_back(piece.could_share);
  return could;
}

std::vector<const Entry*> TreeTargets::EntriesOf(BinaryId binary) const {
  std::vector<const Entry*> entries;
  for (const size_t index : pieces_[binary].group.members)
    entries.push_back(entries_[index].get());
  return entries;
}

// Whether something needs the names of its tests before they have run.
bool TreeTargets::NamesTests(const Piece& piece) const {
  const std::vector<size_t>& members = piece.group.members;
  return std::any_of(
             members.begin(), members.end(),
             [&](size_t index) { return !OnlyTestOf(*entries_[index]); }) &&
         (wishes_.flags.filter != "*" || settings_.explain ||
          settings_.only_failed || settings_.diagnose ||
          !settings_.replay.empty() || AnyRule(settings_, [](const Rule& rule) {
            return rule.tests != "*";
          }));
}

void TreeTargets::AddPiece(EntryGroup group) {
  Piece& piece = pieces_.emplace_back();
  piece.group = std::move(group);
  const std::vector<size_t>& members = piece.group.members;
  const Entry& entry = *entries_[members.front()];
  std::optional<EntryTargets::GoogleTestEntry> found =
      maker_.AsGoogleTest(entry);
  Target& target = targets_.emplace_back(found ? std::move(found->target)
                                               : maker_.AsCommand(entry));
  target.name = piece.group.name;
  target.needs_listing = target.is_spread = false;
  target.find_command = wishes_.find_command;
  target.arrange = [this, place = pieces_.size() - 1](
                       const Target& own, std::optional<Listed> listed) {
    return Arrange(pieces_[place], own, std::move(listed));
  };
  std::vector<Rule> rules = maker_.RulesOf(entry, found && found->has_our_main);

  piece.binary.abilities = kEntryCommand;
  if (found) {
    const bool is_spread = found->has_our_main && !FilterOf(entry);
    // What it waits for may make its tests, which are then not known at once.
    const bool may_be_listed =
        found->may_be_listed &&
        (!ListsAtOnce() || entry.properties->depends.empty() ||
         OnlyTestOf(entry)) &&
        std::any_of(members.begin(), members.end(), [&](size_t index) {
          return !entries_[index]->disabled || wishes_.flags.also_run_disabled;
        });
    piece.is_googletest = true;
    piece.could_share =
        may_be_listed && found->may_be_shared && piece.group.is_worth_sharing;
    if (is_spread && settings_.isolation.source.empty())
      rules.push_back(RuleForAll("its main", "isolation", "worker"));
    piece.wants_to_share =
        piece.could_share &&
        (settings_.isolation.value != Isolation::kEntry ||
         AnyRule(settings_, AsksToShare) ||
         std::any_of(rules.begin(), rules.end(), AsksToShare));
    wants_workers_ |= piece.wants_to_share && members.size() == 1;
    target.needs_listing =
        piece.wants_to_share || (may_be_listed && NamesTests(piece));
    target.is_spread = target.may_stand_by = piece.wants_to_share;
    // Our main's console tells of reruns and rules in words of its own.
    target.hears_tests = !found->has_our_main || OnlyTestOf(entry);
    target.entry_flags = wishes_.gtest_flags;
    if (wishes_.flags.also_run_disabled)
      target.entry_flags.emplace_back("--gtest_also_run_disabled_tests");
    // CTest's flag changes the order of entries, and none within one.
    if (wishes_.is_random && !is_spread && !FilterOf(entry))
      rules.push_back(RuleForAll("--schedule-random", "together", "true"));
    if (wishes_.flags.shuffle && !wishes_.is_random)
      target.entry_flags.emplace_back("--gtest_shuffle");
    target.gtest_flags.insert(target.gtest_flags.end(),
                              wishes_.gtest_flags.begin(),
                              wishes_.gtest_flags.end());
    piece.binary.abilities = found->has_our_main ? kLinkedBatch : kStock;
    piece.binary.abilities.shows_stacks = !found->has_our_main;
  }
  target.rules.insert(target.rules.begin(), rules.begin(), rules.end());

  Hash hash;
  for (const size_t index : members) hash.Add(names_[index]);
  piece.binary.collection_hash = hash.value();
  piece.binary.rerun_arguments = target.gtest_flags;
  piece.binary.rerun_arguments.insert(piece.binary.rerun_arguments.end(),
                                      target.arguments.begin(),
                                      target.arguments.end());
  piece.binary.environment = maker_.EnvironmentOf(entry);
}

// The entries of a piece wait for the same ones, so it is ordered as they are.
void TreeTargets::Order() {
  const Relations relations(entries_);
  std::vector<std::optional<BinaryId>> binaries(entries_.size());
  std::vector<double> costs(entries_.size());
  std::mt19937 random(static_cast<uint32_t>(wishes_.flags.seed));
  for (BinaryId binary = 0; binary < pieces_.size(); ++binary) {
    double& cost = targets_[binary].policy.cost;
    for (const size_t index : pieces_[binary].group.members) {
      binaries[index] = binary;
      if (wishes_.is_random) cost = static_cast<double>(random());
      costs[index] = cost;
    }
  }
  const auto of = [&](const std::vector<size_t>& indices) {
    std::set<BinaryId> found;
    for (const size_t index : indices) {
      if (binaries[index]) found.insert(*binaries[index]);
    }
    return std::vector<BinaryId>(found.begin(), found.end());
  };
  for (BinaryId binary = 0; binary < pieces_.size(); ++binary) {
    const EntryProperties& properties =
        *entries_[pieces_[binary].group.members.front()]->properties;
    BinaryPolicy& policy = targets_[binary].policy;
    policy.after = of(relations.DependenciesOf(properties));
    policy.set_ups = of(relations.SetUpsOf(properties));
    policy.clean_ups = of(relations.CleanUpsOf(properties));
    for (const size_t set_up : relations.SetUpsOf(properties)) {
      const std::string& file =
          entries_[set_up]->properties->generated_resource_spec_file;
      if (binaries[set_up] && !file.empty()) policy.resource_file = file;
    }
    for (const BinaryId before : policy.after)
      targets_[before].policy.is_awaited = true;
  }
  if (settings_.jobs.value_or(1) == 1) GiveTurns(relations, costs, binaries);

  for (BinaryId binary = 0; binary < pieces_.size(); ++binary) {
    Target& target = targets_[binary];
    const BinaryPolicy& policy = target.policy;
    // Its start-up may need what those before it leave.
    if (ListsAtOnce() && (!policy.after.empty() || !policy.turns.empty()))
      target.may_stand_by = false;
    // Entries in an order may pass files on in the temporary folder.
    target.has_own_temp =
        !policy.IsInAnOrder() &&
        (policy.turns.empty() ||
         (wants_workers_ && !settings_.jobs && policy.turns.size() == 1));
  }
}

void TreeTargets::GiveTurns(
    const Relations& relations, const std::vector<double>& costs,
    const std::vector<std::optional<BinaryId>>& binaries) {
  std::optional<BinaryId> last;
  uint32_t turns = 0;
  for (const size_t index : SerialOrder(entries_, relations, choices_, costs)) {
    const BinaryId binary = binaries[index].value_or(0);
    const bool joins =
        std::exchange(last, binary) == binary && pieces_[binary].wants_to_share;
    if (!joins) ++turns;
    targets_[binary].policy.turns[entries_[index].get()] = turns - 1;
  }
  for (Target& target : targets_) {
    if (wants_workers_ && !settings_.jobs && target.policy.turns.size() > 1) {
      target.rules.push_back(RuleForAll("running one entry at a time", "cpus",
                                        absl::StrCat(wishes_.cpus)));
    }
  }
}

bool TreeTargets::Claim(
    size_t index, const Target& target, Listed& listed,
    const std::unordered_multimap<std::string, TestId>& by_name,
    std::vector<TestId>& tests) const {
  Catalog& catalog = listed.catalog;
  const Entry& entry = *entries_[index];
  const Filter filter(FilterOf(entry).value_or(listed.default_filter));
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
  // The entry's filter replaces one by which main has hidden tests from us.
  const Binary& binary = catalog.binaries.front();
  if (FilterOf(entry) && !OnlyTestOf(entry) && binary.abilities.is_stock &&
      !binary.is_listed_whole)
    return false;

  const std::vector<std::string>& flags = target.gtest_flags;
  const bool runs_disabled = listed.runs_disabled ||
                             wishes_.flags.also_run_disabled ||
                             std::count(flags.begin(), flags.end(),
                                        "--gtest_also_run_disabled_tests") > 0;
  const auto is_disabled = [&](TestId test) {
    return IsDisabledName(catalog.SuiteOf(test).name, catalog.tests[test].name);
  };
  if (std::all_of(
          tests.begin(), tests.end(),
          [&](TestId test) { return is_disabled(test) && !runs_disabled; }) ||
      std::any_of(tests.begin(), tests.end(), [&](TestId test) {
        return catalog.tests[test].entry != nullptr;
      }))
    return false;
  for (const TestId test : tests) {
    const bool runs = entry.disabled
                          ? is_disabled(test) && wishes_.flags.also_run_disabled
                          : !is_disabled(test) || runs_disabled;
    catalog.tests[test].entry = entries_[index];
    catalog.tests[test].selection =
        runs ? Selection::kSelected : Selection::kDisabled;
  }
  return true;
}

// `is_wanted` says that our filter has matched a test inside it.
void TreeTargets::AddEntryTest(size_t index, const Piece& piece, bool is_wanted,
                               Catalog& catalog) const {
  const Entry& entry = *entries_[index];
  std::pair<std::string, std::string> name = {names_[index], ""};
  if (const auto only = OnlyTestOf(entry); only && piece.is_googletest)
    name = absl::StrSplit(*only, absl::MaxSplits('.', 1));
  if (catalog.suites.empty() || catalog.suites.back().name != name.first ||
      catalog.tests.back().way != Way::kAsEntry || name.second.empty() ||
      catalog.tests.back().IsWholeEntry())
    catalog.AddSuite(name.first, std::nullopt);
  Test& test = catalog.AddTest(name.second, "", 0);
  test.way = Way::kAsEntry;
  test.entry = entries_[index];
  const bool runs =
      !entry.disabled || (wishes_.flags.also_run_disabled &&
                          IsDisabledName(name.first, name.second));
  test.selection = runs ? Selection::kSelected : Selection::kDisabled;
  const auto id = static_cast<TestId>(catalog.tests.size() - 1);
  if (choices_[index] == Choice::kAsFixture ||
      !(is_wanted || filter_.Matches(catalog, id)))
    test.selection = Selection::kExcluded;
}

Catalog TreeTargets::Arrange(const Piece& piece, const Target& target,
                             std::optional<Listed> listed) {
  if (!listed) listed.emplace().catalog.binaries.push_back(piece.binary);
  Catalog& catalog = listed->catalog;
  Binary& binary = catalog.binaries.front();
  binary.name = target.name;
  binary.path = target.path;
  binary.launcher = target.launcher;
  binary.folder = target.folder;
  binary.environment = piece.binary.environment;

  std::unordered_multimap<std::string, TestId> by_name;
  for (TestId test = 0; test < catalog.tests.size(); ++test) {
    catalog.tests[test].selection = Selection::kExcluded;
    by_name.emplace(catalog.FullName(test), test);
  }
  std::vector<std::pair<size_t, std::vector<TestId>>> claims;
  for (const size_t index : piece.group.members) {
    std::vector<TestId> tests;
    if (by_name.empty() || !Claim(index, target, *listed, by_name, tests))
      tests.clear();
    claims.emplace_back(index, std::move(tests));
  }
  const Policies policies = ResolvePolicies(
      catalog, 0, settings_, RuleMatcher(target.rules, users_rules_));

  for (const auto& [index, tests] : claims) {
    const bool is_shared =
        piece.wants_to_share &&
        std::any_of(tests.begin(), tests.end(), [&](TestId test) {
          return policies.For(test).isolation != Isolation::kEntry;
        });
    // Nothing runs for an explanation, so its tests can stand for an entry.
    const bool needs_no_command =
        is_shared || (settings_.explain && !tests.empty());

    bool is_wanted = false;
    for (const TestId id : tests) {
      Test& test = catalog.tests[id];
      if (!filter_.Matches(catalog, id)) test.selection = Selection::kExcluded;
      if (needs_no_command || test.selection != Selection::kSelected) continue;
      is_wanted = true;
      test.selection = Selection::kExcluded;
      test.way = Way::kInsideEntry;
    }
    if (!needs_no_command && (tests.empty() || is_wanted))
      AddEntryTest(index, piece, is_wanted, catalog);
  }
  TakeShard(target.policy.IsInAnOrder(), catalog);
  return std::move(catalog);
}

// An order holds only within one shard.
void TreeTargets::TakeShard(bool is_in_an_order, Catalog& catalog) {
  const auto total = static_cast<uint64_t>(wishes_.shard.total);
  for (Test& test : catalog.tests) {
    if (test.selection == Selection::kExcluded) continue;
    const uint64_t shard = is_in_an_order ? 0 : runnable_ % total;
    if (test.selection == Selection::kSelected) ++runnable_;
    if (shard != static_cast<uint64_t>(wishes_.shard.index))
      test.selection = Selection::kExcluded;
  }
}

}  // namespace gtest_parallel::internal
