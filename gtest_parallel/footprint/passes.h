// What --parallel_only_changed remembers, in a file beside the history.

#ifndef GTEST_PARALLEL_FOOTPRINT_PASSES_H_
#define GTEST_PARALLEL_FOOTPRINT_PASSES_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "gtest_parallel/footprint/facts.h"
#include "gtest_parallel/footprint/file_states.h"

namespace gtest_parallel::internal {

// The key of a binary or an entry; and the name of one of its tests, or nothing
// for the whole.
using PassKey = std::pair<std::string, std::string>;

struct PassNews {
  // An absent footprint removes a pass.
  std::map<PassKey, std::optional<Footprint>> passes;
  // Binaries and entries that have no tests but those in `passes`.
  std::set<std::string> complete;
};

class PassFile {
 public:
  // A file that is damaged, or of another version, holds no pass. `states`
  // learns the digests that it has.
  PassFile(const std::string& history_file, FactStore& store,
           FileStates& states);

  // Null if there is none.
  const Footprint* Find(const PassKey& key);

  bool HasTests() { return !Read(tests_).empty(); }

  // Merges `news` into the file as it is now.
  absl::Status Save(const PassNews& news) const;
  void Remove() const;

 private:
  using Passes = std::map<PassKey, Footprint>;

  // The passes of wholes, or those of tests. Most runs need only the first.
  struct Section {
    std::string bytes;
    std::optional<Passes> passes;
  };

  Passes& Read(Section& section);

  const std::string history_file_;
  FactStore& store_;
  FileStates& states_;
  Section wholes_;
  Section tests_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_FOOTPRINT_PASSES_H_
