#ifndef GTEST_PARALLEL_CONFIG_RESOURCES_H_
#define GTEST_PARALLEL_CONFIG_RESOURCES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/equipment.h"
#include "nlohmann/json.hpp"

namespace gtest_parallel::internal {

// As leniently as any CMake reads JSON: with comments, with trailing commas,
// and with 2.0 as a whole number.
absl::StatusOr<nlohmann::json> ParseCmakeJson(absl::string_view text);

// A file in CTest's resource specification format. An error gives the cause
// alone.
absl::StatusOr<std::vector<Resource>> ParseResourceFile(absl::string_view text);
// The same, from its path.
absl::StatusOr<std::vector<Resource>> ReadResourceFile(const std::string& path);

// One group, "gpus:2" or "gpus:2,crypto_chips:1".
absl::StatusOr<std::vector<Requirement>> ParseResourceGroup(
    absl::string_view text);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_RESOURCES_H_
