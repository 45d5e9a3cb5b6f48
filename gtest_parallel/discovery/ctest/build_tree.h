#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_BUILD_TREE_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_BUILD_TREE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gtest_parallel/discovery/ctest/entries.h"
#include "gtest_parallel/discovery/ctest/question.h"

namespace gtest_parallel::internal {

// A folder that CTest can run in.
class BuildTree {
 public:
  // The error says what the folder lacks.
  static absl::StatusOr<BuildTree> Open(const std::string& folder,
                                        const std::string& configuration);

  const std::string& folder() const { return folder_; }
  // May be empty.
  const std::string& source_folder() const { return source_folder_; }
  const Ctest& ctest() const { return ctest_; }
  const CustomSettings& custom() const { return custom_; }

  // What CTest says now. A tree's scripts may look at anything, so no earlier
  // answer can be trusted.
  absl::StatusOr<Entries> AllEntries() const;

  // Of an entry that has no TIMEOUT, as include(CTest) has set it.
  std::optional<Duration> DefaultTimeout() const;
  // The project's CTEST_RESOURCE_SPEC_FILE; may be empty.
  std::string ResourceFile() const;

  // Those that the entries may follow from.
  std::vector<std::string> TestFiles() const;

 private:
  BuildTree() = default;

  std::string folder_;
  std::string source_folder_;
  Ctest ctest_;
  CustomSettings custom_;
};

// Fails unless CTest would take the preset, in the current folder.
absl::Status CheckPreset(const std::string& name);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_BUILD_TREE_H_
