// CTest's tests, which we call entries, as each may hold many of GoogleTest's.

#ifndef GTEST_PARALLEL_MODEL_ENTRY_H_
#define GTEST_PARALLEL_MODEL_ENTRY_H_

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gtest_parallel/model/equipment.h"
#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

// CTest's properties of an entry, under their own names. Entries with equal
// ones share an object.
struct EntryProperties {
  using Strings = std::vector<std::string>;

  std::string working_directory;  // From the root.
  Strings environment;
  Strings environment_modification;
  Strings required_files;  // From the working directory.

  Strings pass_regular_expression;
  Strings fail_regular_expression;
  Strings skip_regular_expression;
  std::optional<int> skip_return_code;
  bool will_fail = false;

  std::optional<Duration> timeout;  // kNever where it is 0.
  Strings timeout_match;
  Duration timeout_after_match{};
  std::string timeout_signal_name;
  std::optional<Duration> timeout_signal_grace_period;

  Strings depends;  // With the order that fixtures imply.
  Strings fixtures_setup;
  Strings fixtures_cleanup;
  Strings fixtures_required;

  Strings resource_lock;
  ResourceGroups resource_groups;
  std::string generated_resource_spec_file;
  bool run_serial = false;
  bool processor_affinity = false;
  int processors = 1;
  double cost = 0;

  // Each that is set, with its value as JSON.
  std::vector<std::pair<std::string, std::string>> all;
};

// What one add_test() made. A report keeps only its name and labels.
struct Entry {
  std::string name;
  std::vector<std::string> labels;
  std::vector<std::string> command;  // Empty if its program is not built.
  bool disabled = false;
  std::shared_ptr<const EntryProperties> properties;
  // Why we cannot run it as CTest would. It fails when its turn comes.
  std::string refusal = {};
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_ENTRY_H_
