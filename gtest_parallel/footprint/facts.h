// A footprint is all that a binary, an entry or a test depended on when it
// passed, and all that it left behind.

#ifndef GTEST_PARALLEL_FOOTPRINT_FACTS_H_
#define GTEST_PARALLEL_FOOTPRINT_FACTS_H_

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace gtest_parallel::internal {

// How one thing was.
struct Fact {
  enum class Kind : char {
    kRead = 'r',  // A path, before the process changed it, if it did.
    // Likewise, for a program or library that it only loaded. If that has
    // changed, the footprint's code can tell whether it matters.
    kLoaded = 'c',
    kListed = 'l',   // Likewise, the names in a folder.
    kWritten = 'w',  // A path, when the process had ended.
    kVariable = 'v',
  };

  Kind kind = Kind::kRead;
  std::string name;
  std::string state;

  bool operator<(const Fact& other) const {
    return std::tie(kind, name, state) <
           std::tie(other.kind, other.name, other.state);
  }
};

using Facts = std::vector<const Fact*>;

// Thousands of entries have much the same facts. Each is kept once, and so is
// each list of them.
class FactStore {
 public:
  const Fact* Keep(Fact fact) { return &*facts_.insert(std::move(fact)).first; }
  const Facts* Keep(Facts facts) {
    return &*lists_.insert(std::move(facts)).first;
  }

 private:
  std::set<Fact> facts_;
  std::set<Facts> lists_;
};

// The functions and data that have been used of one program and its libraries.
// Only a CodeReader knows the forms of `parts` and `differences`.
struct CodeTable {
  std::vector<std::string> files;
  std::string parts;
  uint64_t usual = 0;  // A use has the first so many, but for its differences.
};

struct CodeUse {
  std::shared_ptr<const CodeTable> table;
  std::shared_ptr<const std::string> differences;  // Many tests may share it.

  bool operator==(const CodeUse& other) const {
    return table == other.table && *differences == *other.differences;
  }
};

struct Footprint {
  // A hash of its arguments, its properties and our flags.
  std::string command;
  const Facts* files = nullptr;
  const Facts* variables = nullptr;
  std::vector<CodeUse> code;
  uint64_t tests = 1;  // How many it stands for.
  std::string round;   // Of the watch in which it passed.
  // If set, it always runs. This completes "it".
  std::string escape;
  bool needs_privileges = false;  // Which it lacks while it is observed.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_FOOTPRINT_FACTS_H_
