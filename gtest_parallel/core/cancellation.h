#ifndef GTEST_PARALLEL_CORE_CANCELLATION_H_
#define GTEST_PARALLEL_CORE_CANCELLATION_H_

#include <string>

#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

// Why the run is ending early. It only escalates: fail-fast, then urgent.
struct Cancellation {
  std::string reason;  // "--gtest_fail_fast", "SIGINT".
  // A signal or the run's timeout: nothing may take long any more. Otherwise
  // only tests are stopped, and tear-downs take their time.
  bool urgent = false;
  bool with_stacks = false;  // Something may be hanging, so show where.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CORE_CANCELLATION_H_
