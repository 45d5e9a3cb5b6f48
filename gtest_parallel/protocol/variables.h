// The environment variables through which a process learns what it is for.

#ifndef GTEST_PARALLEL_PROTOCOL_VARIABLES_H_
#define GTEST_PARALLEL_PROTOCOL_VARIABLES_H_

#include <optional>
#include <string>
#include <variant>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/events.h"
#include "gtest_parallel/protocol/messages.h"

namespace gtest_parallel::internal {

inline constexpr const char* kWorkerVariable = "GTEST_PARALLEL_WORKER";
inline constexpr const char* kWorkerCountVariable =
    "GTEST_PARALLEL_WORKER_COUNT";
inline constexpr const char* kUuidVariable = "GTEST_PARALLEL_WORKER_UUID";
inline constexpr const char* kRunIdVariable = "GTEST_PARALLEL_RUN_ID";
inline constexpr const char* kAttemptVariable = "GTEST_PARALLEL_ATTEMPT";
inline constexpr const char* kTempVariable = "TEST_TMPDIR";

// The UUIDs of the workers that a run descends from, with commas between.
inline constexpr const char* kLineageVariable =
    "GTEST_PARALLEL_INTERNAL_LINEAGE";

// Marks the processes of one listing, and what they start.
inline constexpr const char* kListingVariable =
    "GTEST_PARALLEL_INTERNAL_LISTING";

// A variable, so that the child of a threadsafe death test has the inputs too.
inline constexpr const char* kInputsVariable = "GTEST_PARALLEL_INTERNAL_INPUTS";
std::string FormatInputs(const WorkerInputs& inputs);
WorkerInputs ParseInputs(absl::string_view text);

// A process replaces this one as it reads it: its children are not its like.
inline constexpr const char* kRoleVariable = "GTEST_PARALLEL_INTERNAL_ERRAND";

// What they find there instead. A binary that a test starts is its helper, and
// must do and end as under the stock main, unless it is given our settings.
inline constexpr const char* kStartedByTest = "helper";

// The wrapper's two roles are written alike in every release.

// Behave as under the stock main.
struct ActStock {};
// Write a Description to `path`, and run nothing. A binary of another version
// leaves the file empty, and acts stock.
struct Describe {
  int version = kProtocolVersion;
  std::string path;
};

using Role = std::variant<ActStock, Describe, WorkerRole>;
std::string FormatRole(const Role& role);
std::optional<Role> ParseRole(absl::string_view text);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROTOCOL_VARIABLES_H_
