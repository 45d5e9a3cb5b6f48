#ifndef GTEST_PARALLEL_MODEL_PHASE_H_
#define GTEST_PARALLEL_MODEL_PHASE_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

// What a worker is doing while no test runs.
enum class Phase : uint8_t {
  kProvisionHook,
  kCollection,  // From exec to the verified list of tests.
  kEnvironmentSetUp,
  kSuiteSetUp,
  kBetweenTests,
  kSuiteTearDown,
  kEnvironmentTearDown,
  kExit,  // The rest of main, static destructors, leak checks.
  kDownHook,
};

constexpr bool IsSuitePhase(Phase phase) {
  return phase == Phase::kSuiteSetUp || phase == Phase::kSuiteTearDown;
}

// "collection", "SetUpTestSuite of Db". Only the two suite phases use `suite`.
std::string PhaseName(Phase phase, absl::string_view suite = "");

// "gw3".
std::string WorkerName(int worker);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_PHASE_H_
