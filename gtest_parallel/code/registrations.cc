#include "gtest_parallel/code/registrations.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "gtest_parallel/code/googletest_names.h"

namespace gtest_parallel::internal::code {
namespace {

constexpr std::string_view kGetInstance = "_ZN7testing8UnitTest11GetInstanceEv";

// What one entry of .init_array does, as far as its code shows.
struct Effects {
  std::vector<NodeId> own;  // The file's initialisers.
  std::vector<NodeId> creators;
  std::vector<NodeId> written;
  std::vector<std::string_view> generators;  // Of parameters.
  std::set<std::string_view> fixtures;
  uint64_t digest = 0;
  bool are_unknown = false;
};

class EffectFinder {
 public:
  EffectFinder(const Program& program, NodeId entry)
      : program_(program), seen_(program.nodes().size()) {
    if (!IsInitialiser(program.SymbolOf(entry))) return;
    seen_.Add(entry);
    for (open_ = {{entry, Role::kOwn}}; !open_.empty();) {
      const auto [node, role] = open_.back();
      open_.pop_back();
      Visit(node, role);
    }
    // Through that object, one can also add listeners and Environments.
    effects_.are_unknown |= gets_instance_ && !gets_registry_;
  }

  Effects Take() { return std::move(effects_); }

 private:
  enum class Role : uint8_t { kOwn, kCalled, kLeadsToTests };

  // Whether nothing more need be known of it.
  bool Note(std::string_view symbol) {
    gets_instance_ |= symbol == kGetInstance;
    if (symbol == kGetInstance) return true;
    if (BeginsWith(symbol, "_ZN7testing8UnitTest")) {
      const bool is_registry = IsOfRegistration(symbol);
      gets_registry_ |= is_registry;
      effects_.are_unknown |= !is_registry;
      return true;
    }
    if (IsInternalToGoogleTest(symbol) && Has(symbol.substr(0, 40), "TypeId"))
      effects_.fixtures.insert(symbol);
    return IsOfRegistration(symbol);
  }

  void Follow(NodeId target, Role from) {
    if (seen_.Has(target)) return;
    const std::string_view symbol = program_.SymbolOf(target);
    const Part& part = *program_.nodes()[target].part;
    if (CreatesTest(symbol)) {
      effects_.creators.push_back(target);
    } else if (LeadsToTests(symbol)) {
      open_.emplace_back(target, Role::kLeadsToTests);
    } else if (from == Role::kLeadsToTests) {
      return;
    } else if (from == Role::kOwn && part.IsFunction() &&
               IsInitialiser(symbol)) {
      open_.emplace_back(target, Role::kOwn);
    } else if (!Note(symbol) &&
               (part.IsFunction() || part.is_local ||
                !part.section->is_writable || !IsHarmless(symbol))) {
      open_.emplace_back(target, Role::kCalled);
    }
    seen_.Add(target);
  }

  void Visit(NodeId id, Role role) {
    const Node& node = program_.nodes()[id];
    const Part& part = *node.part;
    effects_.digest += HashOf(node.key, node.digest);
    if (role == Role::kOwn) effects_.own.push_back(id);
    if (role == Role::kOwn && Has(part.name, "_EvalGenerator_"))
      effects_.generators.push_back(part.name);
    const bool counts = role != Role::kLeadsToTests;
    if (counts && part.section->is_writable &&
        !BeginsWith(part.name, "DW.ref."))
      effects_.written.push_back(id);
    effects_.are_unknown |=
        counts && (part.has_hidden_effect || part.is_unknown);
    program_.ForEachUse(
        id,
        [&](NodeId target, How how) {
          if (how != How::kNear) Follow(target, role);
        },
        [&](std::string_view symbol) {
          if (counts && outside_.insert(symbol.data()).second && !Note(symbol))
            effects_.are_unknown |= !IsHarmless(symbol);
        });
  }

  const Program& program_;
  PartSet seen_;
  std::set<const char*> outside_;
  std::vector<std::pair<NodeId, Role>> open_;
  bool gets_instance_ = false;
  bool gets_registry_ = false;
  Effects effects_;
};

class RegistrationFinder {
 public:
  explicit RegistrationFinder(Program& program) : program_(program) {
    for (NodeId id = 0; id < program.nodes().size(); ++id) {
      const std::string_view symbol = program.SymbolOf(id);
      if (!CreatesTest(symbol)) continue;
      found_.creators.push_back(id);
      suites_[SuiteOf(symbol)].creators.push_back(id);
    }
  }

