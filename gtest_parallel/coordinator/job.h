#ifndef GTEST_PARALLEL_COORDINATOR_JOB_H_
#define GTEST_PARALLEL_COORDINATOR_JOB_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/coordinator/link.h"
#include "gtest_parallel/coordinator/outputs.h"
#include "gtest_parallel/coordinator/run_clock.h"
#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/rule.h"
#include "gtest_parallel/model/settings.h"
#include "gtest_parallel/os/environment.h"

namespace gtest_parallel::internal {

// How to start one binary.
struct Program {
  std::string path;
  std::vector<std::string> arguments;  // From argv[0].
  os::Variables variables;             // Besides the job's.
  // If set, the file must still have this os::FileIdentity.
  std::optional<std::string> identity;
};

// A run that has been collected: what the linked main or the wrapper hands to
// the coordinator.
struct Job {
  Settings settings;
  GoogleTestFlags flags;
  Outputs outputs;
  RunClock clock;                     // From before the tests were collected.
  std::vector<std::string> launcher;  // From its program's path.
  os::Variables variables;            // As this process has them.
  std::string folder;  // Where workers start; empty for this process's.

  Catalog catalog;
  std::vector<Program> programs;  // By BinaryId.
  std::vector<Rule> annotations;
  std::vector<RunError> errors;  // What went wrong in collection.

  // For binaries without our main.
  std::function<absl::StatusOr<std::unique_ptr<Link>>(LinkSetup)>
      open_foreign_link;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_JOB_H_
