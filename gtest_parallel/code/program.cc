#include "gtest_parallel/code/program.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "gtest_parallel/code/googletest_names.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::code {
namespace {

bool LooksUpSymbols(std::string_view name) {
  return name == "dlsym" || name == "dlvsym" || name == "dlopen" ||
         name == "dlmopen";
}

// "ns::Parse()" for "int ns::Parse<char>(char const*) [clone .cold]".
std::string ShortNameOf(const Part& part) {
  const std::string symbol(part.name.substr(0, part.name.find('.', 1)));
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      BeginsWith(symbol, "_Z")
          ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
          : nullptr,
      &std::free);
  std::string whole = demangled ? demangled.get() : symbol;
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  for (size_t at = 0; (at = whole.find(kUnnamed)) != std::string::npos;)
    whole.erase(at, kUnnamed.size());
  if (!part.IsFunction()) return whole;
  std::string name;
  int depth = 0;
  for (size_t at = 0; at < whole.size(); ++at) {
    if (depth == 0 &&
        BeginsWith(std::string_view(whole).substr(at), "operator"))
      return name + whole.substr(at, whole.find('(', at + 9) - at) + "()";
    const char next = whole[at];
    if (depth == 0 && next == '(') break;
    if (next == '<' || next == '[') ++depth;
    if (depth == 0) name = next == ' ' ? "" : name + next;
    if (next == '>' || next == ']') --depth;
  }
  return name + "()";
}

}  // namespace

Program::Program(Modules modules) : modules_(std::move(modules)) {
  for (uint32_t index = 0; index < modules_.size(); ++index) {
    first_nodes_.push_back(static_cast<NodeId>(nodes_.size()));
    for (const Part& part : modules_[index]->parts) {
      if (part.is_root) roots_.push_back(static_cast<NodeId>(nodes_.size()));
      nodes_.push_back(
          {part.key, part.digest, &part, index, part.site.has_value()});
    }
  }
  needs_.resize(nodes_.size());
  for (uint32_t index = 0; index < modules_.size(); ++index) Bind(index);
  for (Node& node : nodes_) {
    for (const Use& use : node.part->uses) {
      if (use.is_symbol)
        node.digest =
            HashOf(bindings_[node.module][use.target].digest, node.digest);
    }
  }
  FindMarked();
  FindNeeds();
}

void Program::Bind(uint32_t module) {
  const ElfFile& file = *modules_[module]->file;
  std::vector<Binding>& bindings =
      bindings_.emplace_back(file.dynamic_symbols().size());
  for (const Relocation& relocation : file.relocations()) {
    if (relocation.symbol == 0) continue;
    Binding& binding = bindings[relocation.symbol];
    const Symbol& symbol = file.dynamic_symbols()[relocation.symbol];
    // A program has its own copy of a library's data that it uses.
    for (uint32_t index = relocation.type == R_X86_64_COPY ? 1 : 0;
         index < modules_.size() && !binding.is_found; ++index) {
      const Module& provider = *modules_[index];
      for (auto [each, end] = provider.exports.equal_range(symbol.name);
           each != end; ++each) {
        binding.is_found = true;
        binding.digest += HashOf(each->second.digest, index + 1);
        if (each->second.part)
          binding.nodes.push_back(NodeOf(index, *each->second.part));
      }
    }
  }
}

// It, and all that it may call, count whenever what uses them does.
void Program::Unmark(NodeId node, PartSet& seen) {
  for (std::vector<NodeId> open = {node}; !open.empty();) {
    const NodeId next = open.back();
    open.pop_back();
    if (!seen.Add(next)) continue;
    nodes_[next].is_marked = false;
    ForEachUse(
        next, [&](NodeId target, How) { open.push_back(target); },
        [](std::string_view) {});
  }
}