  Registrations Find() {
    // The order matters of the initialisers that reach beyond their files.
    uint64_t order = 0;
    uint64_t order_of_all = 0;
    for (uint32_t module = 0; module < program_.modules().size(); ++module) {
      for (const uint32_t part : program_.modules()[module]->initialisers) {
        const NodeId entry = program_.NodeOf(module, part);
        Effects effects = EffectFinder(program_, entry).Take();
        const bool is_shared = ReachesBeyondItsFile(effects);
        const NodeId node = Add(entry, std::move(effects));
        if (node == entry && !program_.nodes()[entry].is_marked)
          program_.AddRoot(entry);
        const uint64_t key = program_.nodes()[node].key;
        if (node == entry || is_shared) order = HashOf(key, order);
        order_of_all = HashOf(key, order_of_all);
      }
    }
    program_.AddRoot(program_.AddNode("the order of initialisers", 4, order));
    found_.all = program_.AddNode("the files that have tests", 5, order_of_all);
    for (const Registration& file : found_.files)
      program_.AddDependence(found_.all, file.node);
    // A test fails if an earlier one of its suite has another fixture.
    for (const auto& [name, suite] : suites_) {
      const NodeId node =
          program_.AddNode("the fixtures of " + std::string(name),
                           HashOf(name, 6), suite.fixtures);
      for (const NodeId creator : suite.creators)
        program_.AddDependence(creator, node);
    }
    return std::move(found_);
  }

 private:
  struct Suite {
    std::vector<NodeId> creators;
    uint64_t fixtures = 0;  // A digest of those in the files that have it.
  };

  bool ReachesBeyondItsFile(const Effects& effects) const {
    return effects.are_unknown ||
           std::any_of(
               effects.written.begin(), effects.written.end(), [&](NodeId id) {
                 const Part& part = *program_.nodes()[id].part;
                 // A function's static is made by whoever comes first.
                 return !part.is_local && !BeginsWith(part.name, "_ZZ") &&
                        !BeginsWith(part.name, "_ZGVZ");
               });
  }

  // The tests that a file may give parameters to, wherever they are.
  void AddInstantiated(Effects& effects) const {
    for (const auto& [name, suite] : suites_) {
      if (std::none_of(effects.generators.begin(), effects.generators.end(),
                       [&, &name = name](std::string_view generator) {
                         return Has(generator, name);
                       }))
        continue;
      for (const NodeId creator : suite.creators) {
        if (Has(program_.SymbolOf(creator), "ParameterizedTestFactory"))
          effects.creators.push_back(creator);
      }
    }
  }

  // Returns the node that stands for the entry.
  NodeId Add(NodeId entry, Effects effects) {
    std::set<std::string_view> suites;
    for (const NodeId creator : effects.creators)
      suites.insert(SuiteOf(program_.SymbolOf(creator)));
    AddInstantiated(effects);
    if (effects.creators.empty()) return entry;

    const Node& first = program_.nodes()[entry];
    const std::string source(first.part->file);
    uint64_t key = HashOf(source, first.module) | kRegistrationKeyBits;
    while (!keys_.insert(key).second) key += kRegistrationKeyBits + 1;
    uint64_t fixtures = key;
    for (const std::string_view fixture : effects.fixtures)
      fixtures = HashOf(fixture, fixtures);
    for (const std::string_view suite : suites)
      suites_[suite].fixtures += fixtures;

    Registration& file = found_.files.emplace_back();
    file.node = program_.AddNode(source.empty()
                                     ? "the tests' initialisers"
                                     : "the initialisers of `" + source + "`",
                                 key, effects.digest);
    file.affects_all = effects.are_unknown;
    file.affected = std::move(effects.creators);
    file.affected.insert(file.affected.end(), effects.written.begin(),
                         effects.written.end());
    if (file.affects_all) program_.AddRoot(file.node);
    for (const NodeId user : file.affected)
      program_.AddDependence(user, file.node);
    for (const NodeId own : effects.own) {
      program_.SetRegisters(own);
      program_.AddDependence(file.node, own);
    }
    return file.node;
  }

  Program& program_;
  std::map<std::string_view, Suite> suites_;
  std::set<uint64_t> keys_;
  Registrations found_;
};

}  // namespace

Registrations AddRegistrations(Program& program) {
  return RegistrationFinder(program).Find();
}

}  // namespace gtest_parallel::internal::code
