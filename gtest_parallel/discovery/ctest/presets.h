#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_PRESETS_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_PRESETS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/discovery/ctest/entries.h"
#include "gtest_parallel/discovery/ctest/options.h"

namespace gtest_parallel::internal {

struct TestPreset {
  std::vector<CtestFlag> flags;  // With --test-dir.
  VariableChanges environment;
};

// The one that `options` names, from the preset files in `source_folder`. CTest
// cannot be asked what a preset holds, only whether it can be used.
absl::StatusOr<TestPreset> ReadTestPreset(const std::string& source_folder,
                                          const CtestOptions& options,
                                          const os::Variables& variables);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_PRESETS_H_
