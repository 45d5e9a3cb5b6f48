// How large a lease should be.

#ifndef GTEST_PARALLEL_SCHEDULE_PORTION_H_
#define GTEST_PARALLEL_SCHEDULE_PORTION_H_

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/schedule/backlog.h"
#include "gtest_parallel/schedule/estimates.h"
#include "gtest_parallel/schedule/plan.h"
#include "gtest_parallel/schedule/unit.h"

namespace gtest_parallel::internal {

// `needs` names a lane of `backlog`. `coming` is the weight of the binaries
// that are not listed yet.
Backlog::Portion PortionFor(const Needs& needs, const Backlog& backlog,
                            Duration coming, const Catalog& catalog,
                            const Plan& plan, const Estimates& estimates);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SCHEDULE_PORTION_H_
