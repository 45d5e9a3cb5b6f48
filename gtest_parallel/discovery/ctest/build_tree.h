#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_BUILD_TREE_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_BUILD_TREE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gtest_parallel/discovery/ctest/entries.h"

namespace gtest_parallel::internal {

// A folder that CTest can run in.
class BuildTree {
 public:
  // The error says what the folder lacks.
  static absl::StatusOr<BuildTree> Open(const std::string& folder,
                                        const std::string& configuration);

  const std::string& folder() const { return folder_; }
  const std::string& source_folder() const {
    return source_folder_;
  }  // May be empty.

  // What CTest says, or said when the tree's test files were as they are now.
  absl::StatusOr<Entries> AllEntries() const;
  // Asks anew. Empty if its program is still not there.
  std::vector<std::string> CommandOf(const Entry& entry) const;

  // Of an entry that has no TIMEOUT, as include(CTest) has set it.
  std::optional<Duration> DefaultTimeout() const;
  // The project's CTEST_RESOURCE_SPEC_FILE; may be empty.
  std::string ResourceFile() const;

  // Whether its CTestCustom.cmake has commands to run around the tests.
  bool HasCustomCommands() const;

  // Those that the entries may follow from.
  std::vector<std::string> TestFiles() const;

 private:
  BuildTree() = default;
  absl::StatusOr<std::string> Ask(std::vector<std::string> flags) const;
  std::string Fingerprint(const std::vector<std::string>& files) const;

  std::string folder_;
  std::string source_folder_;
  std::string configuration_;
  std::string ctest_;
};

// Fails unless CTest would take the preset, in the current folder.
absl::Status CheckPreset(const std::string& name);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_BUILD_TREE_H_
