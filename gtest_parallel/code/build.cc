#include "gtest_parallel/code/build.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace gtest_parallel::internal::code {
namespace {

struct TableEntry {
  uint64_t key;
  uint64_t digest;
};

template <typename Type>
void AppendBytes(std::string& bytes, const Type& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// Each as its distance from the one before, in as many bytes as that needs.
std::string PackPlaces(std::vector<uint32_t> places) {
  std::sort(places.begin(), places.end());
  std::string bytes;
  uint32_t last = 0;
  for (const uint32_t place : places) {
    uint32_t step = place - std::exchange(last, place);
    for (; step >= 0x80; step >>= 7U) bytes += static_cast<char>(step | 0x80U);
    bytes += static_cast<char>(step);
  }
  return bytes;
}

std::vector<uint32_t> UnpackPlaces(const std::string& bytes) {
  std::vector<uint32_t> places;
  uint32_t place = 0;
  unsigned shift = 0;
  for (const char each : bytes) {
    const auto byte = static_cast<uint8_t>(each);
    place += (byte & 0x7fU) << shift % 32;
    shift = byte >= 0x80 ? shift + 7 : 0;
    if (shift == 0) places.push_back(place);
  }
  return places;
}

}  // namespace

Build::Build(Program::Modules modules, uint64_t number)
    : program_(std::move(modules)), registrations_(AddRegistrations(program_)) {
  plan_.number = number;
  uint64_t size = os::kMarkPage;
  for (uint32_t place = 0; place < program_.modules().size(); ++place) {
    std::vector<NodeId> marked;
    const std::vector<Part>& parts = program_.modules()[place]->parts;
    const size_t first_site = sites.size();
    for (uint32_t index = 0; index < parts.size(); ++index) {
      const NodeId node = program_.NodeOf(place, index);
      if (!program_.nodes()[node].is_marked) continue;
      marked.push_back(node);
      AppendBytes(sites, *parts[index].site);
    }
    if (marked.empty()) continue;
    if (plan_.module_count == plan_.modules.size()) {
      sites.clear();
      return;
    }
    os::MarkedModule& module = plan_.modules[plan_.module_count++];
    module = {place, static_cast<uint32_t>(marked.size()), size, first_site};
    size += module.SizeOfMarks();
    marked_.push_back(std::move(marked));
  }
  for (os::MarkedModule& module : plan_.modules) module.sites += size;
  AppendBytes(plan, plan_);
}

void Build::Add(const std::vector<const os::FunctionMarks*>& all_marks,
                bool runs_named_tests, CodeSeen& seen) {
  PartSet entered(program_.nodes().size());
  std::vector<NodeId> nodes;
  size_t loads = 0;
  for (const os::FunctionMarks* marks : all_marks) {
    for (size_t index = 0; index < marked_.size(); ++index) {
      const std::string_view bytes(
          marks->bytes().data() + plan_.modules[index].marks,
          marked_[index].size() + 1);
      if (static_cast<os::MarkState>(bytes.front()) !=
          (marks->is_of_fork() ? os::MarkState::kNotBegun
                               : os::MarkState::kMarking))
        return;
      for (size_t at = 0; (at = bytes.find('\1', at + 1)) < bytes.size();) {
        const NodeId node = marked_[index][at - 1];
        if (entered.Add(node) && !program_.nodes()[node].registers)
          nodes.push_back(node);
      }
    }
    if (!marks->is_of_fork()) ++loads;
  }
  const auto tests = std::count_if(
      registrations_.creators.begin(), registrations_.creators.end(),
      [&](NodeId creator) { return entered.Has(creator); });
  // A test that starts its own program again may choose tests by a pattern.
  if (!runs_named_tests || tests == 0 || (loads > 1 && tests > 1))
    nodes.push_back(registrations_.all);

  CodeUse use = Keep(program_.Closure(std::move(nodes)));
  if (std::count(seen.uses.begin(), seen.uses.end(), use) == 0)
    seen.uses.push_back(std::move(use));
  for (const std::shared_ptr<const Module>& module : program_.modules()) {
    if (!module->parts.empty()) seen.loads[module->stamp] += loads;
  }
}

uint32_t Build::PlaceOf(NodeId id) {
  if (places_[id] == kNone) {
    const Node& node = program_.nodes()[id];
    places_[id] =
        static_cast<uint32_t>(table_->parts.size() / sizeof(TableEntry));
    AppendBytes(table_->parts, TableEntry{node.key, node.digest});
  }
  return places_[id];
}

CodeUse Build::Keep(const PartSet& nodes) {
  if (!table_) {
    table_ = std::make_shared<CodeTable>();
    for (const std::shared_ptr<const Module>& module : program_.modules())
      table_->files.push_back(module->path);
    places_.assign(program_.nodes().size(), kNone);
    usual_ = nodes;
    for (const NodeId node : nodes.DifferencesFrom(PartSet(places_.size())))
      table_->usual = PlaceOf(node) + 1;
    // A later build must be able to tell which of these are new.
    for (const Registration& file : registrations_.files) PlaceOf(file.node);
  }
  std::vector<uint32_t> places = nodes.DifferencesFrom(usual_);
  for (uint32_t& place : places) place = PlaceOf(place);
  return {table_, std::make_shared<std::string>(PackPlaces(std::move(places)))};
}

const Build::Comparison& Build::ComparisonWith(
    const std::shared_ptr<const CodeTable>& old) {
  const auto [known, is_new] = comparisons_.try_emplace(old);
  Comparison& comparison = known->second;
  if (!is_new) return comparison;
  const std::vector<Node>& nodes = program_.nodes();
  std::unordered_map<uint64_t, NodeId> by_key(nodes.size());
  for (NodeId id = 0; id < nodes.size(); ++id) by_key[nodes[id].key] = id;

  comparison.usual = PartSet(nodes.size());
  PartSet same(nodes.size());
  for (uint32_t place = 0; place < old->parts.size() / sizeof(TableEntry);
       ++place) {
    const auto entry =
        ValueAt<TableEntry>(old->parts, place * sizeof(TableEntry));
    const auto found = by_key.find(entry.key);
    const NodeId id = found == by_key.end() ? kNone : found->second;
    comparison.nodes.push_back(id);
    // A part that has gone was used by one that has changed.
    if (id == kNone ? IsKeyOfRegistration(entry.key)
                    : nodes[id].digest != entry.digest) {
      comparison.changed_places.push_back(place);
    } else if (id != kNone) {
      same.Add(id);
    }
    if (id != kNone && place < old->usual) comparison.usual.Add(id);
  }
  for (const Registration& file : registrations_.files) {
    if (!same.Has(file.node)) comparison.changed_files.push_back(&file);
  }
  return comparison;
}

std::optional<CodeUse> Build::Renew(const CodeUse& use,
                                    std::vector<std::string>& changed) {
  constexpr size_t kMostNames = 8;
  const Comparison& comparison = ComparisonWith(use.table);
  PartSet places(comparison.nodes.size());
  PartSet nodes = comparison.usual;
  for (const uint32_t place : UnpackPlaces(*use.differences)) {
    if (place >= comparison.nodes.size()) return std::nullopt;
    places.Add(place);
    if (comparison.nodes[place] != kNone) nodes.Flip(comparison.nodes[place]);
  }

  std::vector<NodeId> causes;
  for (const uint32_t place : comparison.changed_places) {
    if (places.Has(place) != (place < use.table->usual))
      causes.push_back(comparison.nodes[place]);
    if (causes.size() > 8 * kMostNames) break;
  }
  for (const Registration* file : comparison.changed_files) {
    if (causes.empty() &&
        (file->affects_all ||
         std::any_of(file->affected.begin(), file->affected.end(),
                     [&](NodeId node) { return nodes.Has(node); })))
      causes.push_back(file->node);
  }
  if (causes.empty()) return Keep(nodes);
  for (const NodeId node : causes) {
    if (node == kNone || program_.nodes()[node].registers) continue;
    auto [name, is_new] = names_.try_emplace(node);
    if (is_new) name->second = program_.NameOf(node);
    if (changed.size() < kMostNames &&
        std::count(changed.begin(), changed.end(), name->second) == 0)
      changed.push_back(name->second);
  }
  return std::nullopt;
}

}  // namespace gtest_parallel::internal::code
