// How large a lease should be.
//
// A lasting worker takes whole suites, up to a small share of what is left; if
// that proves too much, others take the tail back. A batch cannot be taken
// back and pays a start-up, so batches shrink as the run goes on, but not below
// the size at which starting would cost more than sharing gains.

#ifndef GTEST_PARALLEL_CORE_PORTION_H_
#define GTEST_PARALLEL_CORE_PORTION_H_

#include "gtest_parallel/core/backlog.h"
#include "gtest_parallel/core/estimates.h"
#include "gtest_parallel/core/plan.h"
#include "gtest_parallel/core/unit.h"
#include "gtest_parallel/model/catalog.h"

namespace gtest_parallel::internal {

// `needs` names a lane of `backlog`.
Backlog::Portion PortionFor(const Needs& needs, const Backlog& backlog,
                            const Catalog& catalog, const Plan& plan,
                            const Estimates& estimates);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CORE_PORTION_H_
