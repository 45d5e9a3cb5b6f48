#ifndef GTEST_PARALLEL_TOOLS_WRAPPER_COLLECTION_H_
#define GTEST_PARALLEL_TOOLS_WRAPPER_COLLECTION_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/os/signals.h"

namespace gtest_parallel::internal {

// A program from the command line.
struct Target {
  std::string path;
  bool is_googletest = false;  // By its bytes.
};

// Finds each program. The error names one that cannot run, or is named twice.
absl::StatusOr<std::vector<Target>> FindTargets(
    const std::vector<std::string>& names);

// Fills in the job's catalog, programs, annotations and errors, with the filter
// and the shard applied to each binary as GoogleTest would. Each gets
// `arguments`, and a GoogleTest binary `gtest_flags` too. An error is one of
// bad input.
absl::Status CollectTargets(const std::vector<Target>& targets,
                            const std::vector<std::string>& gtest_flags,
                            const std::vector<std::string>& arguments,
                            os::SignalWatch& signals, Job& job);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_TOOLS_WRAPPER_COLLECTION_H_
