#ifndef GTEST_PARALLEL_CORE_ENDING_H_
#define GTEST_PARALLEL_CORE_ENDING_H_

#include <cstdint>
#include <string>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/model/verdict.h"

namespace gtest_parallel::internal {

// How a worker's process ended, as far as its slot and its lease are concerned.
// The test in flight and any worker error are in the ledger by then.
struct Ending {
  enum class Kind : uint8_t {
    kOrderly,
    kStopped,         // By us, during a test or to end the run.
    kCrashed,         // By itself, during a test.
    kDied,            // Outside any test, or by breaking the protocol.
    kHung,            // Outside any test.
    kQuitEarly,       // With status 0, and leased tests that it never started.
    kOutOfResources,  // It could not be started, for a limit of the machine.
  };

  Kind kind = Kind::kOrderly;
  Phase phase = Phase::kExit;
  SuiteId suite = 0;  // For the two suite phases.
  bool started_a_test = false;
  std::string message;  // Why it never started, or could not be followed.
  TestId test = 0;      // For kCrashed.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CORE_ENDING_H_
