// A program with its libraries, as the loader binds them: one graph of parts.
//
// A process depends on the functions that it has marked, and on all that those
// use and that no mark could show: data, and functions without a site. If none
// of these has changed, a new process takes the very same steps.

#ifndef GTEST_PARALLEL_CODE_PROGRAM_H_
#define GTEST_PARALLEL_CODE_PROGRAM_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gtest_parallel/code/module.h"
#include "gtest_parallel/code/part_set.h"

namespace gtest_parallel::internal::code {

using NodeId = uint32_t;

// A part of a module, or something that several parts make up.
struct Node {
  uint64_t key = 0;
  uint64_t digest = 0;  // It also covers what its symbols are bound to.
  const Part* part = nullptr;
  uint32_t module = 0;
  bool is_marked = false;  // A process marks it if it enters it.
  // It is one of the functions that register a file's tests.
  bool registers = false;
};

class Program {
 public:
  using Modules = std::vector<std::shared_ptr<const Module>>;

  // In the loader's order.
  explicit Program(Modules modules);

  const Modules& modules() const { return modules_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  NodeId NodeOf(uint32_t module, uint32_t part) const {
    return first_nodes_[module] + part;
  }
  std::string_view SymbolOf(NodeId node) const {
    return nodes_[node].part == nullptr ? "" : nodes_[node].part->name;
  }
  // As a user would know it.
  std::string NameOf(NodeId id) const;

  // Calls `visit(target, how)` for each node that this one uses, and
  // `visit_outside(name)` for each symbol that it uses and that is no node.
  template <typename Visit, typename VisitOutside>
  void ForEachUse(NodeId id, const Visit& visit,
                  const VisitOutside& visit_outside) const {
    const Node& node = nodes_[id];
    if (node.part == nullptr) return;
    for (const Use& use : node.part->uses) {
      if (!use.is_symbol) {
        visit(NodeOf(node.module, use.target), use.how);
        continue;
      }
      const Binding& binding = bindings_[node.module][use.target];
      for (const NodeId target : binding.nodes) visit(target, use.how);
      if (binding.nodes.empty())
        visit_outside(
            modules_[node.module]->file->dynamic_symbols()[use.target].name);
    }
  }

  // While it is being put together.
  NodeId AddNode(std::string name, uint64_t key, uint64_t digest);
  void AddDependence(NodeId of, NodeId on) { needs_[of].push_back(on); }
  void AddRoot(NodeId node) { roots_.push_back(node); }
  void SetRegisters(NodeId node) { nodes_[node].registers = true; }

  // All that a process depends on if it depends on these.
  PartSet Closure(std::vector<NodeId> nodes) const;

 private:
  struct Binding {
    std::vector<NodeId> nodes;  // A name may have several versions.
    uint64_t digest = 0;
    bool is_found = false;
  };

  void Bind(uint32_t module);
  void Unmark(NodeId node, PartSet& seen);
  void FindMarked();
  void FindNeeds();

  const Modules modules_;
  std::vector<NodeId> first_nodes_;             // By module.
  std::vector<std::vector<Binding>> bindings_;  // By module and symbol.
  std::vector<Node> nodes_;
  // By node: those that a process depends on if it does on that.
  std::vector<std::vector<NodeId>> needs_;
  std::vector<NodeId> roots_;
  std::vector<std::string> names_;  // Of the last nodes, which are no parts.
};

}  // namespace gtest_parallel::internal::code

#endif  // GTEST_PARALLEL_CODE_PROGRAM_H_
