#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_ADVICE_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_ADVICE_H_

#include <string>
#include <vector>

#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

// One line on what -j, or sharing processes, would save a run of a build tree,
// by the times that it has measured. Empty unless the run took over 5 s and
// would save a third.
struct Alternatives {
  int cpus = 1;
  bool has_jobs = false;  // The user has given a job count.
  std::vector<bool>
      could_share;  // By BinaryId; empty if an isolation is given.
};
std::string AdviceOn(const RunRecord& record, const Alternatives& alternatives);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_ADVICE_H_
