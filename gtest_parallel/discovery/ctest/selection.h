#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_SELECTION_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_SELECTION_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/discovery/ctest/build_tree.h"
#include "gtest_parallel/discovery/ctest/entries.h"
#include "gtest_parallel/discovery/ctest/options.h"

namespace gtest_parallel::internal {

// How a tree's entries bear on each other. All are places in the Entries.
class Relations {
 public:
  explicit Relations(const Entries& entries);

  std::vector<size_t> DependenciesOf(const EntryProperties& properties) const {
    return Find(by_name_, properties.depends);
  }
  std::vector<size_t> SetUpsOf(const EntryProperties& properties) const {
    return Find(set_ups_, properties.fixtures_required);
  }
  std::vector<size_t> CleanUpsOf(const EntryProperties& properties) const {
    return Find(clean_ups_, properties.fixtures_required);
  }
  std::vector<size_t> SetUpsOf(const std::string& fixture) const {
    return Find(set_ups_, {fixture});
  }
  std::vector<size_t> CleanUpsOf(const std::string& fixture) const {
    return Find(clean_ups_, {fixture});
  }

 private:
  using Index = std::multimap<absl::string_view, size_t>;
  static std::vector<size_t> Find(const Index& index,
                                  const std::vector<std::string>& names);

  Index by_name_;
  Index set_ups_;
  Index clean_ups_;
};

enum class Choice : uint8_t {
  kNo,
  kDropped,  // By -E without -R: CTest then forgets it, even as a fixture.
  kByFlags,
  kAsFixture
};

inline bool IsChosen(Choice choice) { return choice >= Choice::kByFlags; }

// Which entries -R, -E, -L, -LE, -I and -U select. If there are any of these,
// CTest is asked.
absl::StatusOr<std::vector<Choice>> ChooseByFlags(const BuildTree& tree,
                                                  const Entries& entries,
                                                  const CtestOptions& options);

// Each entry's number, from 1, as CTest has it. A dropped one has 0.
std::vector<size_t> NumberEntries(const std::vector<Choice>& choices);

// Of the entries that flags have chosen, it keeps those at the places for which
// `is_kept` holds, and adds the set-ups and clean-ups that these need.
void Narrow(const Entries& entries, const CtestOptions& options,
            const std::function<bool(size_t)>& is_kept,
            std::vector<Choice>& choices);

// Refuses what CTest would: entries that depend on each other in a circle, and
// a misuse of GENERATED_RESOURCE_SPEC_FILE.
absl::Status CheckChoices(const Entries& entries,
                          const std::vector<Choice>& choices,
                          bool has_resource_file);

// The chosen entries as CTest runs them one at a time: the highest of `costs`
// first, and each after those that it depends on.
std::vector<size_t> SerialOrder(const Entries& entries,
                                const Relations& relations,
                                const std::vector<Choice>& choices,
                                const std::vector<double>& costs);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_SELECTION_H_
