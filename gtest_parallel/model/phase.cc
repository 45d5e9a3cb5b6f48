#include "gtest_parallel/model/phase.h"

#include "absl/strings/str_cat.h"

namespace gtest_parallel::internal {

std::string PhaseName(Phase phase, absl::string_view suite) {
  switch (phase) {
    case Phase::kProvisionHook:
      return "provision hook";
    case Phase::kCollection:
      return "collection";
    case Phase::kEnvironmentSetUp:
      return "Environment set-up";
    case Phase::kSuiteSetUp:
      return absl::StrCat("SetUpTestSuite of ", suite);
    case Phase::kBetweenTests:
      return "between tests";
    case Phase::kSuiteTearDown:
      return absl::StrCat("TearDownTestSuite of ", suite);
    case Phase::kEnvironmentTearDown:
      return "Environment tear-down";
    case Phase::kExit:
      return "exit";
    case Phase::kDownHook:
      return "worker-down hook";
  }
  return "";
}

std::string WorkerName(int worker) { return absl::StrCat("gw", worker); }

}  // namespace gtest_parallel::internal
