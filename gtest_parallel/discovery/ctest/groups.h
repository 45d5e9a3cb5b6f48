#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_GROUPS_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_GROUPS_H_

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gtest_parallel/discovery/ctest/entries.h"
#include "gtest_parallel/discovery/target.h"
#include "gtest_parallel/model/settings.h"

namespace gtest_parallel::internal {

// Entries that differ at most in their names, labels and --gtest_filter.
struct EntryGroup {
  std::string name;  // It does not depend on which entries are selected.
  std::vector<size_t> members;  // Places in the Entries.
  bool is_worth_listing = true;
};

std::vector<EntryGroup> GroupEntries(const Entries& entries);

// The value of its --gtest_filter.
std::optional<std::string> FilterOf(const Entry& entry);

// Makes targets of entries.
class EntryTargets {
 public:
  struct Surroundings {
    Settings settings;
    int workers = 1;
    std::vector<std::string> launcher;  // The run's own.
    os::Variables variables;            // Ours, which have `preset` in them.
    VariableChanges preset;
    std::optional<Duration> default_timeout;
  };

  explicit EntryTargets(Surroundings surroundings)
      : surroundings_(std::move(surroundings)) {}

  // One that runs the entry's own command.
  Target AsCommand(const Entry& entry) const;
  // One that runs its tests, if it is a GoogleTest binary, and nothing judges
  // or orders it as a whole. It has the rules of its --parallel_ flags.
  std::optional<Target> AsTests(const Entry& entry);

  // Puts the rules that its properties come to before the target's.
  void AddRules(const Entry& entry, Target& target) const;
  // As Binary::environment.
  std::vector<std::string> EnvironmentOf(const Entry& entry) const;

 private:
  const Target* GoogleTestBinaryAt(const std::string& path);
  std::optional<size_t> PlaceOfBinary(const std::vector<std::string>& command);
  VariableChanges AllChanges(const EntryProperties& properties) const;
  Sourced<Duration> TimeoutOf(const EntryProperties& properties) const;

  const Surroundings surroundings_;
  std::map<std::string, std::optional<Target>> programs_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_GROUPS_H_
