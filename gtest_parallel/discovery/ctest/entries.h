#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_ENTRIES_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_ENTRIES_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/entry.h"
#include "gtest_parallel/os/environment.h"

namespace gtest_parallel::internal {

using Entries = std::vector<std::shared_ptr<const Entry>>;

// Reads what `ctest --show-only=json-v1` prints, with what question.h adds. A
// relative working directory is taken from `tree`.
absl::StatusOr<Entries> ParseEntries(absl::string_view json,
                                     const std::string& tree = "/");

// Values of variables. None is one that is unset.
using VariableChanges = std::map<std::string, std::optional<std::string>>;

// What ENVIRONMENT and ENVIRONMENT_MODIFICATION change in `inherited`.
absl::StatusOr<VariableChanges> ChangesOf(const EntryProperties& properties,
                                          const os::Variables& inherited);

// The first of its REQUIRED_FILES that does not exist now.
std::optional<std::string> MissingFile(const EntryProperties& properties);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_ENTRIES_H_
