#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_SELECTION_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_SELECTION_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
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

// Which entries -R, -E, -L and -LE select, and the fixtures that these need. It
// refuses entries that depend on each other in a circle.
absl::StatusOr<std::vector<Choice>> ChooseEntries(const Entries& entries,
                                                  const Relations& relations,
                                                  const CtestOptions& options);

// Adds the set-ups and clean-ups that the entries chosen by flags need.
void ChooseFixtures(const Entries& entries, const Relations& relations,
                    std::vector<Choice>& choices);

// The chosen entries as CTest runs them one at a time: the highest of `costs`
// first, and each after those that it depends on.
std::vector<size_t> SerialOrder(const Entries& entries,
                                const Relations& relations,
                                const std::vector<Choice>& choices,
                                const std::vector<double>& costs);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_SELECTION_H_
