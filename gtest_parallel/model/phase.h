#ifndef GTEST_PARALLEL_MODEL_PHASE_H_
#define GTEST_PARALLEL_MODEL_PHASE_H_

#include <string>

#include "absl/strings/string_view.h"
#include "gtest_parallel/bridge/terms.h"

namespace gtest_parallel::internal {

constexpr bool IsSuitePhase(Phase phase) {
  return phase == Phase::kSuiteSetUp || phase == Phase::kSuiteTearDown;
}

// "collection", "SetUpTestSuite of Db". Only the two suite phases use `suite`.
std::string PhaseName(Phase phase, absl::string_view suite = "");

// "gw3".
std::string WorkerName(int worker);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_PHASE_H_
