#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_BUILD_TREE_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_BUILD_TREE_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "gtest_parallel/discovery/ctest/entries.h"
#include "gtest_parallel/discovery/ctest/options.h"
#include "gtest_parallel/discovery/ctest/question.h"
#include "gtest_parallel/os/environment.h"

namespace gtest_parallel::internal {

// A folder that CTest can run in.
class BuildTree {
 public:
  // The error says what the folder lacks.
  static absl::StatusOr<BuildTree> Open(const CtestOptions& options);

  const std::string& folder() const { return folder_; }
  // May be empty.
  const std::string& source_folder() const { return source_folder_; }
  const Ctest& ctest() const { return ctest_; }
  const CustomSettings& custom() const { return custom_; }

  // What CTest says now. A tree's scripts may look at anything, so no earlier
  // answer can be trusted.
  absl::StatusOr<Entries> AllEntries() const;

  // A value of DartConfiguration.tcl, or of --overwrite. It may be empty.
  std::string Setting(const std::string& name) const;
  // What CTest adds to the variables of all that it starts.
  const os::Variables& variables() const { return variables_; }
  // CTest's. It is asked for only where it makes a difference; else empty.
  const std::string& version() const { return version_; }
  bool IsCtest3() const { return absl::StartsWith(version_, "3."); }

  // Of an entry that has no TIMEOUT, as include(CTest) has set it.
  std::optional<Duration> DefaultTimeout() const;
  // The project's CTEST_RESOURCE_SPEC_FILE; may be empty.
  std::string ResourceFile() const;

  // Those that the entries may follow from.
  std::vector<std::string> TestFiles() const;

 private:
  BuildTree() = default;
  absl::Status SetVariables(const CtestOptions& options);

  std::string folder_;
  std::string source_folder_;
  Ctest ctest_;
  CustomSettings custom_;
  std::string settings_;  // The text of DartConfiguration.tcl.
  std::map<std::string, std::string> overwritten_;
  os::Variables variables_;
  std::string version_;
};

// What CTest lists of the presets in the current folder.
absl::StatusOr<std::string> ListPresets(const CtestOptions& options);
// Fails unless CTest would take the preset there.
absl::Status CheckPreset(const CtestOptions& options);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_BUILD_TREE_H_
