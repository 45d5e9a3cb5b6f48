#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_ENTRY_TARGETS_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_ENTRY_TARGETS_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gtest_parallel/discovery/ctest/entries.h"
#include "gtest_parallel/discovery/target.h"
#include "gtest_parallel/model/settings.h"

namespace gtest_parallel::internal {

// What an entry's command and properties come to, in our terms.

// The value of its --gtest_filter.
std::optional<std::string> FilterOf(const Entry& entry);

// Makes targets of entries.
class EntryTargets {
 public:
  struct Surroundings {
    Settings settings;
    std::vector<std::string> launcher;  // The run's own.
    os::Variables variables;            // Ours, which have `preset` in them.
    VariableChanges preset;
    std::optional<Duration> default_timeout = std::nullopt;
    // The timeout of the settings is CTest's --timeout.
    bool has_timeout_flag = false;
    os::Variables added_by_ctest = {};
  };

  // An entry that runs a GoogleTest binary, and that CTest judges by no more
  // than GoogleTest's exit status and its word on skips.
  struct GoogleTestEntry {
    Target target;  // It lists the tests, or runs them in our processes.
    bool has_our_main = false;
    // A listing shows all the tests that the entry runs.
    bool may_be_listed = true;
    // It asks for nothing that only its own command can do, such as a report.
    bool may_be_shared = true;
  };

  explicit EntryTargets(Surroundings surroundings)
      : surroundings_(std::move(surroundings)) {}

  // One that runs the entry's own command.
  Target AsCommand(const Entry& entry) const;
  std::optional<GoogleTestEntry> AsGoogleTest(const Entry& entry) const;
  // The rules that its properties come to.
  std::vector<Rule> RulesOf(const Entry& entry, bool has_our_main) const;
  // As Binary::environment.
  std::vector<std::string> EnvironmentOf(const Entry& entry) const;

 private:
  VariableChanges AllChanges(const EntryProperties& properties) const;
  Sourced<Duration> TimeoutOf(const EntryProperties& properties) const;

  const Surroundings surroundings_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_ENTRY_TARGETS_H_