void Program::FindMarked() {
  // A function whose address is taken may be read as data, which must not show
  // our jump. Start-up code only hands functions on.
  for (NodeId id = 0; id < nodes_.size(); ++id) {
    ForEachUse(
        id,
        [&](NodeId target, How how) {
          if (how == How::kTaken && nodes_[target].is_marked &&
              !IsInitialiser(SymbolOf(id)) &&
              !IsInternalToGoogleTest(SymbolOf(id)))
            nodes_[target].is_marked = false;
        },
        [](std::string_view) {});
  }
  // The loader may call these before anything is marked.
  PartSet seen(nodes_.size());
  for (uint32_t index = 0; index < modules_.size(); ++index) {
    std::vector<uint32_t> early = modules_[index]->resolvers;
    for (const char* name : {"malloc", "calloc", "realloc", "free"}) {
      const auto found = modules_[index]->exports.find(name);
      if (found != modules_[index]->exports.end() && found->second.part)
        early.push_back(*found->second.part);
    }
    for (const uint32_t part : early) {
      roots_.push_back(NodeOf(index, part));
      Unmark(roots_.back(), seen);
    }
  }
}

void Program::FindNeeds() {
  const auto parts = static_cast<NodeId>(nodes_.size());
  // Of what other files can find by name, at any time.
  const NodeId exports = AddNode("the exported symbols", 1, 0);
  // Of what the files that are not divided use, and of what nothing provides.
  const NodeId bindings = AddNode("the libraries' bindings", 2, 0);
  roots_.push_back(bindings);
  // Code that cannot be read may use any part of any file.
  uint64_t all = 0;
  for (NodeId id = 0; id < parts; ++id) all += nodes_[id].digest;
  const NodeId everything =
      AddNode("something that unknown code may use", 3, all);
  const auto need = [&](NodeId of, NodeId on) {
    if (!nodes_[on].is_marked) needs_[of].push_back(on);
  };
  for (NodeId id = 0; id < parts; ++id) {
    ForEachUse(
        id, [&](NodeId target, How) { need(id, target); },
        [&](std::string_view name) {
          if (LooksUpSymbols(name)) need(id, exports);
        });
    if (nodes_[id].part->is_unknown) need(id, everything);
  }
  for (uint32_t index = 0; index < modules_.size(); ++index) {
    const Module& module = *modules_[index];
    const bool is_divided = !module.parts.empty();
    for (const auto& [name, exported] : module.exports) {
      if (!is_divided) break;
      nodes_[exports].digest += HashOf(name, exported.digest);
      if (exported.part) need(exports, NodeOf(index, *exported.part));
    }
    for (const Relocation& relocation : module.file->relocations()) {
      if (relocation.symbol == 0) continue;
      const Symbol& symbol = module.file->dynamic_symbols()[relocation.symbol];
      const Binding& binding = bindings_[index][relocation.symbol];
      if (!is_divided || (!binding.is_found && symbol.binding == STB_GLOBAL))
        nodes_[bindings].digest += HashOf(symbol.name, binding.digest);
      if (is_divided) continue;
      for (const NodeId target : binding.nodes) need(bindings, target);
      if (!symbol.is_defined && LooksUpSymbols(symbol.name))
        need(bindings, exports);
    }
  }
}

NodeId Program::AddNode(std::string name, uint64_t key, uint64_t digest) {
  names_.push_back(std::move(name));
  nodes_.push_back({key, digest});
  needs_.emplace_back();
  return static_cast<NodeId>(nodes_.size() - 1);
}

std::string Program::NameOf(NodeId id) const {
  const Node& node = nodes_[id];
  if (node.part == nullptr) return names_[names_.size() - (nodes_.size() - id)];
  if (node.part->section == nullptr)
    return "the sections or link options of " +
           os::BaseName(modules_[node.module]->path);
  return "`" + ShortNameOf(*node.part) + "`";
}

PartSet Program::Closure(std::vector<NodeId> nodes) const {
  PartSet closure(nodes_.size());
  nodes.insert(nodes.end(), roots_.begin(), roots_.end());
  while (!nodes.empty()) {
    const NodeId next = nodes.back();
    nodes.pop_back();
    if (closure.Add(next))
      nodes.insert(nodes.end(), needs_[next].begin(), needs_[next].end());
  }
  return closure;
}

}  // namespace gtest_parallel::internal::code
