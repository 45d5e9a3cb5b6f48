// Starts entries by a fork, where that is like a fresh start. A worker starts a
// program once, as the first entry that it gets would. If the process can wait
// before its main, it is the template for that entry and the worker's later
// ones, so no two forks of a start-up overlap. Otherwise it goes on as that
// entry, and nothing is lost.

#ifndef GTEST_PARALLEL_DRIVERS_COMMAND_ENTRY_FORKS_H_
#define GTEST_PARALLEL_DRIVERS_COMMAND_ENTRY_FORKS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "gtest_parallel/drivers/link.h"
#include "gtest_parallel/drivers/templates.h"

namespace gtest_parallel::internal {

// `command` is the entry's, and `setup` that of its link. If it comes to be
// forked, `forked` says so by the time it has ended. Both of these must outlive
// the child.
absl::StatusOr<std::unique_ptr<Child>> StartEntry(const Lease& lease,
                                                  os::Command command,
                                                  LinkSetup& setup,
                                                  Templates& templates,
                                                  WasForked& forked);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_COMMAND_ENTRY_FORKS_H_
