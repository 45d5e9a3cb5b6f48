// A footprint is all that a binary or an entry depended on when it passed, and
// all that it left behind.

#ifndef GTEST_PARALLEL_FOOTPRINT_FACTS_H_
#define GTEST_PARALLEL_FOOTPRINT_FACTS_H_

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
    kRead = 'r',     // A path, before the process changed it, if it did.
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

struct Footprint {
  std::string
      command;  // A hash of its arguments, its properties and our flags.
  const Facts* files = nullptr;
  const Facts* variables = nullptr;
  std::string round;  // Of the watch in which it passed.
  // If set, it always runs. This completes "it".
  std::string escape;
  bool needs_privileges = false;  // Which it lacks while it is observed.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_FOOTPRINT_FACTS_H_
