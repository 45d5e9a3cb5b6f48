#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_GROUPS_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_GROUPS_H_

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gtest_parallel/discovery/ctest/entries.h"
#include "gtest_parallel/discovery/ctest/entry_targets.h"

namespace gtest_parallel::internal {

// Entries that differ at most in their names, labels and --gtest_filter. They
// make one binary of the catalog, and can share processes if that is asked for.
struct EntryGroup {
  std::string name;             // It does not depend on which are selected.
  std::vector<size_t> members;  // Places in the Entries.
  // Each group that shares lists its whole program, which many small groups of
  // one program do not repay.
  bool is_worth_sharing = true;
};

// `names` are the entries' own, made unique.
std::vector<EntryGroup> GroupEntries(const Entries& entries,
                                     std::vector<std::string>& names);

// Those names, as filters and rules may spell them.
std::shared_ptr<const std::set<std::string>> NamesOfEntries(
    const Entries& entries);

// The one test that its filter names, if that has no wildcard or operator.
std::optional<std::string> OnlyTestOf(const Entry& entry);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_GROUPS_H_
