#ifndef GTEST_PARALLEL_WORKER_FORK_TEMPLATE_H_
#define GTEST_PARALLEL_WORKER_FORK_TEMPLATE_H_

#include "gtest_parallel/protocol/messages.h"

namespace gtest_parallel::internal {

// Makes this process the template of --parallel_launch=fork: it forks a worker
// whenever the coordinator asks. It returns only in those workers, with their
// role.
WorkerRole ServeAsTemplate(const WorkerRole& role);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_WORKER_FORK_TEMPLATE_H_
